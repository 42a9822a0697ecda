"""A regression problem's data as the search wants it, and the form of the search's answers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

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
        self.ranks = Ranks(problem.X, spend)
        first, group = identical_rows(problem.X, spend)
        y, weight = problem.scaled(problem.target), np.bincount(group, problem.weights)
        mean = np.bincount(group, problem.weights * y) / np.where(weight > 0, weight, 1)
        self.forced = float(problem.weights @ (y - mean[group]) ** 2)
        kept = weight >= LIGHTEST
        self.weight, self.total, self.square = (weight[kept] * mean[kept] ** p for p in range(3))

        number = np.full(len(y), -1, dtype=np.int32)
        number[first[kept]] = np.arange(kept.sum())
        self.rank, self.order = np.empty((2, len(problem.features), kept.sum()), dtype=np.int32)
        for j, rows in enumerate(self.ranks.order):
            spend(20 * len(y))
            self.rank[j] = self.ranks.dense(j)[first[kept]]
            self.order[j] = number[rows][number[rows] >= 0]

    def leaf(self, members: np.ndarray) -> Tree:
        """One leaf for these points."""
        weight, total, square = (a[members].sum() for a in (self.weight, self.total, self.square))
        return Tree(max(float(square - total * total / weight), 0.0))

    def levels(self, members: np.ndarray, feature: int) -> np.ndarray:
        """The levels at which a feature divides these points in different ways, rising."""
        return np.flatnonzero(np.bincount(self.rank[feature][members]))[1:]
