"""What each sample is classified as, in the S-OCT master."""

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
from formulations.soct.routes import reaches
from formulations.soct.topology import arrivals, ends
from oddmodels.core import Problem
from oddmodels.core.diagram import Routing


@stock
@dataclass(frozen=True)
class Score:
    """
    ``gets[i, t, k]`` is 1 only if sample i reaches end t and t has class k; poster 1f, 1g and 1k.

    With 0/1 costs k is the sample's own class, and this is the poster's z. That only bounds
    "correct" from above, so if a rule needs predictions every class gets a variable and 1f is an
    equation.
    """

    needs = ("topology.label", "flow.side")
    provides = ("gets", "mismatch")

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        worst, saves = rewards(model, problem)
        exact = "predicts" in origin(model).terms
        keys = [(i, t, k) for i in problem.rows for t in ends(problem) for k in saves[i]]
        b.gets = pyo.Var(keys, within=pyo.Binary)

        @b.Constraint([i for i in problem.rows if saves[i]], ends(problem))
        def where_it_ends(b, i, t):
            claimed, there = sum(b.gets[i, t, k] for k in saves[i]), reaches(model.flow, i, t)
            return claimed == there if exact else claimed <= there

        @b.Constraint(keys)
        def as_labelled(b, i, t, k):
            return b.gets[i, t, k] <= model.topology.label[t, k]

        saved = dot((saves[i][k] for i, _, k in keys), b.gets.values())
        b.mismatch = pyo.Expression(expr=worst - saved)

    def assign(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, routing: Routing
    ) -> None:
        predicted = routing.predicted.tolist()
        set_ones(b.gets, ((i, t, predicted[i]) for i, t in arrivals(routing, problem)))

    def predicts(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem
    ) -> Callable[..., Any]:
        require(model, "predicts")
        return lambda i, k: sum(b.gets[i, t, k] for t in ends(problem))

    def size(self, problem: Problem) -> tuple[int, int]:
        classes = len(problem.classes) if "predicts" in problem.terms else 1
        cells = len(problem.rows) * len(ends(problem))
        return cells * (1 + 2 * classes), cells * (1 + 3 * classes)
