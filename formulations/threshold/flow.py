"""Flow that the splits and arcs limit as capacities."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyomo.environ as pyo

from formulations.block import origin, set_ones
from formulations.building.linear import dot
from formulations.building.shared import require
from formulations.building.stock import stock
from formulations.objective import rewards
from formulations.odd.flow import steps_taken
from formulations.odd.graph import Graph, count_arcs
from formulations.threshold.splits import may_take
from oddmodels.core import SIDES, Problem
from oddmodels.core.diagram import Routing


@stock
@dataclass(frozen=True)
class CapacityFlow:
    """
    At most one unit of flow per sample, towards the leaves that would lower its cost.

    This is the flow of Aghaei, Gomez and Vayanos, on any skeleton. A misclassified sample sends
    none. If a rule needs every prediction or visit, each sample sends one unit and all leaves are
    sinks.
    """

    needs = ("topology.used", "topology.arc", "splits.positive")
    provides = ("along", "gets", "mismatch")

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        graph, arc = Graph(problem), dict(model.topology.arc)
        worst, saves = rewards(model, problem)
        whole = bool(origin(model).terms & {"predicts", "visits"})
        rows, first_leaf = [i for i in problem.rows if saves[i]], graph.leaves.start
        keys = [
            (i, u, s, v)
            for i in rows
            for u, s, v in graph.arcs
            if v < first_leaf or v - first_leaf in saves[i]
        ]
        b.along = pyo.Var(keys, within=pyo.UnitInterval)
        along = dict(b.along)

        def leaving(i, u, s):
            return sum(along[i, u, s, v] for v in graph.targets[u, s] if (i, u, s, v) in along)

        @b.Constraint(rows, graph.nodes if whole else graph.nodes[1:])
        def what_enters_leaves(b, i, v):
            entering = sum(along[i, u, s, v] for u, s in graph.sources[v]) if v else 1
            return leaving(i, v, 0) + leaving(i, v, 1) == entering

        @b.Constraint(rows, graph.nodes, SIDES)
        def split_allows(b, i, u, s):
            return leaving(i, u, s) <= may_take(model, i, u, s)

        # In a tree the arc to a child equals the child's `used`, which limits its flow already.
        @b.Constraint([key for key in keys if key[3] >= first_leaf or not problem.skeleton.is_tree])
        def chosen_arcs_only(b, i, u, s, v):
            return along[i, u, s, v] <= arc[u, s, v]

        @b.Expression([(i, k) for i in rows for k in saves[i]])
        def gets(b, i, k):
            return sum(along[i, u, s, graph.leaves[k]] for u, s in graph.targets)

        ends = [key for key in keys if key[3] >= first_leaf]
        saved = dot((saves[i][v - first_leaf] for i, _, _, v in ends), map(along.get, ends))
        b.mismatch = pyo.Expression(expr=worst - saved)

    def assign(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, routing: Routing
    ) -> None:
        saves, predicted = rewards(model, problem)[1], routing.predicted.tolist()
        steps = steps_taken(routing, Graph(problem))
        set_ones(b.along, (step for step in steps if predicted[step[0]] in saves[step[0]]))

    def predicts(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem
    ) -> Callable[..., Any]:
        require(model, "predicts")
        return lambda i, k: b.gets[i, k]

    def visits(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem
    ) -> Callable[..., Any]:
        require(model, "visits")
        targets = Graph(problem).targets
        return lambda i, u: sum(b.along[i, u, s, v] for s in SIDES for v in targets[u, s])

    def size(self, problem: Problem) -> tuple[int, int]:
        whole = problem.terms & {"predicts", "visits"}
        arcs, rows = count_arcs(problem, None if whole else 1), len(problem.rows)
        return rows * (2 * arcs + 3 * len(problem.skeleton.nodes)), 5 * rows * arcs
