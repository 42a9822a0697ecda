"""Optimal regression diagrams and trees as a scikit-learn estimator."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import column_or_1d

from oddmodels.core import Skeleton
from oddmodels.core.regression import RegressionProblem
from oddmodels.core.tables.containers import as_column, require_aligned
from oddmodels.errors import InputError
from oddmodels.estimators.base import SolvingEstimator, parameters
from oddmodels.estimators.importances import importances, least_loss
from oddmodels.estimators.inputs import named_attributes, training_table
from oddmodels.ledger.result import Result
from oddmodels.options import OPTIONS, with_fields

_UNUSED = ("class_weight", "cost_matrix", "objective", "search_share")


@with_fields(parameters(without=_UNUSED), eq=False, repr=False)
class ODDRegressor(RegressorMixin, SolvingEstimator):
    """
    The diagram or tree, with the values of its leaves, that has the least loss plus node cost.

    It solves a `RegressionProblem`, so the status and the bound in `result_` speak of all possible
    values. The parameters not listed are those of `ODDClassifier`.

    Parameters
    ----------
    loss
        "squared" or "absolute".
    max_values
        The most distinct values that it may predict; by default any number.
    alpha, split_cost
        The node cost, as a share of the loss of the best constant.

    Attributes
    ----------
    values_
        The values of the leaves, rising.
    feature_importances_
        Each column's share of the loss that the splits remove. All are 0 for a constant.
    diagram_, result_, exits_, n_features_in_, feature_names_in_
        As for `ODDClassifier`.
    """

    skeleton: Skeleton | str | None = OPTIONS["skeleton"].default
    _: KW_ONLY
    max_depth: int | None = None
    loss: str = "squared"
    max_values: int | None = None
    random_state: Any = 0
    verbose: int = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None, attributes: Any = None) -> Self:
        """Train on all samples. `y` holds numbers; the rest is as for `ODDClassifier`."""
        self._forget()
        if y is None:
            raise InputError("ODDRegressor requires y to be passed, but the target y is None.")
        require_aligned(X=X, y=y, sample_weight=sample_weight, attributes=attributes)
        settings, table = self._problem_settings(), training_table(X, self)
        y = np.asarray(as_column(y))
        if y.dtype.kind == "c":
            raise InputError("Complex data not supported as a target.")
        y = column_or_1d(y, warn=True) if y.shape[1:] == (1,) else y
        settings |= {"loss": self.loss, "max_values": self.max_values}
        named = named_attributes(attributes)
        problem = RegressionProblem(
            table, y, sample_weight=sample_weight, attributes=named, **settings
        )

        def adopt(result: Result) -> None:
            self._hold(result, X)
            self.feature_importances_ = importances(
                self.diagram_, problem, problem.weights, least_loss(problem)
            )

        self._solve(problem, self._seed(), adopt)
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The coefficient of determination, R2."""
        require_aligned(X=X, y=y, sample_weight=sample_weight)
        return super().score(X, as_column(y), as_column(sample_weight))

    @property
    def values_(self) -> np.ndarray:
        """The values of the leaves, rising."""
        return np.array(self.diagram_.classes)
