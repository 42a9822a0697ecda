"""What every classifier can do once it holds a diagram."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_consistent_length

from oddmodels.core import Diagram, Problem
from oddmodels.core.diagram import route
from oddmodels.core.prediction import exit_taken, exits
from oddmodels.core.tables.containers import require_aligned
from oddmodels.core.tables.labels import label_array, observed_labels
from oddmodels.core.tables.weights import given_weights
from oddmodels.estimators.base import DiagramEstimator
from oddmodels.estimators.importances import gini, importances
from oddmodels.ledger.result import Result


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

    def _adopt(self, result: Result, problem: Problem, X: Any, weights: np.ndarray) -> None:
        """Become fitted. `X` is the table as given, and `weights` include the classes' own."""
        self._hold(result, X)
        diagram = self.diagram_
        self.classes_ = label_array(diagram.classes)
        self.feature_importances_ = importances(diagram, problem, weights, gini(problem, weights))
        self._probabilities = _class_shares(diagram, problem)

    def predict_proba(self, X: Any) -> np.ndarray:
        """
        The class shares of the training samples that left by the same exit.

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


def _class_shares(diagram: Diagram, problem: Problem) -> np.ndarray:
    """For each exit, the shares among its samples; if it has none, at its node or among all."""
    routing, everyone = route(diagram, problem.X), np.arange(len(problem.X))
    shares = []
    for (u, side), k in exits(diagram).items():
        choices = routing.rows.get((u, side), everyone), routing.rows_at(u), everyone
        samples = next(some for some in choices if problem.count(some))
        totals = np.bincount(
            problem.y[samples], problem.sample_weight[samples], len(diagram.classes)
        )
        totals[k] *= 1 + 1e-12  # so that of equally probable classes, argmax gives the predicted
        shares.append(totals / totals.sum())
    return np.array(shares)
