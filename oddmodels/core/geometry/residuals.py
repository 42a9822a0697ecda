"""
What is left of a column that other columns nearly determine.

Two timestamps are such a pair. Their difference may decide the class, and yet be a billionth of
their spread, which no LP and no gradient step resolves. As a column of its own it is plain to see.
"""

from __future__ import annotations

import numpy as np

from oddmodels.runtime.effort import Spend, unmetered

#: A column is nearly determined if its residual is below this share of its spread.
_NEARLY = 1e-3
#: A residual must be this many times the rounding of the values, or it may be nothing else.
_ABOVE_ROUNDING = 4
#: The most samples and features that are looked at, and the most columns that explain another.
_SAMPLES, _FEATURES, _PARENTS = 1000, 500, 16
#: How often the most unusual tenth of the samples is set aside, as outliers hide a dependence.
_TRIMMINGS = 3


def residual_weights(
    X: np.ndarray, centre: np.ndarray, scale: np.ndarray, spend: Spend = unmetered
) -> dict[int, np.ndarray]:
    """
    For each nearly determined column, the weights that give its residual, at a typical size of 1.

    The weights apply to ``(X - centre) / scale``, and the last is an offset.
    """
    if not 1 < X.shape[1] <= _FEATURES:
        return {}
    X = X[:: -(-len(X) // _SAMPLES)]
    with np.errstate(all="ignore"):
        lifted = np.column_stack([np.ones(len(X)), (X - centre) / scale])
        rounding = np.column_stack([np.zeros(len(X)), np.spacing(np.abs(X)) / scale])
        size = np.abs(lifted).max(axis=1, keepdims=True)
        usable = np.isfinite(size[:, 0])
        lifted, rounding = (lifted / size)[usable], (rounding / size)[usable]
    rounding += 16 * np.spacing(np.abs(lifted))  # what the factorisation itself may add

    found: dict[int, np.ndarray] = {}
    for _ in range(1 + _TRIMMINGS):
        spend(lifted.size * lifted.shape[1] / 4)
        basis, triangle = np.linalg.qr(lifted)
        left = np.abs(triangle.diagonal())
        spread, noise = (np.linalg.norm(a, axis=0)[: len(left)] for a in (lifted, rounding))
        real = left > _ABOVE_ROUNDING * noise
        for j in np.flatnonzero(real & (left < _NEARLY * spread)).tolist():
            if j - 1 not in found:
                spend(10 * lifted.size)
                weights = _explained(lifted, j, np.flatnonzero(real[:j]), 3 * left[j])
                typical = float(np.sqrt(np.mean((lifted @ weights) ** 2)))
                blur = np.sqrt(np.mean((rounding @ np.abs(weights)) ** 2))
                if blur < typical < 3 * _NEARLY * spread[j] / np.sqrt(len(lifted)):
                    found[j - 1] = np.roll(weights, -1) / typical
        kept = len(lifted) - 1 - len(lifted) // 10
        if kept < 2 * lifted.shape[1]:
            break
        usual = np.sort(np.argsort((basis[:, real] ** 2).sum(axis=1), kind="stable")[:kept])
        lifted, rounding = lifted[usual], rounding[usual]
    return found


def straightened(X: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> tuple[np.ndarray, ...]:
    """
    The scaled points with residuals in place of the nearly determined columns, and a matrix.

    A plane with normal w among those points has the normal ``w @ matrix`` in `X`.
    """
    matrix, offset = np.eye(X.shape[1]), np.zeros(X.shape[1])
    for j, weights in residual_weights(X, centre, scale).items():
        matrix[j], offset[j] = weights[:-1], weights[-1]
    return ((X - centre) / scale) @ matrix.T + offset, matrix / scale


def _explained(lifted: np.ndarray, j: int, earlier: np.ndarray, enough: float) -> np.ndarray:
    """Column j less its regression on the constant and as few earlier columns as are enough."""
    rest, others, chosen = lifted[:, j], lifted[:, earlier], [0]
    while True:
        direction = others[:, chosen[-1]] / np.linalg.norm(others[:, chosen[-1]])
        rest = rest - direction * (direction @ rest)
        others = others - np.outer(direction, direction @ others)
        if np.linalg.norm(rest) <= enough or len(chosen) == min(len(earlier), 1 + _PARENTS):
            break
        slopes = rest @ others / np.maximum((others**2).sum(axis=0), 1e-300)
        remaining = np.linalg.norm(rest[:, None] - others * slopes, axis=0)
        remaining[chosen] = np.inf
        chosen.append(int(remaining.argmin()))
    parents, weights = earlier[chosen], np.zeros(lifted.shape[1])
    weights[parents] = -np.linalg.lstsq(lifted[:, parents], lifted[:, j], rcond=1e-15)[0]
    weights[j] = 1
    return weights
