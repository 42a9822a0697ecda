"""A bound on a diagram for each test that its root may choose."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.environ as pyo

from formulations.building.linear import dot
from formulations.building.stock import stock
from formulations.threshold.subtrees import Subtrees, require_small
from oddmodels.core import SIDES, Problem

#: One call stops solving after this many multiplications, of which a test counts for at least 1%.
_WORK_PER_ROUND = 4e9


@stock
@dataclass(frozen=True)
class RootBounds:
    """
    The two layers under a side of the root unfold into a tree of depth 2, whatever they merge.

    So the best such trees bound the objective, given the root's test. Until a test is solved, it
    borrows from those that are: a side's regret falls by at most that of the samples which it
    lacks::

        mismatch + node cost >= sum(bound[t] * (the root chooses t) for t in tests)

    The cut is void if a node below the third layer is used. The root is branched on first.
    """

    needs = ("topology.used", "splits.at_most", "splits.always", "flow.mismatch")
    provides = ("least", "solved")
    root_rounds = 50

    def check(self, problem: Problem) -> None:
        require_small(problem, problem.skeleton.depth - 1, "use odd-threshold")

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        tests, depth = len(Subtrees.of(model).choices), min(2, problem.skeleton.depth - 1)
        b.least = np.zeros((len(SIDES), 2**depth, tests))  # regret, by the most nodes on that side
        b.solved = np.zeros(tests, bool)

    def priorities(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Iterator[Any]:
        yield from ((entry, 1) for key, entry in model.splits.at_most.items() if key[0] == 0)
        yield model.splits.always[0], 1

    def strengthen(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Iterator[Any]:
        choices, used = Subtrees.of(model).choices, model.topology.used
        bound = _refined(b, model, problem, wanted=choices.values(0) > 1e-6)
        deeper = sum(used[v] for layer in problem.skeleton.layers[3:4] for v in layer)
        total = model.flow.mismatch + dot(problem.node_cost.tolist(), used.values())
        forced = float(problem.cost.min(axis=1).sum() + problem.node_cost[0])
        yield total - forced >= choices.weighted(0, bound) - float(bound.max()) * deeper


def _refined(
    b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, wanted: np.ndarray
) -> np.ndarray:
    """Each test's bound, after solving the `wanted` and then those that the LP would turn to."""
    subtrees, depth = Subtrees.of(model), min(2, problem.skeleton.depth - 1)
    bound, spent = _bounds(b.least, problem, subtrees.price), 0.0
    if b.solved[wanted].all():
        return bound
    positive = subtrees.choices.positive(problem.rows).astype(float)
    worst = subtrees.regret.max(axis=1)
    while spent < _WORK_PER_ROUND:
        waiting = np.flatnonzero(wanted & ~b.solved)
        if b.solved[test := waiting[0] if len(waiting) else bound.argmin()]:
            break
        before, b.solved[test] = subtrees.work, True
        for s in SIDES:
            rows = positive[:, test] == s
            regrets = np.array([[tree.regret] for tree in subtrees.by_size(rows, depth)])
            kept = (worst * rows) @ positive
            lacking = np.array([kept, worst @ rows - kept])
            np.maximum(b.least, regrets - lacking[:, None], out=b.least)
        spent += max(subtrees.work - before, _WORK_PER_ROUND / 100)
        bound = _bounds(b.least, problem, subtrees.price)
    return bound


def _bounds(least: np.ndarray, problem: Problem, price: float) -> np.ndarray:
    """By test, the least regret and node cost over the sizes of the two sides' trees."""
    totals, skeleton = [], problem.skeleton
    for sizes in itertools.product(range(least.shape[1]), repeat=2):
        second = sum(size > 0 for size in sizes)
        # In a diagram the two sides may share the third layer.
        third = sum(sizes) - second if skeleton.is_tree else max(*sizes, 1) - 1
        if all(n <= width for n, width in zip((second, third), skeleton.widths[1:])):
            totals.append(least[0, sizes[0]] + least[1, sizes[1]] + price * (second + third))
    return np.min(totals, axis=0)
