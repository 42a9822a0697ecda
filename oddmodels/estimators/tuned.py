"""Choosing alpha on held-out samples, as the experiments of Martins (2023) do."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import check_random_state

from oddmodels.errors import InputError
from oddmodels.estimators.classifiers import ODDClassifier
from oddmodels.estimators.fitted import DiagramClassifier
from oddmodels.tuning.candidates import warm_started
from oddmodels.tuning.held_out import Fold, HeldOut


class TunedAlphaClassifier(DiagramClassifier):
    """
    Fits once for each alpha, and keeps the one whose mistakes on held-out samples cost least.

    Parameters
    ----------
    estimator
        An `ODDClassifier`, which is the default, or a `SOCTClassifier`. Its limits hold for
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
        fold = self._divided(whole.y, whole.sample_weight)
        trained = whole.replace(sample_weight=fold.trained)
        held_out = HeldOut(whole, trained, fold.held)

        # Small diagrams are found fast, and grow well.
        problems = {a: trained.replace(alpha=a) for a in sorted(self.alphas, reverse=True)}
        options = template._solve_settings(trained) | {"seed": template._seed()}
        results = dict(zip(problems, warm_started(list(problems.values()), **options)))
        rows = []
        for alpha in self.alphas:
            diagram, status = results[alpha].require_diagram(), results[alpha].status
            accuracy = np.average(held_out.predictions(diagram) == whole.y, weights=fold.held)
            rows.append((alpha, held_out.cost(diagram), accuracy, len(diagram.nodes), status))
        table = pd.DataFrame(rows, columns=["alpha", "cost", "accuracy", "nodes", "status"])
        is_tied = table.cost <= table.cost.min() + 1e-14 * table.cost.abs().max()
        alpha = list(self.alphas)[table.alpha[is_tied].idxmax()]

        chosen = clone(template).set_params(alpha=alpha, split_cost=None)
        if self.refit:
            chosen.fit(X, y, sample_weight, attributes)
        else:
            chosen._adopt(results[alpha], problems[alpha], X)
        self.__dict__.update({k: v for k, v in vars(chosen).items() if k.endswith("_")})
        self._probabilities = chosen._probabilities
        self.alpha_, self.estimator_, self.validation_ = alpha, chosen, table
        return self

    def _divided(self, y: np.ndarray, weights: np.ndarray) -> Fold:
        """The draw is stratified, and leaves every class something to train on."""
        fraction = self.validation_fraction
        if not isinstance(fraction, Real) or not 0 < float(fraction) < 1:
            raise InputError(f"validation_fraction must lie between 0 and 1, not {fraction!r}.")
        rng = check_random_state(self.random_state)
        held = np.zeros(len(y), dtype=bool)
        for k in np.unique(y[weights > 0]):
            rows = rng.permutation(np.flatnonzero((y == k) & (weights > 0)))
            held[rows[: min(max(1, round(fraction * len(rows))), len(rows) - 1)]] = True
        if not held.any():
            raise InputError(
                f"No sample can be held out of n_samples={np.count_nonzero(weights)}, since each "
                "class has only one. Use ODDClassifier with a fixed alpha."
            )
        return Fold(weights * ~held, weights * held)
