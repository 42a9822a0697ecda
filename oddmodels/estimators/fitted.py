"""What every estimator can do once it holds a diagram."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from formulations.core import Problem
from formulations.core.prediction import exit_taken, exits
from formulations.core.routing import route
from formulations.core.tables.labels import encode_labels, label_array
from formulations.errors import InputError
from oddmodels.estimators.importances import importances
from oddmodels.estimators.inputs import numeric_array
from oddmodels.result import Result


class DiagramClassifier(ClassifierMixin, BaseEstimator):
    """
    The predictions of a fitted diagram.

    A diagram has one leaf for each class, so the part of a tree's leaves is played by its exits:
    the arcs that end at a leaf. `apply` and `decision_path` number the nodes from 0 in the order
    of ``diagram_.nodes``, and then the exits in the order of `exits_`.

    Attributes
    ----------
    diagram_, result_
        The classifier, and the `Result` of the solve that found it.
    exits_
        The (node, side) pairs that end at a leaf; (-1, 0) alone for a constant classifier.
    feature_importances_
        Each column's share of the weighted Gini impurity that the splits remove. All are 0 for a
        constant classifier.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    def _forget(self) -> None:
        """Drop the last fit, so that a failed one cannot pass for a success."""
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)

    def _adopt(self, result: Result, problem: Problem, X: Any, weights: np.ndarray) -> None:
        """Become fitted. `X` is the table as given, and `weights` weigh the problem's rows."""
        diagram = result.require_diagram()
        schema = replace(diagram.schema, named=hasattr(X, "columns"))
        self.diagram_ = replace(diagram, schema=schema)
        self.result_ = replace(result, diagram=self.diagram_)
        self.classes_ = label_array(diagram.classes)
        self.n_features_in_ = len(schema.columns)
        if schema.named and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = np.array(schema.columns, dtype=object)

        self.feature_importances_ = importances(diagram, problem, weights)

        labels = exits(diagram)
        self.exits_ = list(labels)
        shares = np.zeros((len(labels), len(diagram.classes)))
        np.add.at(shares, (exit_taken(diagram, problem.X), problem.y), weights)
        for share, k in zip(shares, labels.values()):
            # A tie, a rule or a cost can choose a label that is not the strict majority.
            if share.argmax() != k or not share.any():
                share[k] = share.max() * (1 + 1e-9) or 1.0
        self._probabilities = shares / shares.sum(axis=1, keepdims=True)

    def _encoded(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "diagram_")
        schema = self.diagram_.schema
        if not hasattr(X, "columns"):
            if all(column.kind == "number" for column in schema.encoding):
                X = numeric_array(X, self)
            if getattr(X, "ndim", 0) == 2 and X.shape[1] != self.n_features_in_:
                raise InputError(
                    f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input."
                )
        return schema.transform(X)

    def predict(self, X: Any) -> np.ndarray:
        """The label of each row. The columns of a DataFrame are matched by name."""
        matrix = self._encoded(X)
        labels = self.classes_[list(exits(self.diagram_).values())]
        return labels.take(exit_taken(self.diagram_, matrix))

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

    def apply(self, X: Any) -> np.ndarray:
        """The number of the exit that each row takes, which is a column of `decision_path`."""
        matrix = self._encoded(X)
        return len(self.diagram_.nodes) + exit_taken(self.diagram_, matrix)

    def decision_path(self, X: Any) -> sparse.csr_matrix:
        """A 0/1 matrix that marks, for each row, the nodes that it visits and its exit."""
        matrix = self._encoded(X)
        routing = route(self.diagram_, matrix)
        visitors = [routing.rows_at(v) for v in self.diagram_.nodes]
        visitors += [routing.rows.get(arc, np.arange(len(matrix))) for arc in self.exits_]
        rows = np.concatenate(visitors)
        columns = np.repeat(np.arange(len(visitors)), [len(some) for some in visitors])
        marks = np.ones(len(rows), dtype=np.intp)
        return sparse.csr_matrix((marks, (rows, columns)), shape=(len(matrix), len(visitors)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags
