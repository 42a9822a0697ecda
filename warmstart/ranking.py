"""Each feature's rows in sorted order, computed once for a data matrix."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

_BLOCK = 60_000  # values sorted between two looks at the clock


@dataclass(frozen=True, eq=False)
class Ranking:
    """
    A split is a feature and a *cut*: the rows from that position on go to the positive side.

    Attributes
    ----------
    order
        For each feature, the rows by increasing value.
    first
        For each feature and position, the first position with the same value. These are the cuts.
    """

    order: np.ndarray
    first: np.ndarray


_known: dict[int, Ranking] = {}


def rank(X: np.ndarray, expired: Callable[[], object]) -> Ranking | None:
    """The ranking of a problem's read-only matrix, or None if time ran out."""
    if id(X) in _known:
        return _known[id(X)]
    rows, features = X.shape
    order, first = np.empty((2, features, rows), dtype=np.int32)
    positions = np.arange(1, rows, dtype=np.int32)
    first[:, 0] = 0
    step = max(1, _BLOCK // rows)
    for start in range(0, features, step):
        if start and expired():
            return None
        block = slice(start, start + step)
        values = X[:, block].T.copy()
        order[block] = values.argsort(axis=1)
        values.sort(axis=1)
        rises = values[:, 1:] > values[:, :-1]
        np.maximum.accumulate(rises * positions, axis=1, out=first[block, 1:])
    ranking = _known[id(X)] = Ranking(order, first)
    weakref.finalize(X, _known.pop, id(X), None)
    return ranking
