"""The exact search for the fewest nodes that keep a cost within a limit: one size after another."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from oddmodels.core import Diagram, Problem
from oddmodels.core.ranks import identical_rows, summed
from oddmodels.core.rule_rows import TOLERANCE
from oddmodels.core.sink import Sink
from oddmodels.exact import memory
from oddmodels.exact.engine import SOURCE
from oddmodels.exact.layers import MOST_LAYERED_NODES
from oddmodels.exact.search import ExactSearch
from oddmodels.exact.worker import QUANTUM, as_words
from oddmodels.native import exact as native
from oddmodels.runtime.effort import Spend

#: The search for trees without errors keeps ranks in 16 bits.
_MOST_ITEMS = 2**15 - 1


class CostLimit(NamedTuple):
    """A cost by sample and class, and the most that all predictions may cost together."""

    cost: np.ndarray
    most: float

    @classmethod
    def of(cls, problem: Problem) -> CostLimit:
        """That of a problem for which `counts_only_nodes` holds."""
        rows = problem.rule_rows
        cost = rows.matrices["predicts"].toarray().reshape(problem.cost.shape)
        return cls(cost, float(rows.upper[0]) + TOLERANCE)


def counts_only_nodes(problem: Problem) -> bool:
    """Whether only nodes cost anything, under just one constraint, which is on the predictions."""
    if len(problem.rule_rows) != 1 or problem.terms != {"predicts"} or problem.pieces:
        return False
    has_costs = problem.loss or problem.cost.any()
    return not has_costs and bool(problem.node_cost.all()) and problem.family.has_complete_chains


def prove(problem: Problem, sink: Sink, spend: Spend) -> None:
    """Rule out each size below the incumbent's, until one has a diagram."""
    cost, most = limit = CostLimit.of(problem)
    skeleton, search = problem.skeleton, ExactSearch(problem, spend, cost, threads=sink.threads)
    lower = np.zeros(len(skeleton.nodes) + 1)
    if search.leaf[0] <= most:
        sink.offer(problem.constant(search.leaf[1]))
        return
    if search.forced > most or not search.table.columns:
        sink.claim_sizes(lower + math.inf, SOURCE)
        return

    trees = _ErrorFreeTrees.if_possible(problem, limit, spend) if skeleton.is_tree else None
    largest = (
        len(skeleton.nodes) if skeleton.is_tree else min(len(skeleton.nodes), MOST_LAYERED_NODES)
    )
    for nodes in range(1, largest + 1):
        lower[:nodes] = math.inf
        sink.claim_sizes(lower, SOURCE)
        if sink.diagram is not None and len(sink.diagram.nodes) <= nodes:
            return
        found = trees.find(nodes) if trees else None
        if trees is None or (found and found.depth > skeleton.depth and not skeleton.is_unlimited):
            trees, found = None, _within(search, nodes, most)
        if found is not None:
            sink.offer(found)
            return
    lower[: largest + 1] = math.inf
    sink.claim_sizes(lower, SOURCE)


def _within(search: ExactSearch, nodes: int, most: float) -> Diagram | None:
    """Any diagram of at most so many nodes that costs at most this much."""
    found: list[Diagram] = []
    cutoff = most + 2 * search.tie
    search.search(nodes, lambda: cutoff, lambda _, diagram: found.append(diagram), enough=most)
    return found[-1] if found else None


class _ErrorFreeTrees:
    """Trees of any depth in which each sample gets its one cheapest class, which is far faster."""

    def __init__(self, search: ExactSearch, spend: Spend) -> None:
        self._search, self._spend, self._cache = search, spend, memory.Cache()
        self._native = native.ErrorFreeTrees(search.table, self._cache, QUANTUM)

    @classmethod
    def if_possible(
        cls, problem: Problem, limit: CostLimit, spend: Spend
    ) -> _ErrorFreeTrees | None:
        """None unless the limit leaves each set of identical samples one class, or else all."""
        group = identical_rows(problem.X, spend)[1]
        merged = summed(limit.cost, group)
        least = merged.min(axis=1, keepdims=True)
        is_barred = merged - least > limit.most - least.sum()
        if (merged > least + TOLERANCE)[~is_barred].any():
            return None
        if not np.isin(is_barred.sum(axis=1), (0, len(problem.classes) - 1)).all():
            return None
        search = ExactSearch(problem, spend, is_barred[group].astype(float))
        return cls(search, spend) if 0 < len(search.table.samples) <= _MOST_ITEMS else None

    def find(self, nodes: int) -> Diagram | None:
        """Such a tree with at most so many nodes."""
        items = np.ones(len(self._search.table.samples), bool)
        splits = self._native.find(as_words([items]), nodes, self._report)
        return self._search.tracer.from_splits(items, iter(splits)) if splits else None

    def _report(self, work: int) -> None:
        self._spend(work + self._cache.grow_if_full())
