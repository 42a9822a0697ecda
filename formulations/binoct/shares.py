"""Continuous assignment of samples to the ends of the tree."""

from __future__ import annotations

from dataclasses import dataclass

import pyomo.environ as pyo

from formulations.block import set_ones
from formulations.building.stock import stock
from formulations.oct import Assignment
from formulations.soct.routes import assign_visits
from formulations.soct.topology import arrivals, ends, path_to
from oddmodels.core import SIDES, Problem
from oddmodels.core.diagram import Routing


@stock
@dataclass(frozen=True)
class Shares(Assignment):
    """
    ``ends_at[i, t]`` (z) is the share of sample i that ends at t, and `side` sums it below a side.

    The shares are whole once the splits bar each sample from one side of every node.
    """

    provides = ("ends_at", "side")  # type: ignore[assignment]

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        paths = {t: path_to(t) for t in ends(problem)}
        b.ends_at = pyo.Var(problem.rows, ends(problem), within=pyo.UnitInterval)

        @b.Constraint(problem.rows)
        def one_end(b, i):
            return sum(b.ends_at[i, t] for t in paths) == 1

        @b.Expression(problem.rows, problem.skeleton.nodes, SIDES)
        def side(b, i, u, s):
            return sum(b.ends_at[i, t] for t in paths if (u, s) in paths[t])

    def assign(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, routing: Routing
    ) -> None:
        set_ones(b.ends_at, arrivals(routing, problem))
        assign_visits(b, problem, routing)

    def size(self, problem: Problem) -> tuple[int, int]:
        cells = len(problem.rows) * len(ends(problem))
        return cells + len(problem.rows), cells
