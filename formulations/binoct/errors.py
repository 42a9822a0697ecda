"""The errors of each class at each end of the tree."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyomo.environ as pyo

from formulations.block import set_ones
from formulations.building.linear import dot
from formulations.building.stock import stock
from formulations.oct import Loss
from formulations.soct.topology import arrivals
from oddmodels.core import Problem
from oddmodels.core.diagram import Routing


@stock
@dataclass(frozen=True)
class ClassErrors(Loss):
    """
    ``loss[t, k]`` (e) is what class k would save the samples at end t, unless t has that class::

        loss[t, k] >= sum(saves[i, k] * ends_at[i, t]) - sum(saves[i, k]) * label[t, k]

    Savings are counted in samples. With 0/1 costs, ``saves[i, k]`` is 1 if sample i is of class k.
    """

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        rows, label, saves = problem.rows, model.topology.label, _savings(problem)
        b.loss = pyo.Var(list(label), within=pyo.NonNegativeReals)

        @b.Constraint(list(label))
        def lost_unless_labelled(b, t, k):
            there = dot(saves[:, k].tolist(), (model.flow.ends_at[i, t] for i in rows))
            return b.loss[t, k] >= there - float(saves[:, k].sum()) * label[t, k]

        without_loss = float(problem.cost.max(axis=1).sum() - saves.sum() / len(rows))
        b.mismatch = pyo.Expression(expr=without_loss + sum(b.loss.values()) / len(rows))

    def assign(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, routing: Routing
    ) -> None:
        pairs, predicted, lost = arrivals(routing, problem), routing.predicted, _savings(problem)
        lost[problem.rows, predicted] = 0
        end_of = np.array([t for _, t in sorted(pairs)])
        for (t, k), loss in b.loss.items():
            loss.set_value(float(lost[end_of == t, k].sum()), skip_validation=True)
        if b.component("gets") is not None:
            set_ones(b.gets, ((i, t, int(predicted[i])) for i, t in pairs))


def _savings(problem: Problem) -> np.ndarray:
    return (problem.cost.max(axis=1, keepdims=True) - problem.cost) * len(problem.rows)
