"""The values that a problem's objective can take."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from oddmodels.core import Problem

#: An objective this close to the bound is optimal, unless the costs are small enough to need less.
TOLERANCE = 1e-6
#: The rounding error of a sum of floats, as a share of the sum of their sizes.
NOISE = 8 * float(np.finfo(float).eps)


def common_unit(amounts: np.ndarray) -> float | None:
    """The largest number of which all the positive amounts are multiples, if it is not tiny."""
    values = amounts[amounts > 0]
    if len(values) and values.min() == values.max():
        return float(values[0])
    values = np.unique(values)
    if not 0 < len(values) <= 1000:
        return None
    multiples = np.outer(np.arange(1, 101), values / values[0])
    whole = np.abs(multiples - np.round(multiples)).max(axis=1) < 1e-10
    return float(values[0] / (whole.argmax() + 1)) if whole.any() else None


class Granularity:
    """
    If every cost exceeds its sample's least by a multiple of one `unit`, each objective is `floor`
    plus such a multiple plus the cost of some number of nodes. That lets a bound be rounded up and
    a solver stop sooner.

    Attributes
    ----------
    floor
        No diagram has a lower objective.
    node_costs
        The cost of 0, 1, 2, ... nodes.
    tolerance
        How near to the bound an optimal objective is: well below the cost of a typical error.
    rounding
        How much the searches' arithmetic may blur an objective, given the spread of the costs.
    noise
        How much floats blur an objective, given the offset of the costs.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        # NumPy reduces a short last axis slowly. In regression, all columns are alike.
        columns = list(problem.cost.T[: 1 if problem.loss else None])
        self._least = np.minimum.reduce(columns)
        self.floor = float(self._least.sum())
        self.node_costs = np.append(0.0, np.cumsum(problem.node_cost))
        spread = float(np.maximum.reduce(columns).sum()) - self.floor
        if not spread and problem.pieces:
            low, high = problem.pieces.ranges(problem)
            spread = min(float(high.max() - low.max()), 1.0)
        spread = spread or 1.0
        self.tolerance = min(TOLERANCE, 10 * TOLERANCE * spread, spread / len(problem.X) / 10)
        self.rounding, self.noise = 1e-8 * spread, NOISE * float(np.abs(self._least).sum())

    @cached_property
    def unit(self) -> float | None:
        """The common unit, if there is one."""
        if self._problem.pieces or self._problem.loss:
            return None
        unit = common_unit(self._problem.cost - self._least[:, None])
        return unit if unit and unit > 10 * (TOLERANCE + self.noise) else None

    def round_up(self, bound: float) -> float:
        """The least attainable objective that is not below `bound`, allowing for solver noise."""
        if not math.isfinite(bound) or self.unit is None:
            return max(bound, self.floor)
        fixed = self.floor + self.node_costs
        units = np.maximum(np.ceil((bound - 2 * (TOLERANCE + self.noise) - fixed) / self.unit), 0)
        return float((units * self.unit + fixed).min())

    @property
    def safe_gap(self) -> float:
        """An absolute gap below the least difference between two objectives."""
        if self.unit is None:
            return self.tolerance / 10
        phases = np.sort(self.node_costs % self.unit)
        steps = np.diff(np.append(phases, phases[0] + self.unit))
        least = float(steps[steps > 1e-11].min())
        return max(min(0.9 * least, least - 5 * TOLERANCE), self.tolerance / 10)
