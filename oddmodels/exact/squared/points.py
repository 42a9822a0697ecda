"""A regression problem's data as the search wants it, and the form of the search's answers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from formulations.core import Split
from formulations.core.ranks import Ranks, identical_rows
from formulations.core.regression import RegressionProblem
from formulations.runtime.effort import Spend

#: Lighter points would drown in the rounding of sums. Leaving them out can only lower a bound.
LIGHTEST = 1e-9


class Tree(NamedTuple):
    """
    A leaf, or a split that sends the ranks of a feature from `level` up to its second child.

    `cost` is its loss on the points that it was made for, plus the price of its nodes.
    """

    cost: float
    feature: int = -1
    level: int = 0
    children: tuple[Tree, ...] = ()


#: A leaf below a split whose cost already counts it.
LEAF = Tree(0.0)


class Points:
    """
    Identical rows are merged into one point at their mean. A set of points is a boolean mask.

    Neighbouring two-valued columns that imply each other, as binarising leaves them, are added up
    to one feature again. Its levels are their splits, and can be ruled out by intervals.

    Attributes
    ----------
    forced
        The loss within the points, which every diagram pays.
    weight, total, square
        By point, the weight w, and w times the scaled mean and its square.
    rank
        By feature and point, the dense rank of the value among all rows.
    order
        By feature, the points by rising rank.
    """

    def __init__(self, problem: RegressionProblem, spend: Spend) -> None:
        self._ranks = Ranks(problem.X, spend)
        first, group = identical_rows(problem.X, spend)
        y, weight = problem.scaled(problem.target), np.bincount(group, problem.weights)
        mean = np.bincount(group, problem.weights * y) / np.where(weight > 0, weight, 1)
        self.forced = float(problem.weights @ (y - mean[group]) ** 2)
        kept = weight >= LIGHTEST
        self.weight, self.total, self.square = (weight[kept] * mean[kept] ** p for p in range(3))

        self._chains, ranks = _chained(self._ranks, first[kept], spend)
        self.rank, self.order = np.empty((2, len(ranks), kept.sum()), dtype=np.int32)
        for j, rank in enumerate(ranks):
            spend(60 * len(rank))
            self.rank[j], self.order[j] = rank, rank.argsort(kind="stable")

    def split(self, feature: int, level: int) -> Split:
        """The problem's split for a level of a feature here."""
        columns = self._chains[feature]
        if len(columns) == 1:
            return self._ranks.split(columns[0], level)
        return self._ranks.split(columns[level - 1], 1)

    def leaf(self, members: np.ndarray) -> Tree:
        """One leaf for these points."""
        weight, total, square = (a[members].sum() for a in (self.weight, self.total, self.square))
        return Tree(max(float(square - total * total / weight), 0.0))

    def levels(self, members: np.ndarray, feature: int) -> np.ndarray:
        """The levels at which a feature divides these points in different ways, rising."""
        return np.flatnonzero(np.bincount(self.rank[feature][members]))[1:]


def _chained(
    ranks: Ranks, rows: np.ndarray, spend: Spend
) -> tuple[list[list[int]], list[np.ndarray]]:
    """The columns of each feature, the most often set first, and its ranks on these rows."""
    chains: list[list[int]] = []
    summed: list[np.ndarray] = []
    for j, top in enumerate(ranks.top):
        spend(20 * ranks.order.shape[1])
        rank = ranks.dense(j)[rows]
        follows = top == 1 and j > 0 and ranks.top[j - 1] == 1
        if follows and (rank >= summed[-1].clip(max=1)).all():
            chains[-1].insert(0, j)
        elif follows and (rank <= (summed[-1] == len(chains[-1]))).all():
            chains[-1].append(j)
        else:
            chains.append([j])
            summed.append(np.zeros_like(rank))
        summed[-1] += rank
    return chains, summed
