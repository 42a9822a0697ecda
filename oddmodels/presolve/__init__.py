"""Reductions and bounds that need no MILP solver."""
