"""The best trees of depth at most 2 on a subset of the samples, for cuts to rest on."""

from __future__ import annotations

import itertools
import math
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pyomo.environ as pyo

from formulations.block import origin
from formulations.building.linear import dot
from formulations.threshold.choices import Choices
from oddmodels.core import SIDES, Leaf, Problem
from oddmodels.errors import FormulationError

#: The most multiplications for one tree. A solver cannot be stopped while it waits for one.
MOST_WORK = 2e10
_TIE = 1e-12
_AT_ONCE = 2**17  # pairs of tests, few enough to stay in cache


class Branch(NamedTuple):
    """A test, by its number in `Choices`, and what follows on each side."""

    test: int
    below: tuple[Branch | Leaf, Branch | Leaf]


class Subtree(NamedTuple):
    """A tree with its regret on the samples that it was made for."""

    regret: float
    top: Branch | Leaf


class Subtrees:
    """
    Solves, and remembers. A sample's *regret* is its cost less that of its cheapest class.

    Attributes
    ----------
    choices
        The model's tests.
    regret
        By sample and class.
    price
        The least cost of a node other than the root.
    work
        The multiplications so far.
    """

    def __init__(self, model: pyo.ConcreteModel, problem: Problem) -> None:
        self.choices = Choices(model, problem)
        self.regret = problem.cost - problem.cost.min(axis=1, keepdims=True)
        self.price = float(min(problem.node_cost[1:], default=0))
        self.work = 0
        self._known: dict[tuple[bytes, int], list[Subtree]] = {}

    @classmethod
    def of(cls, model: pyo.ConcreteModel) -> Subtrees:
        """The one that all of a model's blocks share."""
        if not hasattr(model.splits, "subtrees"):
            model.splits.subtrees = cls(model, origin(model).problem)
        return model.splits.subtrees

    def by_size(self, rows: np.ndarray, depth: int) -> list[Subtree]:
        """For a mask of samples and a depth of 0 to 2: entry n is the best of at most n nodes."""
        key = np.packbits(rows).tobytes(), depth
        if key not in self._known:
            found = self._solve(np.flatnonzero(rows & self.regret.any(axis=1)), depth)
            found += found[-1:] * (2**depth - len(found))
            self._known[key] = list(itertools.accumulate(found, _better))
        return self._known[key]

    def best(self, rows: np.ndarray, depth: int) -> tuple[float, Branch | Leaf]:
        """The least sum of regret and node cost, and the smallest tree that has it."""
        trees = self.by_size(rows, depth)
        totals = np.array([tree.regret + n * self.price for n, tree in enumerate(trees)])
        return float(totals.min()), trees[np.argmax(totals <= totals.min() + _TIE)].top

    def claimed(self, gets: Any, rows: np.ndarray) -> Any:
        """An expression for the regret of a mask of samples, given the flow's `gets`."""
        regret = self.regret[rows]
        saves = regret.max(axis=1, keepdims=True) - regret
        at, classes = saves.nonzero()
        claims = (gets[key] for key in zip(np.flatnonzero(rows)[at].tolist(), classes.tolist()))
        return float(regret.max(axis=1).sum()) - dot(saves[at, classes].tolist(), claims)

    def _solve(self, rows: np.ndarray, depth: int) -> list[Subtree]:
        regret = self.regret[rows]
        leaf = _leaf(regret)
        if not depth or not leaf.regret or not len(tests := self.choices.dividing(rows)):
            return [leaf]
        positive = self.choices.positive(rows, tests)
        taken = positive.astype(float)
        above = taken.T @ regret
        sides = np.array([regret.sum(axis=0) - above, above])
        leaves = sides.min(axis=2)
        self.work += taken.size * regret.shape[1]

        def tree(totals: np.ndarray, depths: tuple[int, int]) -> Subtree:
            t = int(totals.argmin())
            left, right = (
                reduce(_better, self._solve(rows[positive[:, t] == s], depths[s])).top
                for s in SIDES
            )
            return Subtree(float(totals[t]), Branch(int(tests[t]), (left, right)))

        found = [leaf, tree(leaves.sum(axis=0), (0, 0))]
        if depth == 2:
            self.work += taken.size * len(tests) * math.comb(regret.shape[1], 2)
            stumps = np.minimum(leaves, _stumps(taken, regret, sides))
            left, right = stumps[0] + leaves[1], leaves[0] + stumps[1]
            found.append(tree(left, (1, 0)) if left.min() <= right.min() else tree(right, (0, 1)))
            found.append(tree(stumps.sum(axis=0), (1, 1)))
        return found


def require_small(problem: Problem, depth: int, fix: str) -> None:
    """Raise `FormulationError` if one tree of this depth could take more than `MOST_WORK`."""
    rows, classes = problem.cost.shape
    tests = int(np.count_nonzero(np.diff(np.sort(problem.X, axis=0), axis=0)))
    work = tests**2 * math.comb(classes, 2) if depth > 1 else 200 * tests * classes
    if rows * work > MOST_WORK:
        raise FormulationError(
            f"{rows:,} samples, {tests:,} thresholds and {classes} classes are too many to solve "
            f"subtrees inside a solver. Use fewer, or {fix}."
        )


def _leaf(regret: np.ndarray) -> Subtree:
    totals = regret.sum(axis=0)
    return Subtree(float(totals.min()), Leaf(int(totals.argmin())))


def _better(small: Subtree, large: Subtree) -> Subtree:
    return large if large.regret < small.regret - _TIE else small


def _stumps(taken: np.ndarray, regret: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """
    By side and first test, the least regret of a second test with a leaf on each of its sides.

    With classes k and m for those leaves, it is the side's regret under m, plus the least sum of
    the differences between k and m over the samples that a second test sends to k.
    """
    count = taken.shape[1]
    least, step = np.full((2, count), np.inf), max(1, _AT_ONCE // count)
    for k, m in itertools.combinations(range(regret.shape[1]), 2):
        differences = taken * (regret[:, [k]] - regret[:, [m]])
        whole = differences.sum(axis=0)
        for start in range(0, count, step):
            some = slice(start, start + step)
            both = taken[:, some].T @ differences
            for s, sums in enumerate((whole - both, both)):
                one_way = sides[s, some, m] + sums.min(axis=1)
                other_way = sides[s, some, k] - sums.max(axis=1)
                least[s, some] = np.minimum(least[s, some], np.minimum(one_way, other_way))
    return least
