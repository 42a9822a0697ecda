"""The best few values for weighted numbers: k-means and k-medians on a line, solved exactly."""

from __future__ import annotations

import numpy as np

from oddmodels.core.losses import SQUARED, LossFunction
from oddmodels.runtime.effort import Spend, unmetered


class Clusters:
    """
    The best clusters are runs of the sorted numbers, so each further one is a step of a recursion.

    The best start of the last run never falls as its end rises. Halving on that gives a step in
    O(n log n), with all ends at one depth of the halving done together.
    """

    def __init__(self, values: np.ndarray, weights: np.ndarray, loss: LossFunction) -> None:
        self._values, group = np.unique(values[weights > 0], return_inverse=True)
        self._weights, self._loss = np.bincount(group, weights[weights > 0]), loss
        self._sums = [np.append(0, np.cumsum(self._weights * self._values**p)) for p in range(3)]
        ends = np.arange(1, len(self._values) + 1)
        self._least = np.append(0, self._run(0 * ends, ends))
        self._starts: list[np.ndarray] = []

    @property
    def loss(self) -> float:
        """The least loss with the clusters so far, of which there is one at first."""
        return float(self._least[-1])

    def add(self, spend: Spend = unmetered) -> None:
        """Allow one more cluster."""
        size = len(self._values)
        least, starts = np.zeros(size + 1), np.zeros(size + 1, dtype=np.int32)
        low, high, first, last = np.array([[1], [size], [0], [size - 1]])
        while len(low):
            spend(50_000 + 60 * size)
            end = (low + high) // 2
            counts = np.minimum(last, end - 1) - first + 1
            offsets = counts.cumsum() - counts
            start = np.arange(counts.sum()) + np.repeat(first - offsets, counts)
            totals = self._least[start] + self._run(start, np.repeat(end, counts))
            least[end] = np.minimum.reduceat(totals, offsets)
            tied = np.where(totals == np.repeat(least[end], counts), start, size)
            starts[end] = best = np.minimum.reduceat(tied, offsets)
            halves = np.hstack([[low, end - 1, first, best], [end + 1, high, best, last]])
            low, high, first, last = halves[:, halves[0] <= halves[1]]
        self._least = least
        self._starts.append(starts)

    def centres(self, count: int) -> np.ndarray:
        """The best values, rising: `count` of them, unless fewer leave no loss."""
        while len(self._starts) + 1 < min(count, len(self._values)):
            self.add()
        cuts = [len(self._values)]
        for starts in reversed(self._starts[: count - 1]):
            cuts.append(int(starts[cuts[-1]]))
        cuts = sorted({0, *cuts})
        runs = map(slice, cuts, cuts[1:])
        return np.array([self._loss.centre(self._values[r], self._weights[r]) for r in runs])

    def _run(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The loss of the numbers from each start up to each end, about their own centre."""
        weight, total, square = self._sums
        if self._loss == SQUARED:
            mass = np.maximum(weight[end] - weight[start], 1e-300)
            mean = np.clip(
                (total[end] - total[start]) / mass, self._values[start], self._values[end - 1]
            )
            loss = square[end] - square[start] - mean * (total[end] - total[start])
        else:
            at = np.clip(weight.searchsorted((weight[start] + weight[end]) / 2) - 1, start, end - 1)
            surplus = weight[end] - 2 * weight[at] + weight[start]
            loss = total[end] - 2 * total[at] + total[start] - self._values[at] * surplus
        return np.maximum(loss, 0)
