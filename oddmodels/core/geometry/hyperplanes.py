"""Hyperplanes for a given division of samples, in the user's units."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
from scipy import sparse
from scipy.optimize import linprog, nnls

from oddmodels.core import NEGATIVE, POSITIVE, Split
from oddmodels.core.geometry.encoding import centre_and_spread, median_and_distance
from oddmodels.core.geometry.hulls import decide, hulls_meet
from oddmodels.core.geometry.residuals import straightened
from oddmodels.core.node import between

Rows = Sequence[int] | np.ndarray


def split_for(X: np.ndarray, negative: Rows, positive: Rows) -> Split:
    """The widest split that divides the samples so; if there is none, one that comes close."""
    if not len(negative) or not len(positive):
        return Split.constant(POSITIVE if len(positive) else NEGATIVE)
    return widest_split(X, negative, positive) or _least_hinge(X, negative, positive)


def widest_split(
    X: np.ndarray, negative: Rows, positive: Rows, features: Sequence[int] | None = None
) -> Split | None:
    """
    The hard-margin SVM of two non-empty sets of samples, or None if no plane separates them.

    The margin is Euclidean, on features scaled to a unit range over all of `X`, so it does not
    depend on units. Where the gap is too thin for that, it is measured on a finer scale. A plane is
    returned only if it routes the raw samples as asked.
    """
    columns = np.arange(X.shape[1]) if features is None else np.array(features)
    rows = np.concatenate([negative, positive]).astype(int)
    signs = np.where(np.arange(len(rows)) < len(negative), -1.0, 1.0)
    weights = np.zeros(X.shape[1])
    for normal in _normals(X[np.ix_(rows, columns)], signs, centre_and_spread(X[:, columns])[1]):
        weights[columns] = normal
        if split := dividing_split(X, weights, rows[signs < 0], rows[signs > 0]):
            return split
    return None


def _normals(points: np.ndarray, signs: np.ndarray, spread: np.ndarray) -> Iterator[np.ndarray]:
    """Ever more careful tries at a dividing direction. They end once the hulls are seen to meet."""
    centre, typical = median_and_distance(points)
    normal, support = _hard_margin((points - centre) / spread, signs)
    yield normal / spread
    if hulls_meet(points[support], signs[support]):
        return
    # An outlier or a nearly parallel column can squeeze the gap below what floats resolve.
    apart, matrix = straightened(points, centre, typical)
    normal, support = _hard_margin(apart, signs)
    yield normal @ matrix
    if hulls_meet(points[support], signs[support]):
        return
    if (exact := decide(points, signs, np.flatnonzero(support)).normal) is not None:
        yield exact


def _hard_margin(points: np.ndarray, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """
    The normal of the widest plane, and which samples support it.

    This is Lawson and Hanson's least-distance programme, solved by NNLS. It also penalises the
    offset, so the origin is moved into the gap, where the offset and its penalty vanish.
    """
    target = np.append(np.zeros(points.shape[1] + 1), 1.0)
    normal, support = np.zeros(points.shape[1]), np.zeros(len(points), dtype=bool)
    for _ in range(3):
        system = np.vstack([(points * signs[:, None]).T, 100 * signs, np.ones(len(points))])
        system /= np.linalg.norm(system, axis=0)
        try:
            dual = nnls(system, target, maxiter=20 * len(points) + 100)[0]
        except RuntimeError:
            break
        normal, support = system[:-2] @ dual, dual > 1e-9 * dual.max()
        score = points @ normal
        low, high = score[signs < 0].max(), score[signs > 0].min()
        if low >= high:
            break
        points = points - (low + high) / 2 * normal / (normal @ normal)
    return np.where(np.abs(normal) > 1e-10 * np.abs(normal).max(), normal, 0), support


def dividing_split(
    X: np.ndarray, weights: np.ndarray, negative: Rows, positive: Rows
) -> Split | None:
    """The split along `weights` with its threshold mid-gap, if there is a gap."""
    if not weights.any() or not np.isfinite(weights).all():
        return None
    direction = Split.oblique(weights / np.abs(weights).max(), 0)
    low = direction.score(X, np.asarray(negative)).max()
    high = direction.score(X, np.asarray(positive)).min()
    if not low < high:
        return None
    split = Split(direction.features, direction.weights, between(low, high))
    return None if _rests_on_rounding(split, X[np.concatenate([negative, positive])]) else split


def _rests_on_rounding(split: Split, X: np.ndarray) -> bool:
    """Whether some sample would take the other side if the weighted sum were exact."""
    values, score = X[:, split.features], split.score(X)
    blur = 2 * len(split.features) * np.spacing(np.abs(values) @ np.abs(split.weights))
    for i in np.flatnonzero(np.abs(score - split.threshold) <= blur):
        exact = sum(Fraction(w) * Fraction(x) for w, x in zip(split.weights, values[i].tolist()))
        if (exact >= split.threshold) != (score[i] >= split.threshold):
            return True
    return False


def _least_hinge(X: np.ndarray, negative: Rows, positive: Rows) -> Split:
    middle, spread = centre_and_spread(X)
    rows = np.concatenate([negative, positive]).astype(int)
    signs = np.where(np.arange(len(rows)) < len(negative), -1.0, 1.0)
    lifted = np.column_stack([(X[rows] - middle) / spread, -np.ones(len(rows))]) * signs[:, None]
    width = lifted.shape[1]
    lp = linprog(
        np.append(np.zeros(width), np.ones(len(rows))),
        sparse.hstack([-lifted, -sparse.eye(len(rows))]),
        -np.ones(len(rows)),
        bounds=[(None, None)] * width + [(0, None)] * len(rows),
    )
    if lp.x is None:
        return Split.constant(NEGATIVE)
    weights = lp.x[: width - 1] / spread
    # Samples in dispute end up exactly on the plane; the nudge puts them all on one side.
    return Split.oblique(weights, lp.x[width - 1] + weights @ middle + 1e-7)


def widest_unit_plane(
    points: np.ndarray, negative: Rows, positive: Rows, features: Sequence[int] | None = None
) -> tuple[np.ndarray, float, float]:
    """The a and b with ``sum(|a|) <= 1`` that leave the widest gap in ``a @ x - b``, and it."""
    weights = np.zeros(points.shape[1])
    columns = np.arange(len(weights)) if features is None else np.array(features)
    width = len(columns)
    signed = np.vstack([-points[np.asarray(negative)], points[np.asarray(positive)]])[:, columns]
    signs = np.where(np.arange(len(signed)) < len(negative), -1.0, 1.0)
    clearance = np.column_stack([-signed, signed, signs, np.ones(len(signed))])
    lp = linprog(
        np.append(np.zeros(2 * width + 1), -1.0),
        np.vstack([clearance, np.append(np.ones(2 * width), [0.0, 0.0])]),
        np.append(np.zeros(len(signed)), 1.0),
        bounds=[(0, None)] * (2 * width) + [(None, None)] * 2,
    )
    if lp.x is None:
        return weights, 0.0, 0.0
    weights[columns] = lp.x[:width] - lp.x[width : 2 * width]
    return weights, float(lp.x[-2]), 2 * float(lp.x[-1])
