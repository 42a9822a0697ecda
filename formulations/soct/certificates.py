"""Finding small sets of rows that no plane divides as asked, and confirming them."""

from __future__ import annotations

import numpy as np

from formulations.soct.subproblem import Separator

#: Hulls count as meeting if they come this close, relative to the spread of their own points.
RESOLUTION = 1e-8


def inseparable_subset(
    points: np.ndarray, signs: np.ndarray, cost: np.ndarray, separator: Separator
) -> np.ndarray | None:
    """
    The indices of at most p + 2 points whose two signs' hulls meet, or None if none are found.

    The LP's tolerance is a margin in disguise, so each answer is confirmed on its own scale. If
    that fails, the LP is solved again, zoomed in on the points that it confused.
    """
    if abs(signs.sum()) == len(signs):
        return None
    centre = np.median(points, axis=0)
    spread = _typical_distance(points - centre)
    for _ in range(4):
        shares = separator(_columns(points, signs, centre, spread)[0], cost)
        if shares is None:
            return None
        # A share below the LP's tolerance may be noise or may be needed, so try both readings.
        for floor in (1e-7, 1e-12):
            support = np.flatnonzero(shares > floor)
            if len(support) <= points.shape[1] + 2 and hulls_meet(points[support], signs[support]):
                return support
        near = points[shares > 1e-7]
        width = np.ptp(near, axis=0)
        centre, spread = np.median(near, axis=0), np.where(width > 0, width, spread)
    return None


def hulls_meet(points: np.ndarray, signs: np.ndarray) -> bool:
    """Whether a minimal set of points has a convex combination of each sign in common."""
    if abs(signs.sum()) == len(signs):
        return False
    centre = np.median(points, axis=0)
    columns, norms = _columns(points, signs, centre, _typical_distance(points - centre))
    shares = np.linalg.svd(columns.T)[2][-1]
    shares = np.maximum(shares * np.sign(shares.sum()), 0) / norms
    totals = np.array([shares[signs < 0].sum(), shares[signs > 0].sum()])
    if not totals.all():
        return False
    shares /= totals[(signs > 0).astype(int)]
    offsets = points - points[np.argmax(shares)]
    return bool(np.all(np.abs((shares * signs) @ offsets) <= RESOLUTION * shares @ np.abs(offsets)))


def _typical_distance(offsets: np.ndarray) -> np.ndarray:
    """Per column, the lower median of the non-zero distances, which an outlier cannot inflate."""
    distances = np.sort(np.abs(offsets), axis=0)
    zeros = (distances == 0).sum(axis=0)
    middle = np.minimum((zeros + len(offsets) - 1) // 2, len(offsets) - 1)
    typical = distances[middle, np.arange(offsets.shape[1])]
    return np.where(typical > 0, typical, 1.0)


def _columns(
    points: np.ndarray, signs: np.ndarray, centre: np.ndarray, spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The subproblem's columns, each scaled to a largest entry of 1, and those scales."""
    lifted = np.column_stack([(points - centre) / spread, np.ones(len(points))])
    norms = np.abs(lifted).max(axis=1)
    return lifted * (signs / norms)[:, None], norms
