"""The loss of each end of the tree."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.environ as pyo

from formulations.block import set_ones
from formulations.building.linear import dot
from formulations.building.stock import stock
from formulations.soct.topology import arrivals, ends
from oddmodels.core import Problem
from oddmodels.core.diagram import Routing


@stock
@dataclass(frozen=True)
class Loss:
    """
    ``loss[t]`` (L) is at least the cost of the samples at end t under the class that t is given::

        loss[t] >= sum(cost[i, k] * ends_at[i, t]) - M[k] * (1 - label[t, k])

    As in the paper it is counted in samples, so costs are multiplied by the number of samples.
    """

    needs = ("topology.label", "flow.ends_at")
    provides = ("loss", "mismatch")

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        rows, label = problem.rows, model.topology.label
        counted, rebate = _in_rows(problem)
        cost = counted.T.tolist()
        b.loss = pyo.Var(ends(problem), within=pyo.NonNegativeReals)

        @b.Constraint(label.index_set())
        def loss_of_label(b, t, k):
            there = dot(cost[k], (model.flow.ends_at[i, t] for i in rows))
            return b.loss[t] >= there - sum(cost[k]) * (1 - label[t, k])

        b.mismatch = pyo.Expression(expr=sum(b.loss.values()) / len(rows) + rebate)

    def assign(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, routing: Routing
    ) -> None:
        pairs, predicted = arrivals(routing, problem), routing.predicted.tolist()
        cost = _in_rows(problem)[0]
        costs = [cost[i, predicted[i]] for i, _ in pairs]
        loss = np.bincount([t for _, t in pairs], costs, ends(problem).stop)
        for t in ends(problem):
            b.loss[t].set_value(float(loss[t]), skip_validation=True)
        if b.component("gets") is not None:
            set_ones(b.gets, ((i, t, predicted[i]) for i, t in pairs))

    def predicts(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem
    ) -> Callable[..., Any]:
        if b.component("gets") is None:
            classes, label = range(len(problem.classes)), model.topology.label
            b.gets = pyo.Var(problem.rows, ends(problem), classes, within=pyo.UnitInterval)

            @b.Constraint(problem.rows, ends(problem))
            def where_it_ends(b, i, t):
                return sum(b.gets[i, t, k] for k in classes) == model.flow.ends_at[i, t]

            @b.Constraint(b.gets.index_set())
            def as_labelled(b, i, t, k):
                return b.gets[i, t, k] <= label[t, k]

        return lambda i, k: sum(b.gets[i, t, k] for t in ends(problem))

    def size(self, problem: Problem) -> tuple[int, int]:
        cells = len(ends(problem)) * len(problem.classes)
        return cells, cells * len(problem.rows)


def _in_rows(problem: Problem) -> tuple[np.ndarray, float]:
    """The costs counted in samples and raised to at least 0, and the total of that raise."""
    below = np.minimum(problem.cost.min(axis=1, keepdims=True), 0)
    return (problem.cost - below) * len(problem.rows), float(below.sum())
