"""Each feature's rows in sorted order, computed once for a data matrix."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

_BLOCK = 12_000  # values sorted at a time: few enough to stay in cache, and to watch the clock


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
        order[block], values = _sorted(X[:, block].T.copy())
        rises = values[:, 1:] > values[:, :-1]
        np.maximum.accumulate(rises * positions, axis=1, out=first[block, 1:])
    ranking = _known[id(X)] = Ranking(order, first)
    weakref.finalize(X, _known.pop, id(X), None)
    return ranking


def _sorted(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order of each line of a matrix, and its values in that order."""
    if values.size < 4_000:
        return values.argsort(axis=1), np.sort(values, axis=1)
    # Sorting integers is several times as fast as `argsort`, so the index rides in the lowest bits.
    lines, length = values.shape
    bits, low = values.view(np.int64), 2 ** length.bit_length() - 1
    order = bits >> 63
    order &= 2**63 - 1
    order ^= bits
    order &= ~low
    order |= np.arange(length)
    order.sort(axis=1)
    order &= low
    ordered = values.take(order + np.arange(0, lines * length, length)[:, None])
    for line in np.flatnonzero((ordered[:, 1:] < ordered[:, :-1]).any(axis=1)):
        order[line] = values[line].argsort()  # some values differ in those bits alone
        ordered[line] = values[line, order[line]]
    return order, ordered
