"""What any long computation needs: a deadline, child processes and safely written files."""
