"""Running a grid, in watched processes on this machine or on a cluster."""

from oddmodels.experiments.runner.dispatch import run_grid

__all__ = ["run_grid"]
