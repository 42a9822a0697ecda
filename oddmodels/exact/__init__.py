"""
Exact search for the least error with k nodes, on axis-parallel problems.

`sizes` drives it; `single` and `layered` hold the recursion, `thresholds` the pruning of one
node's splits, and `kernels` the last two layers. docs/exact-search.md gives the arguments.
"""

from oddmodels.exact.engine import ExactSearch, prove
from oddmodels.exact.shallow import prepare
from oddmodels.exact.sizes import SizeBounds, search_by_size

__all__ = ["ExactSearch", "SizeBounds", "prepare", "prove", "search_by_size"]
