"""A problem's constraints and objective as one table, by which both local searches score."""
