"""The objective, which every formulation shares."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.environ as pyo

from formulations.block import origin
from formulations.building.linear import dot
from formulations.building.shared import expressions, largest_piece
from formulations.building.stock import stock
from oddmodels.core import Problem
from oddmodels.core.forms import MISMATCH, Forms
from oddmodels.errors import FormulationError


@stock
@dataclass(frozen=True)
class Objective:
    """
    Mismatch cost plus node cost (thesis 2-20, poster 1a)::

        minimise  mismatch + sum(node_cost[v] * used[v])

    `mismatch` is the expression of that name in an earlier block. Under an objective of the
    user's own that is no cost per sample and class, its largest piece stands there instead.
    """

    needs = ("mismatch", "topology.used")
    provides = ("total",)

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        b.total = pyo.Objective(expr=total_cost(model, problem))


def mismatch(model: pyo.ConcreteModel) -> Any:
    """The expression named `mismatch` in one of the model's blocks, or None."""
    for slot in origin(model).formulation.blocks:
        if (b := model.component(slot)) is not None and b.component("mismatch") is not None:
            return b.mismatch
    return None


def default_mismatch(model: pyo.ConcreteModel) -> Any:
    """The mismatch cost that the problem would have without an objective of its own."""
    problem = origin(model).problem
    plain = problem.cost is problem.default_cost and not problem.loss
    if plain and (found := mismatch(model)) is not None:
        return found
    return expressions(model, Forms.of([{MISMATCH: 1.0}], problem))[0]


def cost_without_nodes(model: pyo.ConcreteModel) -> Any:
    """The problem's objective, less the node cost, in the model's variables; None if unknown."""
    if origin(model).problem.loss:
        return model.loss.total
    return largest_piece(model) if origin(model).problem.pieces else mismatch(model)


def total_cost(model: pyo.ConcreteModel, problem: Problem) -> Any:
    """The problem's objective in the model's variables."""
    if (cost := cost_without_nodes(model)) is None:
        raise FormulationError("no slot before it, such as 'flow', defines `mismatch`.")
    return cost + dot(problem.node_cost.tolist(), model.topology.used.values())


def rewards(model: pyo.ConcreteModel, problem: Problem) -> tuple[float, list[dict[int, float]]]:
    """
    The cost of the worst prediction for every sample, and what each sample saves on each class.

    Classes that save nothing are left out unless the model must know every prediction. With 0/1
    costs only a sample's own class remains, which gives the published "correct or not" models.
    """
    worst = problem.cost.max(axis=1)
    every = bool(origin(model).terms & {"predicts", "visits"})
    savings = (worst[:, None] - problem.cost).tolist()
    return float(np.sum(worst)), [
        {k: saved for k, saved in enumerate(row) if saved > 0 or every} for row in savings
    ]
