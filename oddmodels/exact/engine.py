"""The exact search as an engine, and as a tool for other searches."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from formulations.core import Diagram, Problem
from oddmodels.exact.layered import LayeredSearch
from oddmodels.exact.meter import QUANTUM, Meter
from oddmodels.exact.plan import build
from oddmodels.exact.shallow import Shallow
from oddmodels.exact.single import TreeSearch
from oddmodels.exact.table import merge_rows, tabulate


class _Spending(Meter):
    def __init__(self, spend: Callable[[int], None]) -> None:
        super().__init__(math.inf, None)
        self._spend, self._told = spend, 0

    def check(self) -> None:
        self._next_check, self._told, effort = (
            self.work + QUANTUM,
            self.work,
            self.work - self._told,
        )
        self._spend(effort)


class ExactSearch:
    """
    The least mismatch cost for each number of nodes, whatever the rules say.

    Parameters
    ----------
    problem
        Gives the rows and the skeleton.
    spend
        Called with the effort about every millisecond. It may raise.
    cost
        By row and class, in place of the problem's. It may be negative.
    features
        A mask of the features that splits may test.
    """

    def __init__(
        self,
        problem: Problem,
        spend: Callable[[int], None],
        cost: np.ndarray | None = None,
        features: np.ndarray | None = None,
    ) -> None:
        import copy

        self.problem, meter = problem, _Spending(spend)
        priced = copy.copy(problem)
        priced.cost = problem.cost if cost is None else cost
        if features is not None:
            priced.X = problem.X * np.asarray(features, bool)
        self._table = table = tabulate(priced, *merge_rows(priced, meter), meter)
        self._leaves = priced.cost.sum(axis=0)
        self._searcher = None
        if len(table.rows) and table.columns:
            kind = TreeSearch if problem.skeleton.is_tree else LayeredSearch
            self._searcher = kind(Shallow(table, meter))
        #: What every diagram pays.
        self.forced = table.forced
        self.tie = min(1e-10 * (self._leaves.min() - table.forced), 1e-8)

    def improvements(self, nodes: int, cutoff: float) -> Iterator[tuple[float, Diagram]]:
        """Ever cheaper diagrams of at most `nodes` nodes under `cutoff`, ending with the best."""
        table, searcher = self._table, self._searcher
        if self._leaves.min() < cutoff - self.tie:
            cutoff = float(self._leaves.min())
            yield cutoff, self.problem.constant(int(self._leaves.argmin()))
        if searcher is None or nodes == 0 or cutoff <= table.forced:
            return
        whole = math.ceil((cutoff - self.tie - table.forced) / table.unit)
        room, shallow = searcher.rooms[self.problem.skeleton.widths, nodes], searcher.shallow
        for cost, plan in searcher.improvements(shallow.everything, room, whole):
            diagram = build(plan, self.problem, table, shallow.best_stump)
            yield table.forced + table.unit * cost, diagram

    def least(self, nodes: int, cutoff: float = math.inf) -> tuple[float, Diagram | None]:
        """The least mismatch cost and its diagram if under `cutoff`, else a bound and None."""
        found: tuple[float, Diagram | None] = max(cutoff, self.forced), None
        for found in self.improvements(nodes, cutoff):  # noqa: B007
            pass
        return found


def prove(problem: Problem, ledger: Any, spend: Callable[[int], None]) -> None:
    """Settle the sizes from the smallest up."""
    search = ExactSearch(problem, spend)
    price = np.append(0.0, np.cumsum(problem.node_cost))
    lower, best = np.full(len(price), search.forced), math.inf
    for size in range(min(ledger.most_nodes, len(price) - 1) + 1):
        cutoff = min(ledger.objective, best) - price[size]
        if cutoff <= search.forced:
            break
        for cutoff, diagram in search.improvements(size, cutoff):  # noqa: B020
            best = min(best, cutoff + price[len(diagram.nodes)])
            ledger.offer(diagram)
        lower[: size + 1] = np.maximum(lower[: size + 1], cutoff)
        ledger.claim_sizes(lower, "exact search")
    ledger.claim_sizes(lower, "exact search")
