"""
The exact search for axis-parallel splits: a branch and bound that needs no solver.

`engine` chooses the questions, `search` answers one, and `oddmodels.native` holds the recursion.
docs/concepts/exact-search.md gives the arguments.
"""

from oddmodels.exact.engine import prove
from oddmodels.exact.search import ExactSearch

__all__ = ["ExactSearch", "prove"]
