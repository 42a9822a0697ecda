"""Folds, and the cost of a diagram on samples that it was not fitted to."""

from __future__ import annotations

import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oddmodels.core import Diagram, Problem
from oddmodels.core.diagram import Routing, route
from oddmodels.core.regression import RegressionProblem
from oddmodels.errors import InputError, OddError


class Fold(NamedTuple):
    """
    The weight of each sample in training, and its weight among the held-out ones.

    A sample of weight 0 is absent, so a fold learns its own encoding, while all that rules know by
    sample stays in line.
    """

    trained: np.ndarray
    held: np.ndarray


def stratified_folds(problem: Problem, count: int, seed: int) -> list[Fold]:
    """Deal out each class, or the sorted targets. A class of one sample is never held out."""
    weights, rng = problem.sample_weight, np.random.default_rng(seed)
    rows = rng.permutation(np.flatnonzero(weights))
    if isinstance(problem, RegressionProblem):
        rows = rows[np.argsort(problem.target[rows], kind="stable")]
    else:
        y = np.asarray(problem.y)[rows]
        rows = rows[np.argsort(y, kind="stable")]
        rows = rows[np.bincount(y)[np.sort(y)] > 1]
    if len(rows) < 2:
        raise InputError(
            f"No sample can be held out of n_samples={np.count_nonzero(weights)}. "
            "Give more samples of each class, or fix the node cost and do not tune it."
        )
    # Each run of `count` neighbours goes to the folds in an order of its own.
    turns = np.tile(np.arange(count := min(count, len(rows))), (-(-len(rows) // count), 1))
    dealt = np.full(len(weights), -1)
    dealt[rows] = (rng.permuted(turns, axis=1) if problem.loss else turns).ravel()[: len(rows)]
    return [Fold(weights * (dealt != k), weights * (dealt == k)) for k in range(count)]


class HeldOut:
    """
    The problem's objective without the node cost, on the held-out samples of a fold.

    Class weights and the scale of the loss are those of the `whole` problem, so that all folds
    have one measure.
    """

    def __init__(self, whole: Problem, trained: Problem, weights: np.ndarray) -> None:
        self._whole, self._trained, self._weights = whole, trained, weights
        self._judge = None if whole.own_objective is None else self._with_own_objective()

    def predictions(self, diagram: Diagram) -> np.ndarray:
        """For all samples, the value or the class's position in the whole problem."""
        return self._routing(diagram).predicted

    def score(self, diagram: Diagram) -> float:
        """One less the cost: by default the accuracy, and in regression about R2."""
        return 1 - self.cost(diagram)

    def cost(self, diagram: Diagram) -> float:
        """The cost of a diagram of the fold."""
        whole, routing, rows = self._whole, self._routing(diagram), np.flatnonzero(self._weights)
        if self._judge is not None:
            return self._judge.value(routing)
        if isinstance(whole, RegressionProblem):
            paid = whole.loss((whole.target[rows] - routing.predicted[rows]) / whole.scale)
        else:
            paid = whole.cost[rows, routing.predicted[rows]]
            paid = paid * whole.count() / whole.sample_weight[rows]
        return float(np.average(paid, weights=self._weights[rows]))

    def _routing(self, diagram: Diagram) -> Routing:
        whole = self._whole
        routing = route(diagram, self._trained.X)
        leaves = diagram.classes if whole.loss else list(map(whole.class_index, diagram.classes))
        routing = replace(routing, predicted=np.array(leaves)[routing.predicted])
        if self._judge is not None and self._judge.terms - {"predicts", "used", "visits"}:
            return replace(routing, diagram=whole.place(diagram))
        return routing

    def _with_own_objective(self) -> Problem:
        whole, judge = self._whole, copy.copy(self._whole)
        factors = self._weights / np.where(whole.sample_weight > 0, whole.sample_weight, 1)
        judge.default_cost = whole.default_cost * factors[:, None] * whole.count()
        judge.default_cost /= self._weights.sum()
        judge.sample_weight, judge.large_offset = self._weights, None
        try:
            return judge.extended(objective=whole.stated_objective, node_cost=0 * whole.node_cost)
        except (OddError, ZeroDivisionError) as error:
            raise InputError(
                "The objective cannot be judged on the held-out samples, which may lack a class or "
                f"a group. Merge the rarest with others. The cause: {error}"
            ) from error
