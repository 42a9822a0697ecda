"""Assigning samples to the ends of the tree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyomo.environ as pyo

from formulations.block import set_ones
from formulations.building.stock import stock
from formulations.soct.routes import assign_visits, define_visits
from formulations.soct.topology import arrivals, ends, path_to
from oddmodels.core import POSITIVE, SIDES, Problem
from oddmodels.core.diagram import Routing


@stock
@dataclass(frozen=True)
class Assignment:
    """
    ``ends_at[i, t]`` (z) is 1 if sample i ends at t, which must be `occupied` (l).

    `side` sums it over the ends below one side of a node, for blocks that think in flows.
    """

    needs = ("topology.used",)
    provides = ("ends_at", "occupied", "side")

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        rows, below = problem.rows, defaultdict(list)
        for t in ends(problem):
            for step in path_to(t):
                below[step].append(t)
        b.ends_at = pyo.Var(rows, ends(problem), within=pyo.Binary)
        b.occupied = pyo.Var(ends(problem), within=pyo.Binary)

        @b.Constraint(rows)
        def one_end(b, i):
            return sum(b.ends_at[i, t] for t in ends(problem)) == 1

        @b.Constraint(rows, ends(problem))
        def occupies(b, i, t):
            return b.ends_at[i, t] <= b.occupied[t]

        @b.Constraint([(u, t) for (u, s), some in below.items() if s == POSITIVE for t in some])
        def positive_needs_a_split(b, u, t):
            return b.occupied[t] <= model.topology.used[u]

        @b.Expression(rows, problem.skeleton.nodes, SIDES)
        def side(b, i, u, s):
            return sum(b.ends_at[i, t] for t in below[u, s])

    def assign(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, routing: Routing
    ) -> None:
        pairs = arrivals(routing, problem)
        set_ones(b.ends_at, pairs)
        set_ones(b.occupied, (t for _, t in pairs))
        assign_visits(b, problem, routing)

    def visits(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem
    ) -> Callable[..., Any]:
        return define_visits(b, model, problem)

    def size(self, problem: Problem) -> tuple[int, int]:
        cells = len(problem.rows) * len(ends(problem))
        return 4 * cells, 3 * cells
