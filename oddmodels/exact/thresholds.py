"""
Finding a node's best split without trying them all.

Both walks rest on one fact: taking rows away never raises the least cost of what lies below, and
lowers it by at most their weight, the sum of their largest costs. `below` gives that least cost
and its solution if it is under the cutoff, and otherwise a lower bound of at least the cutoff.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from oddmodels.exact.kernels import LOW, WEIGHT
from oddmodels.exact.shallow import Shallow, Splits

Answer = tuple[int, Any]

#: An interval that holds more than this share of a node's weight is halved without a try.
_WIDE = 0.3


class Walks:
    """
    The splits of one node. The walks yield (level, solution) for each split that beats `best`.

    Attributes
    ----------
    best
        The cost to beat, lowered as the walks go.
    """

    def __init__(self, shallow: Shallow, rows: int, splits: Splits, best: int) -> None:
        self.best = best
        self._shallow, self._rows, self._splits = shallow, rows, splits

    def _low(self, feature: int, s: int) -> int:
        return self._rows & self._shallow.low_side(feature, self._splits.levels.item(s))

    def beside_leaf(self, side: int, whole: int) -> Iterator[list[tuple[int, int]]]:
        """
        For each feature, the (split, leaf cost) pairs worth trying with a leaf on `side`.

        The largest leaf comes first. `whole` is a lower bound on the cost below the other side if
        it took all the rows.
        """
        first, _, sums, total = self._splits
        for begin, end in self._shallow.chunks:
            offset = first[begin]
            starts = np.array(first[begin : end + 1]) - offset
            leaf, taken = sums[offset : first[end], side], sums[offset : first[end], WEIGHT]
            rest = whole - taken if side == LOW else taken + (whole - total)
            worthy = leaf + np.maximum(rest, 0) < self.best
            # A split whose neighbour gives the leaf more rows at no more cost is no better.
            tied = np.zeros(len(leaf) + 1, bool)
            tied[1:-1] = leaf[1:] == leaf[:-1]
            tied[starts] = False
            splits = (worthy & ~(tied[1:] if side == LOW else tied[:-1])).nonzero()[0]
            self._shallow.meter.spend(15_000 + 4 * len(leaf) + 100 * len(splits))
            pairs = list(zip((splits + offset).tolist(), leaf[splits].tolist()))
            for a, b in pairwise(splits.searchsorted(starts).tolist()):
                yield pairs[a:b][::-1] if side == LOW else pairs[a:b]

    def one_sided(
        self,
        feature: int,
        side: int,
        splits: list[tuple[int, int]],
        below: Callable[[int, int], Answer],
    ) -> Iterator[tuple[int, Any]]:
        """Try splits from `beside_leaf`. The other side only grows, so each bounds the next."""
        known, cheapest = 0, splits[-1][1]
        for s, leaf in splits:
            if leaf + known >= self.best:
                continue
            low = self._low(feature, s)
            # Solving past this split's own cutoff is what rules out the following ones.
            known, solution = below(self._rows ^ low if side == LOW else low, self.best - cheapest)
            if leaf + known < self.best:
                self.best = leaf + known
                yield self._splits.levels.item(s), solution

    def two_sided(
        self, feature: int, below: Callable[[int, int, int, int], Answer]
    ) -> Iterator[tuple[int, Any]]:
        """
        Bisect a feature's splits, bounding an interval by leaving out the rows within it.

        `below` takes the two sides, the cutoff and the number of splits in the interval. For more
        than one it may answer with any lower bound.
        """
        first, _, sums, total = self._splits
        stack = [(first[feature], first[feature + 1] - 1, 0)]
        while stack:
            a, b, bound = stack.pop()
            if a > b or bound >= self.best:
                continue
            if a == b or sums.item(b, WEIGHT) - sums.item(a, WEIGHT) <= _WIDE * total:
                low, high = self._low(feature, a), self._rows ^ self._low(feature, b)
                bound, solution = below(low, high, self.best, b - a + 1)
                if bound >= self.best:
                    continue
                if a == b:
                    self.best = bound
                    yield self._splits.levels.item(a), solution
                    continue
            middle = (a + b) // 2
            stack += [(middle + 1, b, bound), (a, middle, bound)]
