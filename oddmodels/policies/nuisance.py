"""Cross-fitted models of the outcome and of the treatment."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import has_fit_parameter

from oddmodels.errors import InputError

_BOOSTING = {"max_depth": 3, "max_iter": 60, "learning_rate": 0.15, "early_stopping": False}


def outcome_models(own: Any, seed: int) -> list[Any]:
    """The user's model alone, or a linear and a boosted one."""
    if own is None:
        boosted = HistGradientBoostingRegressor(random_state=seed, **_BOOSTING)
        return [make_pipeline(StandardScaler(), Ridge()), boosted]
    return [_checked("outcome_model", own, "predict", "regressor")]


def propensity_models(own: Any, seed: int) -> list[Any]:
    """The user's model alone, or a logistic and a boosted one."""
    if own is None:
        boosted = HistGradientBoostingClassifier(random_state=seed, **_BOOSTING)
        return [make_pipeline(StandardScaler(), LogisticRegression(max_iter=500)), boosted]
    return [_checked("propensity_model", own, "predict_proba", "classifier")]


def _checked(name: str, model: Any, method: str, kind: str) -> Any:
    if isinstance(model, type) or not all(hasattr(model, m) for m in ("get_params", method)):
        raise InputError(f"{name} must be a scikit-learn {kind} that has {method}, not {model!r}.")
    return model


def _fitted(model: Any, X: np.ndarray, target: np.ndarray, weights: np.ndarray) -> Any:
    if (weights == 1).all():
        return clone(model).fit(X, target)
    steps = model.steps if isinstance(model, Pipeline) else [("", model)]
    if not has_fit_parameter(last := steps[-1][1], "sample_weight"):
        raise InputError(
            f"{type(last).__name__} takes no sample_weight, and these weights cannot be turned "
            "into repeated samples. Use a model that takes weights, or give ready scores."
        )
    weighted = [name for name, step in steps if has_fit_parameter(step, "sample_weight")]
    keywords = {f"{name}__" * bool(name) + "sample_weight": weights for name in weighted}
    return clone(model).fit(X, target, **keywords)


class CrossFit:
    """
    Models fitted with each fold left out, so that no sample is predicted by a model that saw it.

    Two candidates are blended, with the weights that give the least squared error on those
    predictions.

    Parameters
    ----------
    candidates
        One or two scikit-learn models.
    X, target, weights, fold
        The features, what is to be predicted, and each sample's weight and fold.
    among
        A mask of the samples to learn from; all samples get a prediction.
    chances
        Whether the target is an index, for which each value's probability is wanted.

    Attributes
    ----------
    unseen
        The predictions for the rows of `X`: one column, or one for each value of the index.
    """

    def __init__(
        self,
        candidates: Sequence[Any],
        X: np.ndarray,
        target: np.ndarray,
        weights: np.ndarray,
        fold: np.ndarray,
        among: np.ndarray,
        chances: bool = False,
    ) -> None:
        self._chances = chances
        truth = np.eye(target.max() + 1)[target] if chances else target[:, None]
        each = np.empty((len(candidates), *truth.shape))
        self._models = []
        for f in np.unique(fold):
            out, seen = fold == f, among & (fold != f)
            data = X[seen], target[seen], weights[seen]
            self._models.append([_fitted(model, *data) for model in candidates])
            each[:, out] = [self._predicted(model, X[out]) for model in self._models[-1]]
        step, miss = (each[-1] - each[0])[among], (truth - each[0])[among]
        size = np.abs(step).max()
        self._share = 0.0
        if size > 0:
            root = np.sqrt(weights[among, None])
            step, miss = root * step / size, root * miss / size
            self._share = float(np.clip((step * miss).sum() / (step * step).sum(), 0, 1))
        self.unseen = self._blended(each)

    def predict(self, X: np.ndarray) -> np.ndarray:
        """For new samples, the mean over the folds' models."""
        each = [[self._predicted(model, X) for model in models] for models in self._models]
        return self._blended(np.mean(each, axis=0))

    def _blended(self, each: np.ndarray) -> np.ndarray:
        return each[0] + self._share * (each[-1] - each[0])

    def _predicted(self, model: Any, X: np.ndarray) -> np.ndarray:
        if self._chances:
            return model.predict_proba(X)
        if is_classifier(model) and hasattr(model, "predict_proba"):  # for outcomes such as 0/1
            return model.predict_proba(X) @ model.classes_[:, None]
        return np.reshape(model.predict(X), (-1, 1))
