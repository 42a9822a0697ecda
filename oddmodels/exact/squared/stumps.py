"""The best last split on both sides of a given one, in one pass over each sorted feature."""

from __future__ import annotations

import numpy as np

from formulations.runtime.effort import Spend
from oddmodels.exact.squared.points import LEAF, Points, Tree
from warmstart.kernels import Call, kernel


@kernel
def sweep(order, rank, weight, total, square, side, sums, found):  # type: ignore[no-untyped-def]
    """
    For each side, put into `found` its loss as a leaf and the gain, feature and level of its split.

    `order` lists the points by each feature, and `rank` has their ranks in the same places. A split
    that takes weight w and centred total t from a weight of W gains ``t * t * W / (w * (W - w))``.
    """
    for s in range(2):
        for c in range(4):
            found[s, c] = 0.0
            sums[s, c] = 0.0
    for i in order[0]:
        sums[side[i], 0] += weight[i]
        sums[side[i], 1] += total[i]
        found[side[i], 0] += square[i]
    for s in range(2):
        if sums[s, 0] > 0:
            found[s, 0] -= sums[s, 1] * sums[s, 1] / sums[s, 0]
            sums[s, 1] /= sums[s, 0]
    for j in range(order.shape[0]):
        for s in range(2):
            sums[s, 2], sums[s, 3], sums[s, 4] = 0.0, 0.0, np.inf
        for place in range(order.shape[1]):
            i, level = order[j, place], rank[j, place]
            s = side[i]
            whole, w, t = sums[s, 0], sums[s, 2], sums[s, 3]
            if t * t * whole > found[s, 1] * w * (whole - w) and level > sums[s, 4]:
                found[s, 1], found[s, 2], found[s, 3] = t * t * whole / (w * (whole - w)), j, level
            sums[s, 2] = w + weight[i]
            sums[s, 3] = t + total[i] - weight[i] * sums[s, 1]
            sums[s, 4] = level


def sweep_call() -> Call:
    """The kernel with example arguments."""
    lists, numbers, table = np.zeros((1, 1), np.int32), np.zeros(1), np.zeros((2, 5))
    return sweep, (lists, lists, numbers, numbers, numbers, np.zeros(1, np.uint8), table, table)


class Stumps:
    """A set of points, sorted by every feature, whose nodes cost `price` each."""

    def __init__(self, points: Points, members: np.ndarray, price: float, spend: Spend) -> None:
        spend(20_000 + 8 * points.order.size)
        order = points.order[members[points.order]].reshape(len(points.order), -1)
        rank = np.take_along_axis(points.rank, order, axis=1)
        self._data = order, rank, points.weight, points.total, points.square
        self._sums, self._found = np.zeros((2, 2, 5))
        self._price, self._spend = price, spend

    def best(self, side: np.ndarray, nodes: tuple[int, int]) -> list[Tree]:
        """The best tree for each side of a mask, with at most the given number of nodes, 0 or 1."""
        self._spend(8_000 + 4 * self._data[0].size)
        sweep(*self._data, side.view(np.uint8), self._sums, self._found)
        return [
            Tree(loss - gain + self._price, int(feature), int(level), (LEAF, LEAF))
            if room and gain > self._price + 1e-14
            else Tree(loss)
            for room, (loss, gain, feature, level, _) in zip(nodes, self._found.tolist())
        ]
