"""Regression with absolute loss, on the stock topology, splits and flow."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.environ as pyo

from formulations.building.linear import dot
from formulations.building.shared import entries
from formulations.building.stock import stock
from formulations.formulation import Formulation
from formulations.odd import odd
from formulations.threshold import odd_threshold
from oddmodels.core import Problem
from oddmodels.core.diagram import Routing
from oddmodels.core.losses import ABSOLUTE
from oddmodels.core.regression import RegressionProblem
from oddmodels.errors import FormulationError


@stock
@dataclass(frozen=True)
class AbsoluteLoss:
    """
    A value for each leaf and an error for each sample, after Bertsimas and Dunn (2019)::

        error[i] >= y[i] - level[k] - (y[i] - min(y)) * (1 - predicts[i, k])
        error[i] >= level[k] - y[i] - (max(y) - y[i]) * (1 - predicts[i, k])
        total = sum(weight[i] * error[i])

    Here y is scaled so that the best constant is 0 and has a `total` of 1; ``value[k]`` is
    ``level[k]`` in the units of the data. Values rise with k, and lie within the range of y.
    """

    provides = ("level", "value", "error", "total")

    def check(self, problem: Problem) -> None:
        if problem.loss != ABSOLUTE:
            raise FormulationError("it is for a RegressionProblem with loss='absolute'.")

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: RegressionProblem) -> None:
        leaves, predicts = range(len(problem.classes)), entries(model, "predicts")
        y = problem.scaled(problem.target).tolist()
        low, high = min(y), max(y)
        b.level = pyo.Var(leaves, bounds=(low, high))
        b.error = pyo.Var(problem.rows, within=pyo.NonNegativeReals)

        @b.Expression(leaves)
        def value(b, k):
            return problem.centre + problem.scale * b.level[k]

        @b.Constraint(leaves[1:])
        def rising(b, k):
            return b.level[k - 1] <= b.level[k]

        @b.Constraint(problem.rows, leaves)
        def too_low(b, i, k):
            return b.error[i] >= y[i] - b.level[k] - (y[i] - low) * (1 - predicts(i, k))

        @b.Constraint(problem.rows, leaves)
        def too_high(b, i, k):
            return b.error[i] >= b.level[k] - y[i] - (high - y[i]) * (1 - predicts(i, k))

        b.total = pyo.Expression(expr=dot(problem.weights.tolist(), b.error.values()))

    def assign(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: RegressionProblem, routing: Routing
    ) -> None:
        levels = problem.scaled(routing.diagram.classes)
        errors = np.abs(problem.scaled(problem.target) - levels[routing.predicted])
        b.level.set_values(dict(enumerate(levels.tolist())), skip_validation=True)
        b.error.set_values(dict(enumerate(errors.tolist())), skip_validation=True)

    def read_values(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: RegressionProblem
    ) -> list[float]:
        values = np.array([pyo.value(value) for value in b.value.values()])
        # Unless a block binds it, a value is some sample's own but for the solver's tolerance.
        nearest = problem.target[np.abs(np.subtract.outer(values, problem.target)).argmin(axis=1)]
        values = np.where(np.abs(nearest - values) < 2e-6 * problem.scale, nearest, values)
        return np.maximum.accumulate(values).tolist()

    def size(self, problem: Problem) -> tuple[int, int]:
        cells = len(problem.rows) * len(problem.classes)
        return 2 * cells, 4 * cells * (len(problem.skeleton.nodes) + 1)


def odd_absolute(*, margin: float = 0.005) -> Formulation:
    """`odd` with a slot `loss` before the objective, for both kinds of split."""
    return _with_loss(odd(margin=margin))


def odd_threshold_absolute() -> Formulation:
    """`odd_threshold` with a slot `loss` in place of `pairs`, for axis-parallel splits."""
    return _with_loss(odd_threshold().remove("pairs"))


def _with_loss(base: Formulation) -> Formulation:
    last: dict[str, Any] = {"loss": AbsoluteLoss(), "objective": base.blocks["objective"]}
    return base.remove("objective").add(**last).named(f"{base.name}-absolute")
