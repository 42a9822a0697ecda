"""Scores whose mean over the treatments that a policy gives estimates the policy's value."""

from __future__ import annotations

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from oddmodels.errors import InputError
from oddmodels.policies.nuisance import CrossFit, outcome_models, propensity_models
from oddmodels.policies.observations import Observations
from oddmodels.policies.problem import standard_error

#: A chance below this share of an even one is too small to learn from: 2% for two treatments.
_RARE = 0.04


class Scorer:
    """
    Scores for training samples, by cross-fitting, and for held-out samples, by the same models.

    With ``v`` the predicted outcome and ``mu`` the propensity, the score of treatment ``k`` for a
    sample that got ``t`` and had the outcome ``y`` is (Athey and Wager, 2021)::

        direct               v[k]
        inverse-propensity   [k = t] y / mu[k]
        doubly-robust        v[k] + [k = t] (y - v[k]) / mu[k]

    The parameters after `X`, the encoded features, and `seen` are those of `ODDPolicy`.

    Attributes
    ----------
    treatments
        The labels of the columns of the scores.
    notes
        The warning of poor overlap on the training samples, if there was one.
    """

    treatments: tuple[Any, ...]
    notes: list[str]
    _seen: Observations
    _threads: int
    _outcomes: list[CrossFit]
    _assignment: CrossFit | None
    _chances: np.ndarray

    def __init__(
        self,
        X: np.ndarray,
        seen: Observations,
        *,
        outcome_model: Any = None,
        propensity_model: Any = None,
        folds: int = 5,
        seed: int = 0,
        threads: int = 1,
    ) -> None:
        if isinstance(folds, bool) or not isinstance(folds, Integral) or folds < 2:
            raise InputError(f"folds must be a whole number of at least 2, not {folds!r}.")
        self.treatments, self._seen, self._threads = seen.treatments, seen, threads
        self._rows: int = len(X)
        X = X[seen.sample]
        # Weights that are small throughout would let a model's penalty outweigh the data.
        weights = seen.weights / min(seen.weights.mean(), 1)
        # Dealing out samples sorted by treatment leaves every fold some of each to learn from.
        order = np.lexsort((np.random.default_rng(seed).random(len(X)), seen.given))
        fold = np.argsort(order) % folds
        for_outcome = outcome_models(outcome_model, seed)
        for_treatment = propensity_models(propensity_model, seed)
        self._assignment = None
        with threadpool_limits(threads):
            self._outcomes = [
                CrossFit(for_outcome, X, seen.outcome, weights, fold, got)
                for got in seen.received.T
            ]
            if seen.propensity is None:
                everyone = np.ones(len(X), dtype=bool)
                self._assignment = CrossFit(
                    for_treatment, X, seen.given, weights, fold, everyone, True
                )
        self._chances, self.notes = _usable(seen, self._assignment and self._assignment.unseen)

    def training(self, method: str | None = None) -> np.ndarray:
        """The score of each treatment for each training sample; by default doubly robust."""
        return self._seen.by_sample(self._observed(method), self._rows)

    def error(self, method: str | None = None) -> float:
        """The `standard_error` of the training scores."""
        return standard_error(self._observed(method), self._seen.weights)

    def _observed(self, method: str | None) -> np.ndarray:
        seen, predicted = self._seen, np.hstack([model.unseen for model in self._outcomes])
        if np.ptp(seen.outcome) == 0:  # any difference between scores would be noise
            return np.full(predicted.shape, seen.outcome[0])
        if method == "direct":
            return predicted
        return _corrected(predicted * (method != "inverse-propensity"), seen, self._chances)

    def held_out(
        self, X: np.ndarray, weights: np.ndarray, treatment: Any, outcome: Any, propensity: Any
    ) -> np.ndarray:
        """Doubly robust scores for other samples. No other scores give honest intervals."""
        seen = Observations.of(weights, treatment, outcome, propensity, self.treatments)
        X, estimated = X[seen.sample], None
        with threadpool_limits(self._threads):
            if seen.propensity is None:
                if self._assignment is None:
                    raise InputError("Training had known propensities. Give these samples' too.")
                estimated = self._assignment.predict(X)
            predicted = np.hstack([model.predict(X) for model in self._outcomes])
        return seen.by_sample(
            _corrected(predicted, seen, _usable(seen, estimated)[0]), len(weights)
        )


def _corrected(predicted: np.ndarray, seen: Observations, chances: np.ndarray) -> np.ndarray:
    return predicted + seen.received * (seen.outcome[:, None] - predicted) / chances[:, None]


def _usable(seen: Observations, estimated: Any) -> tuple[np.ndarray, list[str]]:
    """The chance of the treatment that each sample got, with a warning if overlap is poor."""
    chances = estimated if seen.propensity is None else seen.propensity
    floor = _RARE / len(seen.treatments)
    own = chances[seen.received]
    rare = (chances < floor).any(axis=1) | (own > 1 - floor)
    notes = []
    if np.average(rare, weights=seen.weights) > 0.01 or own.min() < floor / 2:
        notes.append(
            f"Poor overlap: for {rare.sum():,} of {len(rare):,} samples some treatment has a "
            f"propensity below {floor:.2g}, so the data say little about it there. Consider "
            "leaving such samples out."
        )
        warnings.warn(notes[0], stacklevel=4)
    return own if seen.propensity is not None else np.maximum(own, floor / 2), notes
