"""The exact search for trees under squared loss, in which each leaf takes the mean of its rows."""

from oddmodels.exact.squared.engine import kernel_calls, prove

__all__ = ["kernel_calls", "prove"]
