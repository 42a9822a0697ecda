"""The order of each feature's values, and the samples that no split can tell apart."""

from __future__ import annotations

import math
import weakref
from functools import cached_property

import numpy as np

from oddmodels.core.node import Split, between
from oddmodels.native import ranks as native
from oddmodels.runtime.effort import Spend, unmetered

_BLOCK = 24_000  # values handled at a time: few enough to stay in cache, and to stop in time
_SORTING, _HASHING = 40, 3  # the effort of each, per value


class Ranks:
    """
    Each feature's samples in sorted order. A read-only matrix, such as a problem's, is sorted once.

    Threshold r of feature j sends the samples of rank r and above to the positive side. Thresholds
    0 and ``top[j] + 1`` test the feature but send all samples one way.

    Parameters
    ----------
    X
        A finite float64 matrix.
    spend
        Told the effort of each piece of sorting beforehand. It stops the work by raising, and the
        next `Ranks` of the same matrix goes on from there.

    Attributes
    ----------
    order
        By feature, the samples by rising value, in int32. Like all arrays here, it is shared.
    first
        By feature and position in `order`, the first position with the same value.
    """

    def __init__(self, X: np.ndarray, spend: Spend = unmetered) -> None:
        self._X, self._sorted = X, _Sorted.of(X)
        self._sorted.complete(X, spend)
        self.order, self.first = self._sorted.order, self._sorted.first

    @property
    def rank(self) -> np.ndarray:
        """By sample and feature, the number of smaller distinct values. `rank.T` is contiguous."""
        return self._sorted.dense.T

    @cached_property
    def top(self) -> list[int]:
        """Each feature's highest rank."""
        return np.count_nonzero(self.first[:, 1:] != self.first[:, :-1], axis=1).tolist()

    def dense(self, j: int) -> np.ndarray:
        """Column j of `rank`, without the work and memory of the others."""
        return self._sorted.column(j)

    def values(self, j: int) -> np.ndarray:
        """The distinct values of feature j, rising."""
        first = self.first[j]
        return self._X[self.order[j, first == np.arange(len(first))], j]

    def threshold(self, split: Split) -> int:
        """The rank threshold that divides the samples as an axis-parallel split does."""
        return int(np.searchsorted(self.values(split.features[0]), split.threshold))

    def split(self, j: int, r: int) -> Split:
        """Threshold r of feature j, midway between raw values."""
        values = self.values(j)
        if r <= 0:
            return Split.axis(j, values[0])
        if r >= len(values):
            return Split.axis(j, math.nextafter(values[-1], math.inf))
        return Split.axis(j, between(values[r - 1], values[r]))


class _Sorted:
    """What is known of a matrix. It does not refer to that, so that it can go when that does."""

    def __init__(self, rows: int, features: int) -> None:
        self.order, self.first = np.zeros((2, features, rows), dtype=np.int32)
        self.groups: tuple[np.ndarray, np.ndarray] | None = None
        self._done = 0

    @classmethod
    def of(cls, X: np.ndarray) -> _Sorted:
        if X.flags.writeable:
            return cls(*X.shape)
        if id(X) not in _known:
            _known.setdefault(id(X), cls(*X.shape))
            weakref.finalize(X, _known.pop, id(X), None)
        return _known[id(X)]

    def complete(self, X: np.ndarray, spend: Spend) -> None:
        # No lock, as `spend` may block: threads that sort the same features write the same values.
        rows, features = X.shape
        step = max(1, _BLOCK // rows)
        values = np.ascontiguousarray(X, float) if self._done < features else X
        while self._done < features:
            spend(_SORTING * rows * min(step, features))
            start = self._done
            end = min(start + step, features)
            native.sort_features(values, features, start, end, self.order, self.first)
            self._done = max(self._done, start + step)

    def column(self, j: int) -> np.ndarray:
        ranks = np.zeros(self.order.shape[1], dtype=np.int32)
        ranks[self.order[j, 1:]] = np.cumsum(self.first[j, 1:] != self.first[j, :-1])
        return ranks

    @cached_property
    def dense(self) -> np.ndarray:
        ranks = np.empty_like(self.order)
        for j in range(len(ranks)):
            ranks[j] = self.column(j)
        return ranks


_known: dict[int, _Sorted] = {}


def identical_rows(X: np.ndarray, spend: Spend = unmetered) -> tuple[np.ndarray, np.ndarray]:
    """
    The first sample of each set of identical samples, rising, and the set to which each sample
    belongs.

    A read-only matrix is gone through once.
    """
    known = _Sorted.of(X)
    first, group = known.groups = known.groups or _grouped(X, spend)
    return first.copy(), group.copy()


def _grouped(X: np.ndarray, spend: Spend) -> tuple[np.ndarray, np.ndarray]:
    groups, group = (
        native.RowGroups(np.ascontiguousarray(X, float), len(X)),
        np.empty(len(X), np.int64),
    )
    step = max(1, 4 * _BLOCK // max(X.shape[1], 1))
    for start in range(0, len(X), step):
        end = min(start + step, len(X))
        spend((end - start) * (_HASHING * X.shape[1] + _SORTING))
        groups.extend(end, group)
    is_first = np.ones(len(X), bool)
    is_first[1:] = group[1:] > np.maximum.accumulate(group[:-1])
    return is_first.nonzero()[0], group


def summed(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """The rows of `values`, added up within each group."""
    return np.column_stack([np.bincount(group, column) for column in values.T])
