"""How much each column contributes to a diagram."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oddmodels.core import Diagram, Problem
from oddmodels.core.diagram import route
from oddmodels.core.regression import RegressionProblem

#: From the positions of some samples to their impurity times their weight.
Impurity = Callable[[np.ndarray], float]


def gini(problem: Problem, weights: np.ndarray) -> Impurity:
    """The impurity of classes."""

    def impurity(samples: np.ndarray) -> float:
        totals = np.bincount(problem.y[samples], weights[samples])
        return totals.sum() - totals @ totals / totals.sum() if totals.any() else 0.0

    return impurity


def least_loss(problem: RegressionProblem) -> Impurity:
    """The impurity of values: the loss of their best constant."""

    def impurity(samples: np.ndarray) -> float:
        samples = samples[problem.weights[samples] > 0]
        y, weights = problem.scaled(problem.target[samples]), problem.weights[samples]
        return float(weights @ problem.loss(y - problem.loss.centre(y, weights))) if len(y) else 0.0

    return impurity


def importances(
    diagram: Diagram, problem: Problem, weights: np.ndarray, impurity: Impurity
) -> np.ndarray:
    """
    Each column's share of the impurity that the splits remove, as for a tree.

    An oblique split's part goes to its features in proportion to weight times spread.
    """
    routing, gains = route(diagram, problem.X), np.zeros(problem.X.shape[1])
    for u, node in diagram.nodes.items():
        rows, features = routing.rows_at(u), np.array(node.split.features)
        gain = impurity(rows) - impurity(routing.rows[u, 0]) - impurity(routing.rows[u, 1])
        if gain > 1e-12 * weights.sum():
            rows = rows[weights[rows] > 0]
            values = problem.X[np.ix_(rows, features)] * node.split.weights
            values /= np.abs(values).max()  # so that no square overflows
            mean = np.average(values, axis=0, weights=weights[rows])
            spread = np.sqrt(np.average((values - mean) ** 2, axis=0, weights=weights[rows]))
            gains[features] += gain * spread / spread.sum()
    widths = [len(column.features) for column in diagram.schema.encoding]
    shares = np.bincount(np.repeat(np.arange(len(widths)), widths), gains, len(widths))
    return shares / (shares.sum() or 1.0)
