"""The Benders form of the capacity flow."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pyomo.environ as pyo

from formulations.block import origin, set_ones
from formulations.building.linear import dot
from formulations.building.shared import require
from formulations.building.stock import stock
from formulations.objective import rewards
from formulations.odd.flow import steps_taken
from formulations.odd.graph import Graph
from formulations.threshold.splits import may_take
from oddmodels.core import Problem
from oddmodels.core.diagram import Routing, route


@stock
@dataclass(frozen=True)
class PathCuts:
    """
    ``gets[i, k]`` (g) claims that sample i reaches the leaf of class k; cuts refute false claims.

    To reach that leaf, a sample must leave its present path: by the other side of a split, by an
    arc to another node, or by an arc to the leaf. The sum of those capacities bounds the claim.
    """

    needs = ("topology.used", "topology.arc", "splits.positive")
    provides = ("gets", "mismatch")

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        worst, saves = rewards(model, problem)
        keys = [(i, k) for i in problem.rows for k in saves[i]]
        b.gets = pyo.Var(keys, within=pyo.Binary)

        @b.Constraint([i for i in problem.rows if len(saves[i]) > 1])
        def one_class(b, i):
            claimed = sum(b.gets[i, k] for k in saves[i])
            return claimed == 1 if "predicts" in origin(model).terms else claimed <= 1

        saved = dot((saves[i][k] for i, k in keys), b.gets.values())
        b.mismatch = pyo.Expression(expr=worst - saved)

    def separate(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Iterator[Any]:
        graph, arc = Graph(problem), model.topology.arc
        routing = route(origin(model).formulation.decode(model, problem), problem.X)
        paths = defaultdict(list)
        for i, *step in steps_taken(routing, graph):
            paths[i].append(step)
        for (i, k), claim in b.gets.items():
            if claim.value > 0.5 and routing.predicted[i] != k:
                yield claim <= sum(
                    may_take(model, i, u, 1 - s)
                    + arc[u, s, graph.leaves[k]]
                    + sum(arc[u, s, w] for w in problem.skeleton.children(u, s) if w != v)
                    for u, s, v in paths[i]
                )

    def assign(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, routing: Routing
    ) -> None:
        set_ones(b.gets, enumerate(routing.predicted.tolist()))

    def predicts(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem
    ) -> Callable[..., Any]:
        require(model, "predicts")
        return lambda i, k: b.gets[i, k]

    def size(self, problem: Problem) -> tuple[int, int]:
        return 2 * len(problem.rows), 2 * len(problem.rows)
