"""A cost per sample and class by which to choose splits, whatever the objective."""

from __future__ import annotations

import functools

import numpy as np

from oddmodels.core import Problem

_RIGHT = 0.6  # the share of the predictions that are taken to be right, the rest being random


def steering_costs(problem: Problem) -> np.ndarray:
    """The problem's costs, or else the mean of its pieces' tangents at a middling classifier."""
    pieces, shape = problem.pieces, problem.cost.shape
    if pieces is None:
        return problem.cost
    point = np.full(shape, (1 - _RIGHT) / shape[1])
    point[np.arange(shape[0]), problem.y] += _RIGHT
    above, below = (
        f.constant + (f.matrices["predicts"] @ point.ravel() if "predicts" in f.matrices else 0)
        for f in (pieces.numerators, pieces.denominators)
    )
    below = np.maximum(below, pieces.denominators.least(problem))
    tangents = pieces.numerators.minus(pieces.denominators, above / below)
    mean = tangents.combined(1 / below[None] / len(pieces)).matrices
    cost = mean["predicts"].toarray().reshape(shape) if "predicts" in mean else np.zeros(shape)
    return cost + ((above / below).mean() - (cost * point).sum()) / shape[0]


def regrets(cost: np.ndarray) -> tuple[np.ndarray, float]:
    """Each cost less its sample's least, so that none is negative; and the sum of the least."""
    least = functools.reduce(np.minimum, cost.T)  # NumPy reduces a short last axis slowly
    return cost - least[:, None], float(least.sum())
