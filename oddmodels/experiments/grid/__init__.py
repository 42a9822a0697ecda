"""What is to be run: a config, checked and multiplied out."""

from oddmodels.experiments.grid.expansion import Grid

__all__ = ["Grid"]
