"""Optimal regression diagrams and trees as a scikit-learn estimator."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any, Self

from oddmodels.core import Skeleton
from oddmodels.estimators.base import SolvingEstimator, parameters
from oddmodels.estimators.fitted import DiagramRegressor
from oddmodels.estimators.inputs import regression_problem
from oddmodels.options import OPTIONS, with_fields

_UNUSED = ("class_weight", "cost_matrix", "objective", "search_share")


@with_fields(parameters(without=_UNUSED), eq=False, repr=False)
class ODDRegressor(DiagramRegressor, SolvingEstimator):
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
        settings = self._problem_settings() | {"loss": self.loss, "max_values": self.max_values}
        problem = regression_problem(self, settings, X, y, sample_weight, attributes)
        self._fit(problem, X, self._seed())
        return self
