"""The features as the models see them: as dense ranks, or scaled to a unit range."""

from __future__ import annotations

import math

import numpy as np

from formulations.core import Split
from formulations.core.node import between


class Ranks:
    """
    Each feature's dense rank, under which every threshold has the same generous gap.

    Threshold r of feature j sends the rows of rank r and above to the positive side. Thresholds 0
    and ``top[j] + 1`` test the feature but send all rows one way.
    """

    def __init__(self, X: np.ndarray) -> None:
        columns = [np.unique(column, return_inverse=True) for column in X.T]
        self.values = [values for values, _ in columns]
        self.rank = np.column_stack([rank for _, rank in columns])
        self.top = [len(values) - 1 for values in self.values]

    def threshold(self, split: Split) -> int:
        """The rank threshold that divides the rows as an axis-parallel split does."""
        return int(np.searchsorted(self.values[split.features[0]], split.threshold))

    def split(self, j: int, r: int) -> Split:
        """Threshold r of feature j, midway between raw values."""
        values = self.values[j]
        if r <= 0:
            return Split.axis(j, values[0])
        if r > self.top[j]:
            return Split.axis(j, math.nextafter(values[-1], math.inf))
        return Split.axis(j, between(values[r - 1], values[r]))


def centred(X: np.ndarray) -> np.ndarray:
    """Each column scaled to [-1/2, 1/2]; a constant column becomes 0."""
    middle, spread = centre_and_spread(X)
    return (X - middle) / spread


def centre_and_spread(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle and the width of each column's range; a width of 0 counts as 1."""
    low, high = X.min(axis=0), X.max(axis=0)
    return low / 2 + high / 2, np.where(high > low, high - low, 1.0)
