"""How samples move through the tree in the S-OCT master."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyomo.environ as pyo

from formulations.block import set_ones
from formulations.building.stock import stock
from formulations.soct.topology import arrivals, path_to
from oddmodels.core import NEGATIVE, POSITIVE, SIDES, Problem
from oddmodels.core.diagram import Routing
from oddmodels.core.terms import term_values


def reaches(flow: pyo.Block, i: int, t: int) -> Any:
    """The poster's w: whether sample `i` reaches position `t`."""
    return flow.side[(i, *divmod(t - 1, 2))] if t else 1


@stock
@dataclass(frozen=True)
class Routes:
    """
    ``side[i, u, s]`` is 1 if sample i goes from node u to its child on side s; poster 1b to 1d and
    1j.
    """

    needs = ("topology.used",)
    provides = ("side",)

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        rows, nodes = problem.rows, problem.skeleton.nodes
        b.side = pyo.Var(rows, nodes, SIDES, within=pyo.Binary)

        @b.Constraint(rows, nodes)
        def one_child(b, i, u):
            return b.side[i, u, NEGATIVE] + b.side[i, u, POSITIVE] == reaches(b, i, u)

        @b.Constraint(rows, nodes)
        def positive_needs_a_split(b, i, u):
            return b.side[i, u, POSITIVE] <= model.topology.used[u]

    def assign(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, routing: Routing
    ) -> None:
        set_ones(b.side, ((i, *step) for i, t in arrivals(routing, problem) for step in path_to(t)))
        assign_visits(b, problem, routing)

    def visits(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem
    ) -> Callable[..., Any]:
        return define_visits(b, model, problem)

    def size(self, problem: Problem) -> tuple[int, int]:
        cells = len(problem.rows) * len(problem.skeleton.nodes)
        return 4 * cells, 5 * cells


def define_visits(b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Callable[..., Any]:
    """Samples also run through nodes that do not split, so a visit is `reaches` and `used`."""
    if b.component("visit") is None:
        rows, nodes, used = problem.rows, problem.skeleton.nodes, model.topology.used
        b.visit = pyo.Var(rows, nodes, within=pyo.UnitInterval)
        b.visit_if_both = pyo.Constraint(
            rows, nodes, rule=lambda b, i, v: b.visit[i, v] >= reaches(b, i, v) + used[v] - 1
        )
        b.visit_needs_row = pyo.Constraint(
            rows, nodes, rule=lambda b, i, v: b.visit[i, v] <= reaches(b, i, v)
        )
        b.visit_needs_split = pyo.Constraint(
            rows, nodes, rule=lambda b, i, v: b.visit[i, v] <= used[v]
        )
    return lambda i, v: b.visit[i, v]


def assign_visits(b: pyo.Block, problem: Problem, routing: Routing) -> None:
    """Set what `define_visits` added, if it did."""
    if b.component("visit") is not None:
        set_ones(b.visit, zip(*term_values("visits", routing, problem).nonzero()))
