"""What a search under rules looks for."""

from __future__ import annotations

import math
from typing import Protocol

import numpy as np

from formulations.core import Diagram, Problem
from oddmodels.exact.ruled.demands import Demands


class Wanted(Protocol):
    """
    Receives every diagram that meets the rules and whose objective is at most `limit`.

    Attributes
    ----------
    margin
        A bound this little below the limit is good enough to leave a size alone.
    """

    margin: float

    @property
    def limit(self) -> float:
        """It may fall at any time, and never rises."""

    def knows(self, predicted: np.ndarray, nodes: int, value: float) -> bool:
        """Whether a diagram with these predictions, nodes and at least this value is no news."""

    def offer(self, diagram: Diagram) -> None:
        """Take a diagram, which may yet break the rules or exceed the limit."""


class Levels:
    """
    What the limit on the objective asks of each size.

    Attributes
    ----------
    node_costs
        The cost of 0, 1, 2, ... nodes.
    highest
        No diagram has a higher value.
    """

    def __init__(self, problem: Problem, wanted: Wanted) -> None:
        self.problem, self.wanted = problem, wanted
        self.node_costs = np.append(0.0, np.cumsum(problem.node_cost))
        if problem.pieces:
            low, high = (float(end.max()) for end in problem.pieces.ranges(problem))
        else:
            low, high = problem.cost.min(axis=1).sum(), problem.cost.max(axis=1).sum()
        room = high - low + 1e-6 * abs(high) or 1.0
        # Levels are never round, so that equal rows of a quotient mean equal parts of it.
        self.highest, self._ceiling = high + room, high + room * math.sqrt(2)
        self._first = Demands(problem, self.level(0))
        self._by_size: dict[int, Demands] = {}

    def level(self, size: int) -> float:
        """The highest value, the objective less the node cost, that is wanted at this size."""
        return min(self.wanted.limit - self.node_costs[size], self._ceiling)

    def demands(self, size: int) -> tuple[Demands, float]:
        """The rows for a size as they are now, and their level."""
        level = self.level(size)
        self._by_size[size] = demands = self._by_size.get(size, self._first).at(level)
        return demands, level
