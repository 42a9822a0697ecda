"""The flow block."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyomo.environ as pyo

from formulations.block import set_ones
from formulations.building.linear import dot
from formulations.building.stock import stock
from formulations.odd.graph import Graph, count_arcs
from oddmodels.core import NEGATIVE, POSITIVE, SIDES, Problem
from oddmodels.core.diagram import Routing


@stock
@dataclass(frozen=True)
class Flow:
    """
    One unit of flow per sample, from the root to a leaf; thesis 2-7 to 2-9, 2-13, 2-14 and 2-19.

    `side` (w) is the flow that leaves a node by one side, and `along` (z) the flow on an arc. Both
    are continuous: one binary per sample and layer, `turns_positive`, keeps them integral.
    """

    needs = ("topology.arc",)
    provides = ("side", "along", "turns_positive", "mismatch")

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        graph, rows, layers = Graph(problem), problem.rows, problem.skeleton.layers
        arc = dict(model.topology.arc)
        b.side = pyo.Var(rows, graph.nodes, SIDES, within=pyo.UnitInterval)
        b.along = pyo.Var(rows, graph.arcs, within=pyo.UnitInterval)
        b.turns_positive = pyo.Var(rows, range(len(layers)), within=pyo.Binary)
        side, along = dict(b.side), dict(b.along)  # plain dictionaries index faster

        @b.Constraint(rows, graph.nodes)
        def what_enters_leaves(b, i, v):
            entering = sum(along[i, u, s, v] for u, s in graph.sources[v]) if v else 1
            return side[i, v, NEGATIVE] + side[i, v, POSITIVE] == entering

        @b.Constraint(rows, graph.nodes, SIDES)
        def side_feeds_arcs(b, i, u, s):
            return side[i, u, s] == sum(along[i, u, s, v] for v in graph.targets[u, s])

        @b.Constraint(rows, graph.arcs)
        def chosen_arcs_only(b, i, u, s, v):
            return along[i, u, s, v] <= arc[u, s, v]

        @b.Constraint(rows, range(len(layers)), SIDES)
        def one_side_per_layer(b, i, layer, s):
            turn = b.turns_positive[i, layer]
            return sum(side[i, u, s] for u in layers[layer]) <= (turn if s else 1 - turn)

        # Solvers would lose the differences between costs beside a large offset.
        large = problem.large_offset if problem.own_objective is None else None
        offset, excess = large or (0, problem.cost)
        cost = excess.tolist()
        ends = [(i, u, s, v) for i in rows for u, s, v in graph.arcs if v in graph.leaves]
        paid = dot((cost[i][v - len(graph.nodes)] for i, _, _, v in ends), map(along.get, ends))
        b.mismatch = pyo.Expression(expr=offset + paid)

    def assign(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, routing: Routing
    ) -> None:
        steps = list(steps_taken(routing, Graph(problem)))
        layer_of = problem.skeleton.layer_of
        set_ones(b.along, steps)
        set_ones(b.side, (step[:3] for step in steps))
        set_ones(b.turns_positive, ((i, layer_of[u]) for i, u, s, _ in steps if s == POSITIVE))

    def predicts(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem
    ) -> Callable[..., Any]:
        graph = Graph(problem)
        return lambda i, k: sum(b.along[i, u, s, graph.leaves[k]] for u, s in graph.targets)

    def visits(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem
    ) -> Callable[..., Any]:
        return lambda i, v: b.side[i, v, NEGATIVE] + b.side[i, v, POSITIVE]

    def size(self, problem: Problem) -> tuple[int, int]:
        arcs, nodes, rows = count_arcs(problem), len(problem.skeleton.nodes), len(problem.rows)
        return rows * (2 * arcs + 6 * nodes), rows * (4 * arcs + 6 * nodes)


def steps_taken(routing: Routing, graph: Graph) -> list[tuple[int, int, int, int]]:
    """Every (sample, node, side, vertex) on the samples' paths."""
    return [
        (i, u, s, graph.vertex(routing.diagram.nodes[u].targets[s]))
        for (u, s), rows in routing.rows.items()
        for i in rows.tolist()
    ]
