"""Choosing alpha on held-out samples, as the experiments of Martins (2023) do."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import check_random_state

from oddmodels.core import Problem
from oddmodels.core.diagram import Routing
from oddmodels.core.tables.categories import UnseenCategoryWarning
from oddmodels.core.tables.containers import is_table
from oddmodels.core.tables.weights import repeated
from oddmodels.errors import InputError
from oddmodels.estimators.classifiers import ODDClassifier
from oddmodels.estimators.fitted import DiagramClassifier
from oddmodels.estimators.inputs import named_attributes, training_table


class TunedAlphaClassifier(DiagramClassifier):
    """
    Fits once for each alpha, and keeps the one whose mistakes on held-out samples cost least.

    Parameters
    ----------
    estimator
        An `ODDClassifier`, which is the default, or a `SOCTClassifier`. Its time limit holds for
        each fit, and its weights, costs and objective also judge the held-out samples.
    alphas
        The candidates, by default the thesis's. A tie goes to the largest.
    validation_fraction
        The share of each class that is held out. The thesis holds out 25% beside 50% for training.
    refit
        Whether to train again on all samples with the chosen alpha. The thesis does not.
    random_state
        Chooses the held-out samples.

    Attributes
    ----------
    alpha_, estimator_
        The chosen alpha, and the fitted estimator that makes the predictions.
    validation_
        A DataFrame with a row for each alpha: held-out cost and accuracy, nodes and status.
    """

    def __init__(
        self,
        estimator: ODDClassifier | None = None,
        *,
        alphas: Sequence[float] = (0.0, 0.1, 0.5, 0.9, 1.0),
        validation_fraction: float = 1 / 3,
        refit: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.alphas = alphas
        self.validation_fraction = validation_fraction
        self.refit = refit
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, attributes: Any = None) -> Self:
        """Choose alpha and train. The arguments are those of `ODDClassifier.fit`."""
        self._forget()
        template = ODDClassifier() if self.estimator is None else self.estimator
        if not isinstance(template, ODDClassifier):
            raise InputError("The estimator must be an ODDClassifier or a SOCTClassifier.")
        if np.ndim(self.alphas) != 1 or not len(self.alphas):
            raise InputError(f"alphas must list at least one value, not {self.alphas!r}.")
        whole = template._problem(X, y, sample_weight, attributes)
        for alpha in self.alphas:  # so that a bad one is refused before any training
            whole.replace(alpha=alpha, rules=())
        weights = whole.sample_weight
        trained, held = self._divided(whole.y, weights)

        table = training_table(X, self)
        columns = named_attributes(attributes) or {}

        def part(share: np.ndarray) -> tuple[Any, ...]:
            rows = share > 0
            return (
                table[rows] if is_table(X) else table[rows].to_numpy(),
                whole.labels[rows],
                share[rows],
                {name: whole.column(name)[rows] for name in columns},
            )

        def fitted(alpha: float, *data: Any) -> ODDClassifier:
            return clone(template).set_params(alpha=alpha, split_cost=None).fit(*data)

        judge = None
        if template.objective is not None:
            free = clone(template).set_params(alpha=0, split_cost=None, rules=None)
            judge = free._problem(*part(held))

        candidates = [fitted(alpha, *part(trained)) for alpha in self.alphas]
        scores, rows = [], np.flatnonzero(held)
        for alpha, candidate in zip(self.alphas, candidates):
            with warnings.catch_warnings():  # the categories are new only to this candidate
                warnings.simplefilter("ignore", UnseenCategoryWarning)
                routing = candidate.diagram_.route(table.iloc[rows])
            predicted = routing.predicted
            if judge is None:
                paid = whole.cost[rows, predicted] / weights[rows] * weights.sum()
                cost = np.average(paid, weights=held[rows])
            else:
                cost = _own_objective(judge, routing)
            accuracy = np.average(predicted == whole.y[rows], weights=held[rows])
            scores.append(
                (alpha, cost, accuracy, candidate.result_.nodes, candidate.result_.status)
            )
        costs = np.array([score[1] for score in scores])
        is_tied = costs <= costs.min() + 1e-14 * np.abs(costs).max()
        best = max(np.flatnonzero(is_tied), key=lambda a: scores[a][0])

        alpha = scores[best][0]
        chosen = fitted(alpha, X, y, sample_weight, attributes) if self.refit else candidates[best]
        self.__dict__.update({k: v for k, v in vars(chosen).items() if k.endswith("_")})
        self._probabilities = chosen._probabilities
        self.alpha_, self.estimator_ = alpha, chosen
        self.validation_ = pd.DataFrame(
            scores, columns=["alpha", "cost", "accuracy", "nodes", "status"]
        )
        return self

    def _divided(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """
        The weight of each sample in training, and the weight that is held out.

        The draw is stratified, and leaves every class something to train on.
        """
        fraction = self.validation_fraction
        if not isinstance(fraction, Real) or not 0 < float(fraction) < 1:
            raise InputError(f"validation_fraction must lie between 0 and 1, not {fraction!r}.")
        rng = check_random_state(self.random_state)
        sample, share = repeated(weights)
        held = np.zeros(len(sample), dtype=bool)
        for k in np.unique(y[sample]):
            rows = rng.permutation(np.flatnonzero(y[sample] == k))
            held[rows[: min(max(1, round(fraction * len(rows))), len(rows) - 1)]] = True
        if not held.any():
            raise InputError(
                f"No sample can be held out of n_samples={len(sample)}, since each class has only "
                "one. Use ODDClassifier with a fixed alpha."
            )
        return np.bincount(sample, share * ~held, len(y)), np.bincount(sample, share * held, len(y))


def _own_objective(held_out: Problem, routing: Routing) -> float:
    """The objective on the held-out samples, of a diagram that was trained on the others."""
    diagram = routing.diagram
    by_feature = held_out.terms & {"tests", "uses"}
    if held_out.classes != diagram.classes or (
        by_feature and held_out.schema.names != diagram.schema.names
    ):
        raise InputError(
            "The held-out samples and the others differ in their classes or categories, so the "
            "objective cannot be judged on them. Merge the rarest, or fix alpha in ODDClassifier."
        )
    return held_out.value(routing)
