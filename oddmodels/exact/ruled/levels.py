"""What the limit on the objective asks of the diagrams of each size."""

from __future__ import annotations

import math

import numpy as np

from oddmodels.core import Problem
from oddmodels.exact.ruled.constraints import Constraints
from oddmodels.exact.ruled.pool import SolutionPool


class Levels:
    """
    A size's *level* is the highest value, the objective less the node cost, that the pool takes.

    Attributes
    ----------
    node_costs
        The cost of 0, 1, 2, ... nodes.
    highest
        No diagram has a higher value.
    """

    def __init__(self, problem: Problem, pool: SolutionPool) -> None:
        self.problem, self.pool = problem, pool
        self.node_costs = np.append(0.0, np.cumsum(problem.node_cost))
        if problem.pieces:
            low, high = (float(end.max()) for end in problem.pieces.ranges(problem))
        else:
            low, high = problem.cost.min(axis=1).sum(), problem.cost.max(axis=1).sum()
        room = high - low + 1e-6 * abs(high) or 1.0
        # Levels are never round, so that equal activities of a quotient mean equal parts of it.
        self.highest, self._ceiling = high + room, high + room * math.sqrt(2)
        self._first = Constraints(problem, self.level(0))
        self._by_size: dict[int, Constraints] = {}

    def level(self, size: int) -> float:
        """The level of a size as it is now."""
        return min(self.pool.limit - self.node_costs[size], self._ceiling)

    def constraints(self, size: int) -> tuple[Constraints, float]:
        """The constraints for a size as they are now, and their level."""
        level = self.level(size)
        self._by_size[size] = constraints = self._by_size.get(size, self._first).at(level)
        return constraints, level
