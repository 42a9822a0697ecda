"""
Sparse planes under a ridge penalty: logistic ones between two classes, and linear ones for values.

A plane that is fitted to the count of training errors follows noise. These minimise a smooth loss
on standardised features. Then features go, the least useful first, while each saves less than its
price (Hassibi and Stork's optimal brain surgeon).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from formulations.rules.groups import counting_unit
from oddmodels.core import Problem, Split
from oddmodels.core.regression import RegressionProblem
from warmstart.scoring.tables import usable_features
from warmstart.steering import steering_costs

#: A plane is fitted on at most so many features: those that say most about the target alone.
_MOST_FEATURES = 100
#: Newton's method ends after so many steps, or with a step that gains less than this.
_MOST_STEPS, _LEAST_GAIN = 30, 1e-4
#: The ridge on the offset, which only keeps the equations solvable.
_OFFSET_RIDGE = 1e-6


@dataclass(frozen=True)
class Penalty:
    """
    Attributes
    ----------
    ridge
        The factor on half the sum of the squared weights.
    feature_price
        What a feature must take off the loss. A misclassified sample costs about 1.
    """

    ridge: float
    feature_price: float


class Planes:
    """Fits planes to the samples of a problem. Each comes as a `Split` in the user's units."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._rows = problem, np.flatnonzero(problem.sample_weight)
        self._counts = problem.sample_weight[self._rows] / counting_unit(problem)
        X, usable = problem.X[self._rows], usable_features(problem)
        self._features = usable[np.ptp(X[:, usable], axis=0) > 0]
        X = X[:, self._features]
        size = np.abs(X).max(axis=0)  # so that no square overflows
        centre = np.average(X / size, axis=0, weights=self._counts)
        spread = np.sqrt(np.average((X / size - centre) ** 2, axis=0, weights=self._counts))
        # By its own spread, a rare category would get a large weight too cheaply.
        spread[((X == 0) | (X == 1)).all(axis=0) | (spread == 0)] = 0.5
        self._values = (X / size - centre) / spread
        self._centre, self._spread = centre * size, spread * size
        self._cost = None if problem.loss else steering_costs(problem)[self._rows]

    def between(self, low: int, high: int, penalty: Penalty) -> Split:
        """The plane whose positive side is class `high`, from the samples of the two classes."""
        assert self._cost is not None
        saving = self._cost[:, low] - self._cost[:, high]
        members = np.isin(self._problem.y[self._rows], (low, high)) & (saving != 0)
        is_high, stakes = saving[members] > 0, np.abs(saving[members])
        if is_high.all() or not is_high.any():
            return Split.constant(int(is_high.any()))
        counts = stakes * self._counts[members].sum() / stakes.sum()
        columns, design = _screened(self._values[members], is_high, counts)
        weights, curvature = _logistic(design, is_high, counts, penalty.ridge)
        kept = _worth_their_price(weights, curvature, penalty.feature_price)
        weights = _logistic(design[:, kept], is_high, counts, penalty.ridge)[0]
        return self._split(columns[kept[:-1]], weights)

    def along_target(self, penalty: Penalty) -> Split:
        """The plane whose positive side is where ridge regression predicts more than the mean."""
        problem, counts = self._problem, self._counts
        assert isinstance(problem, RegressionProblem)
        target = problem.scaled(problem.target[self._rows])
        columns, design = _screened(self._values, target, counts)
        weights, curvature = _linear(design, target, counts, penalty.ridge)
        variance = np.average((design @ weights - target) ** 2, weights=counts)
        kept = _worth_their_price(weights, curvature, penalty.feature_price * variance + 1e-12)
        weights = _linear(design[:, kept], target, counts, penalty.ridge)[0]
        return self._split(columns[kept[:-1]], weights)

    def _split(self, columns: np.ndarray, weights: np.ndarray) -> Split:
        """Weights on some standardised features and an offset, with the largest weight made 1."""
        spread, offset = self._spread[columns], weights[-1]
        unit = spread.min(initial=np.inf)
        slopes = weights[:-1] * (unit / spread)
        if not slopes.any():
            return Split.constant(int(offset >= 0))
        largest = np.abs(slopes).max()
        full = np.zeros(len(self._problem.features))
        full[self._features[columns]] = slopes / largest
        threshold = slopes / largest @ self._centre[columns] - offset * (unit / largest)
        if not np.isfinite(threshold):
            return Split.constant(int(offset >= 0))
        return Split.oblique(full, threshold)


def _screened(
    values: np.ndarray, target: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The columns that a plane may use, and their values beside a column of ones."""
    columns = np.flatnonzero(np.ptp(values, axis=0) > 0)
    covariance = counts * (target - np.average(target, weights=counts)) @ values[:, columns]
    columns = np.sort(columns[np.argsort(-np.abs(covariance), kind="stable")[:_MOST_FEATURES]])
    return columns, np.column_stack([values[:, columns], np.ones(len(values))])


def _ridges(design: np.ndarray, ridge: float) -> np.ndarray:
    return np.append(np.full(design.shape[1] - 1, ridge), _OFFSET_RIDGE)


def _linear(
    design: np.ndarray, target: np.ndarray, counts: np.ndarray, ridge: float
) -> tuple[np.ndarray, np.ndarray]:
    """The weights of least squared error plus ridge, and the Hessian there."""
    curvature = (design.T * counts) @ design + np.diag(_ridges(design, ridge))
    return np.linalg.solve(curvature, design.T @ (counts * target)), curvature


def _logistic(
    design: np.ndarray, is_high: np.ndarray, counts: np.ndarray, ridge: float
) -> tuple[np.ndarray, np.ndarray]:
    """The weights of least log loss plus ridge, by Newton's method, and the Hessian there."""
    ridges, signs = _ridges(design, ridge), np.where(is_high, 1.0, -1.0)

    def loss(weights: np.ndarray) -> float:
        return counts @ np.logaddexp(0, -signs * (design @ weights)) + ridges @ weights**2 / 2

    weights = np.zeros(design.shape[1])
    present = loss(weights)
    for _ in range(_MOST_STEPS):
        chances = expit(design @ weights)
        gradient = design.T @ (counts * (chances - is_high)) + ridges * weights
        curvature = (design.T * (counts * chances * (1 - chances))) @ design + np.diag(ridges)
        step, before = np.linalg.solve(curvature, gradient), present
        while (present := loss(weights - step)) > before and gradient @ step > _LEAST_GAIN:
            step /= 2
        weights = weights - step
        if before - present < _LEAST_GAIN:
            break
    return weights, curvature


def _worth_their_price(weights: np.ndarray, curvature: np.ndarray, price: float) -> np.ndarray:
    """The mask of the weights that stay. The offset does, and so does one feature."""
    weights, inverse = weights.copy(), np.linalg.inv(curvature)
    kept = np.ones(len(weights), bool)
    while len(features := np.flatnonzero(kept[:-1])) > 1:
        # To second order, the loss rises by this if a weight goes and the others adapt.
        rises = weights[features] ** 2 / (2 * inverse.diagonal()[features])
        if rises.min() >= price:
            break
        j = features[rises.argmin()]
        column = inverse[:, j].copy()
        weights -= weights[j] / column[j] * column
        inverse -= np.outer(column, column / column[j])
        kept[j] = False
    return kept
