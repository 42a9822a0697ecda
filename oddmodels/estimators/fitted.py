"""What every classifier and regressor can do once it holds a diagram."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_consistent_length

from oddmodels.core import Diagram, Problem
from oddmodels.core.prediction import exit_taken
from oddmodels.core.regression import RegressionProblem
from oddmodels.core.tables.containers import as_column, require_aligned
from oddmodels.core.tables.labels import label_array, observed_labels
from oddmodels.core.tables.weights import given_weights
from oddmodels.estimators.base import DiagramEstimator
from oddmodels.estimators.importances import gini, importances, least_loss
from oddmodels.estimators.probabilities import class_shares


class DiagramClassifier(ClassifierMixin, DiagramEstimator):
    """
    The predictions of a fitted classifier.

    Attributes
    ----------
    feature_importances_
        Each column's share of the weighted Gini impurity that the splits remove. All are 0 for a
        constant classifier.
    classes_
        As in scikit-learn.
    """

    def _hold(self, diagram: Diagram, problem: Problem, X: Any) -> None:
        super()._hold(diagram, problem, X)
        weights = problem.sample_weight * problem.class_weights
        self.classes_ = label_array(diagram.classes)
        self.feature_importances_ = importances(diagram, problem, weights, gini(problem, weights))
        self._probabilities = class_shares(diagram, problem)

    def predict_proba(self, X: Any) -> np.ndarray:
        """
        The class shares of the training samples that left by the same exit.

        They are shrunk towards the shares upstream, as if by three more samples, so that no class
        has probability 0. The plain counts are in ``diagram_.counts``.

        Samples count by `sample_weight` alone. Class weights, costs, rules and objectives choose
        the label and change no probability, so under them `predict` may give a less probable class.
        """
        taken = exit_taken(*self._encoded(X))
        return self._probabilities[taken]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. Unlike scikit-learn's, it takes labels of any type."""
        require_aligned(X=X, y=y, sample_weight=sample_weight)
        predicted = self.predict(X)
        classes, truth = observed_labels(y)
        check_consistent_length(predicted, truth)
        place = {label: k for k, label in enumerate(classes)}
        correct = np.array([place.get(label, -1) for label in predicted.tolist()]) == truth
        return float(np.average(correct, weights=given_weights(sample_weight, len(truth))))


class DiagramRegressor(RegressorMixin, DiagramEstimator):
    """The predictions of a fitted regressor."""

    def _hold(self, diagram: Diagram, problem: Problem, X: Any) -> None:
        assert isinstance(problem, RegressionProblem)
        super()._hold(diagram, problem, X)
        impurity = least_loss(problem)
        self.feature_importances_ = importances(diagram, problem, problem.weights, impurity)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The coefficient of determination, R2."""
        require_aligned(X=X, y=y, sample_weight=sample_weight)
        return super().score(X, as_column(y), as_column(sample_weight))

    @property
    def values_(self) -> np.ndarray:
        """The values of the leaves, rising."""
        return np.array(self.diagram_.classes)
