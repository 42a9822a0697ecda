"""The built-in heuristics by name."""

from __future__ import annotations

from oddmodels.runtime.registry import Registry
from warmstart.budget import Heuristic
from warmstart.construction import Construction
from warmstart.search import LocalSearch

# After the default come the five versions that the thesis compares in its section 4.1.
_BUILT_IN: dict[str, Heuristic] = {
    "search": LocalSearch(),
    "initial": Construction(pure_flow=False, bottom_up=False, random_splits=False),
    "bottom-up": Construction(pure_flow=False, random_splits=False),
    "pure-flow": Construction(bottom_up=False, random_splits=False),
    "randomised": Construction(pure_flow=False, bottom_up=False),
    "complete": Construction(),
}
HEURISTICS = Registry("heuristic", "run", _BUILT_IN)


def heuristic_names() -> list[str]:
    """The names that `get_heuristic` knows, the default first."""
    return HEURISTICS.names()


def get_heuristic(name: str) -> Heuristic:
    """The heuristic of this name."""
    return HEURISTICS.make(name, {})
