"""The recursion over the upper layers of a tree."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from formulations.runtime.effort import Spend
from formulations.runtime.memory import cache_allowance
from oddmodels.exact.squared.pairs import PairSums
from oddmodels.exact.squared.points import Points, Tree
from oddmodels.exact.squared.stumps import Stumps

#: Costs closer than this are equal.
TIE = 1e-11
_CACHE_BYTES = 100_000_000

#: From a mask of the points that pass a split, to the best trees of those that do not and that do.
Probe = Callable[[np.ndarray, tuple[int, int]], Sequence[Tree]]


class TreeSearch:
    """
    The least squared loss plus `price` for each node, by set of points, depth and number of nodes.

    More points never cost less. So all levels of a feature between two that have been tried cost
    at least the low side of the first plus the high side of the second. The intervals that this
    does not rule out are halved, the most promising first.
    """

    def __init__(self, points: Points, price: float, by_pairs: bool, spend: Spend) -> None:
        self._points, self._price, self._spend = points, price, spend
        self._pairs = PairSums(points, price, spend) if by_pairs else None
        self._known: dict[tuple[bytes, int, int], Tree] = {}
        self._cache_bytes = min(_CACHE_BYTES, cache_allowance())

    def improvements(
        self,
        members: np.ndarray,
        depth: int,
        nodes: int,
        cutoff: Callable[[], float],
        parent: np.ndarray | None = None,
    ) -> Iterator[Tree]:
        """Ever cheaper trees that have a root, ending with the best if that is under the cutoff."""
        depth = min(depth, nodes)
        nodes = min(nodes, 2**depth - 1)
        if depth > 2:
            yield from self._halving(members, depth, nodes, cutoff, self._below(members, depth))
        elif self._pairs:
            if (tree := self._pairs.best(members, nodes, parent)).cost < cutoff() - TIE:
                yield tree
        else:
            probe = Stumps(self._points, members, self._price, self._spend).best
            if depth == 2:
                yield from self._halving(members, depth, nodes, cutoff, probe)
            elif (tree := probe(members, (0, 1))[1]).children and tree.cost < cutoff() - TIE:
                yield tree

    def _best(self, members: np.ndarray, depth: int, nodes: int, parent: np.ndarray) -> Tree:
        self._spend(20_000 + 3 * len(members))
        key = np.packbits(members).tobytes(), depth, nodes
        if key not in self._known:
            best = self._points.leaf(members)
            if nodes and best.cost > self._price + TIE:
                cutoff = best.cost
                for tree in self.improvements(members, depth, nodes, lambda: cutoff, parent):
                    best = tree
            if len(self._known) * (len(key[0]) + 600) > self._cache_bytes:
                self._known.clear()
            self._known[key] = best
        return self._known[key]

    def _below(self, members: np.ndarray, depth: int) -> Probe:
        def probe(passes: np.ndarray, nodes: tuple[int, int]) -> list[Tree]:
            sides = members & ~passes, members & passes
            return [self._best(side, depth - 1, room, members) for side, room in zip(sides, nodes)]

        return probe

    def _halving(
        self, members: np.ndarray, depth: int, nodes: int, cutoff: Callable[[], float], probe: Probe
    ) -> Iterator[Tree]:
        points, price, best = self._points, self._price, math.inf
        full = 2 ** (depth - 1) - 1
        shares = range(max(0, nodes - 1 - full), min(full, nodes - 1) + 1)
        self._spend(len(points.rank) * (8_000 + 4 * len(members)))
        levels = [points.levels(members, j) for j in range(len(points.rank))]
        # An interval has its bound, a feature, the low side's nodes, its first and last place in
        # the feature's levels, and what the low and the high side cost at least.
        heap = [
            (0.0, j, share, 0, len(some) - 1, 0.0, 0.0)
            for j, some in enumerate(levels)
            for share in shares
            if len(some)
        ]
        while heap and heap[0][0] + price < min(best, cutoff()) - TIE:
            _, j, share, first, last, least_low, least_high = heapq.heappop(heap)
            middle = (first + last) // 2
            level = int(levels[j][middle])
            low, high = probe(points.rank[j] >= level, (share, nodes - 1 - share))
            if (cost := low.cost + high.cost + price) < min(best, cutoff()) - TIE:
                best = cost
                yield Tree(cost, j, level, (low, high))
            if first < middle:
                below = j, share, first, middle - 1, least_low, high.cost
                heapq.heappush(heap, (least_low + high.cost, *below))
            if middle < last:
                above = j, share, middle + 1, last, low.cost, least_high
                heapq.heappush(heap, (low.cost + least_high, *above))
