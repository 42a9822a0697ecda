"""From observed treatments and outcomes to a score for each sample and treatment."""
