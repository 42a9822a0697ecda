"""From users' tables and labels to the matrix and class indices of a problem."""
