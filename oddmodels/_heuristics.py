"""The public names that live in `warmstart`."""

from warmstart.budget import Budget, Found, Heuristic
from warmstart.construction import Construction
from warmstart.search import LocalSearch

__all__ = ["Budget", "Construction", "Found", "Heuristic", "LocalSearch"]
