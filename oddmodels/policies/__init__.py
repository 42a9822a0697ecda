"""From observed treatments and outcomes to a score for each row and treatment."""
