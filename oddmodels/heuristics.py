"""The heuristics that find a start, and what it takes to write one."""

from warmstart.budget import Budget, Found, Heuristic
from warmstart.construction import Construction
from warmstart.heuristics import get_heuristic, heuristic_names
from warmstart.search import LocalSearch

__all__ = [
    "Budget",
    "Construction",
    "Found",
    "Heuristic",
    "LocalSearch",
    "get_heuristic",
    "heuristic_names",
]
