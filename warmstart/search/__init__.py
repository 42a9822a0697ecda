"""Local search over splits, arcs and node count."""

from warmstart.search.heuristic import LocalSearch

__all__ = ["LocalSearch"]
