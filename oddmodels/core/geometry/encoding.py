"""Features scaled to a unit range, as the models with planes see them, or to a typical size."""

from __future__ import annotations

import numpy as np


def centred(X: np.ndarray) -> np.ndarray:
    """Each column scaled to [-1/2, 1/2]; a constant column becomes 0."""
    middle, spread = centre_and_spread(X)
    points = (X - middle) / spread
    # Where a range spans only a few floats, none of them is its middle.
    lopsided = (points.min(axis=0) + points.max(axis=0)) / 2
    return points - np.where(np.abs(lopsided) > 1e-12, lopsided, 0)


def centre_and_spread(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle and the width of each column's range; a width of 0 counts as 1."""
    low, high = X.min(axis=0), X.max(axis=0)
    return low / 2 + high / 2, np.where(high > low, high - low, 1.0)


def median_and_distance(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's median, and the lower median of the non-zero distances from it, or else 1."""
    median = np.median(X, axis=0)
    distances = np.sort(np.abs(X - median), axis=0)
    zeros = (distances == 0).sum(axis=0)
    middle = np.minimum((zeros + len(X) - 1) // 2, len(X) - 1)
    typical = distances[middle, np.arange(X.shape[1])]
    return median, np.where(typical > 0, typical, 1.0)
