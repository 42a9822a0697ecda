"""The ODD split blocks with one big-M constraint for each end below a side, as OCT states them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pyomo.environ as pyo

from formulations.building.stock import stock
from formulations.odd import AxisSplits, ObliqueSplits
from formulations.soct.topology import ends, path_to
from oddmodels.core import Problem


class _PerEnd:
    needs = ("topology.used", "flow.ends_at")

    def takes(self, model: pyo.ConcreteModel) -> dict[tuple[int, ...], Any]:
        """A sample that ends at t takes every side on the path to t."""
        ends_at = model.flow.ends_at
        return {(i, u, s, t): ends_at[i, t] for i, t in ends_at for u, s in path_to(t)}

    def size(self, problem: Problem) -> tuple[int, int]:
        rows = len(problem.rows) * len(ends(problem)) * problem.skeleton.depth
        return rows, rows * (len(problem.features) + 2)


@stock
@dataclass(frozen=True)
class LeafAxisSplits(_PerEnd, AxisSplits):
    """The splits of OCT."""


@stock
@dataclass(frozen=True)
class LeafObliqueSplits(_PerEnd, ObliqueSplits):
    """The splits of OCT-H."""
