"""What presolve learnt, as constraints of the model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import pyomo.environ as pyo

from formulations.building.stock import stock
from formulations.objective import cost_without_nodes, total_cost
from oddmodels.core import Problem


@stock
@dataclass(frozen=True)
class Learnt:
    """
    The number of nodes lies within the keys of `least_mismatch`, the mismatch cost lies above the
    lower convex hull of its values, and the objective is at most `cutoff`.
    """

    least_mismatch: Mapping[int, float]
    forced: float
    cutoff: float | None

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        cost, topology = cost_without_nodes(model), model.component("topology")
        if cost is None or topology is None or topology.component("used") is None:
            return  # a formulation of another make: it merely stays as loose as it was
        nodes = sum(topology.used.values())
        b.rows = pyo.ConstraintList()
        b.rows.add(pyo.inequality(min(self.least_mismatch), nodes, max(self.least_mismatch)))
        hull = _lower_hull(sorted(self.least_mismatch.items()))
        # The model knows the forced cost already, and a constraint that repeats it only slows the
        # solver.
        for (k, left), (next_k, right) in pairwise(hull):
            if left > self.forced + 1e-9:
                b.rows.add(cost >= left + (right - left) / (next_k - k) * (nodes - k) - 1e-9)
        if self.cutoff is not None:
            b.rows.add(total_cost(model, problem) <= self.cutoff)


def _lower_hull(points: list[tuple[int, float]]) -> list[tuple[int, float]]:
    hull: list[tuple[int, float]] = []
    for k, value in points:
        while len(hull) > 1:
            (first, low), (second, middle) = hull[-2:]
            if (middle - low) * (k - first) < (value - low) * (second - first):
                break
            hull.pop()
        hull.append((k, value))
    return hull
