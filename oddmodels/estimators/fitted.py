"""What every classifier can do once it holds a diagram."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_consistent_length

from formulations.core import Problem
from formulations.core.prediction import exit_taken, exits
from formulations.core.tables.labels import encode_labels, label_array
from oddmodels.estimators.base import DiagramEstimator
from oddmodels.estimators.importances import importances
from oddmodels.result import Result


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
        """Become fitted. `X` is the table as given, and `weights` weigh the problem's rows."""
        self._hold(result, X)
        diagram = self.diagram_
        self.classes_ = label_array(diagram.classes)
        self.feature_importances_ = importances(diagram, problem, weights)

        labels = exits(diagram)
        shares = np.zeros((len(labels), len(diagram.classes)))
        np.add.at(shares, (exit_taken(diagram, problem.X), problem.y), weights)
        for share, k in zip(shares, labels.values()):
            # A tie, a rule or a cost can choose a label that is not the strict majority.
            if share.argmax() != k or not share.any():
                share[k] = share.max() * (1 + 1e-9) or 1.0
        self._probabilities = shares / shares.sum(axis=1, keepdims=True)

    def predict_proba(self, X: Any) -> np.ndarray:
        """
        The weighted class shares of the training rows that left by the same exit.

        Where the exit's label is not their majority, its share is raised to be just the largest,
        so that the most probable class is always the predicted one.
        """
        matrix = self._encoded(X)
        return self._probabilities[exit_taken(self.diagram_, matrix)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. Unlike scikit-learn's, it takes labels of any type."""
        predicted = self.predict(X)
        classes, truth = encode_labels(y)
        check_consistent_length(predicted, truth, sample_weight)
        place = {label: k for k, label in enumerate(classes)}
        correct = np.array([place.get(label, -1) for label in predicted.tolist()]) == truth
        return float(np.average(correct, weights=sample_weight))
