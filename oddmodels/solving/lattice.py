"""The values that a problem's objective can take."""

from __future__ import annotations

import math

import numpy as np

from formulations.core import Problem

#: An objective this close to the bound is optimal.
TOLERANCE = 1e-6


class Lattice:
    """
    If every mismatch cost is a multiple of one `unit`, each objective is such a multiple plus the
    cost of some number of nodes. That lets a bound be rounded up and a solver stop sooner.
    """

    def __init__(self, problem: Problem) -> None:
        self.unit = _common_unit(problem.cost)
        self._node_costs = np.unique(np.append(0.0, np.cumsum(problem.node_cost)))

    def round_up(self, bound: float) -> float:
        """The least attainable objective that is not below `bound`, allowing for solver noise."""
        if self.unit is None or not math.isfinite(bound):
            return max(bound, 0.0)
        units = np.maximum(np.ceil((bound - 2 * TOLERANCE - self._node_costs) / self.unit), 0)
        return float((units * self.unit + self._node_costs).min())

    @property
    def safe_gap(self) -> float:
        """An absolute gap below the least difference between two objectives."""
        if self.unit is None:
            return TOLERANCE / 10
        phases = np.sort(self._node_costs % self.unit)
        steps = np.diff(np.append(phases, phases[0] + self.unit))
        least = float(steps[steps > 1e-11].min())
        return max(min(0.9 * least, least - 5 * TOLERANCE), TOLERANCE / 10)


def _common_unit(cost: np.ndarray) -> float | None:
    values = np.unique(cost[cost > 0])
    if not 0 < len(values) <= 1000:
        return None
    for parts in range(1, 101):
        multiples = values * parts / values[0]
        if np.abs(multiples - np.round(multiples)).max() < 1e-10:
            unit = float(values[0] / parts)
            return unit if unit > 10 * TOLERANCE else None
    return None
