"""The last two layers at once, from sums over every pair of splits. For data with few splits."""

from __future__ import annotations

import numpy as np

from formulations.core import Problem
from formulations.core.ranks import Ranks
from formulations.runtime.effort import Spend
from oddmodels.exact.squared.points import LEAF, LIGHTEST, Points, Tree

_MOST_SPLITS, _MOST_PER_FEATURE, _CELLS = 1500, 12, 100_000


def has_few_splits(problem: Problem, spend: Spend) -> bool:
    """Whether two matrix products for each set of points cost less than sweeps would."""
    splits = sum(Ranks(problem.X, spend).top)
    return splits <= min(_MOST_SPLITS, _MOST_PER_FEATURE * len(problem.features))


class PairSums:
    """
    The weight and the total of the points that pass both of two splits give all four quarters.

    A leaf of weight w and total t saves ``t * t / w`` of the sum of squares.
    """

    def __init__(self, points: Points, price: float, spend: Spend) -> None:
        self._points, self._price, self._spend = points, price, spend
        distinct: dict[bytes, tuple[int, int]] = {}
        for j, rank in enumerate(points.rank):
            for level in points.levels(np.ones(len(rank), dtype=bool), j).tolist():
                spend(5_000 + len(rank))
                passes = rank >= level
                distinct.setdefault(np.packbits(passes ^ passes[0]).tobytes(), (j, level))
        self._splits = list(distinct.values()) or [(0, 0)]
        self._passes = np.column_stack([points.rank[j] >= level for j, level in self._splits])
        self._recent: dict[bytes, np.ndarray] = {}

    def best(self, members: np.ndarray, nodes: int, parent: np.ndarray | None) -> Tree:
        """The best tree of two layers that has a root, and at most `nodes` nodes, up to 3."""
        points, price = self._points, self._price
        if parent is not None and 2 * np.count_nonzero(members) > np.count_nonzero(parent):
            both = self._sums(parent) - self._sums(parent & ~members)
        else:
            both = self._sums(members)
        self._spend(60_000 + 12 * both.size)
        high = both.diagonal(axis1=1, axis2=2)
        low = np.array([[points.weight[members].sum()], [points.total[members].sum()]]) - high
        gains, seconds = [], []
        for side, passing in ((low, high[:, None] - both), (high, both)):
            saved = _saved(passing) + _saved(side[:, :, None] - passing)
            seconds.append(saved.argmax(axis=1))
            gains.append(saved.max(axis=1) - _saved(side) - price)
        gain = np.where(np.array(gains) > 1e-13, gains, 0.0)
        if nodes < 3:
            gain *= (np.arange(2)[:, None] == gain.argmax(axis=0)) & (nodes == 2)
        saved = _saved(low) + _saved(high) + gain.sum(axis=0)
        root = int(saved.argmax())
        children = tuple(
            Tree(0.0, *self._splits[int(second[root])], (LEAF, LEAF)) if gained else LEAF
            for gained, second in zip(gain[:, root], seconds)
        )
        cost = float(points.square[members].sum() - saved[root]) + price
        return Tree(cost, *self._splits[root], children)

    def _sums(self, members: np.ndarray) -> np.ndarray:
        """The weights and the totals by pair. The last few are kept, for parents and siblings."""
        key, width = np.packbits(members).tobytes(), len(self._splits)
        if (sums := self._recent.pop(key, None)) is None:
            sums, everyone = np.zeros((2, width, width)), np.flatnonzero(members)
            step = max(_CELLS // width, 256)
            for start in range(0, len(everyone), step):
                some = everyone[start : start + step]
                self._spend(len(some) * width * (5 + width / 10))
                passes = self._passes[some].astype(np.float64)
                sums[0] += (passes.T * self._points.weight[some]) @ passes
                sums[1] += (passes.T * self._points.total[some]) @ passes
        self._recent = dict(list(self._recent.items())[-2:]) | {key: sums}
        return sums


def _saved(sums: np.ndarray) -> np.ndarray:
    return sums[1] * sums[1] / np.maximum(sums[0], LIGHTEST / 2)
