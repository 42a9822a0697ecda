"""The search under rules as an engine."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from formulations.core import Diagram, Problem
from formulations.runtime.effort import Spend
from oddmodels import exact
from oddmodels.exact.ruled.descent import descend
from oddmodels.exact.ruled.search import RuledSearch
from oddmodels.exact.ruled.workspace import Workspace
from oddmodels.ledger import Ledger
from warmstart import kernels


class _Better:
    """Wants what beats both the ledger's incumbent and its own, which the ledger may refuse."""

    def __init__(self, problem: Problem, ledger: Ledger) -> None:
        self._problem, self._ledger = problem, ledger
        self._tie = ledger.lattice.tolerance / 10_000
        self.margin = ledger.lattice.tolerance / 20
        self.by_size = np.full(len(problem.skeleton.nodes) + 1, math.inf)
        self._best = math.inf

    @property
    def limit(self) -> float:
        return min(self._best, self._ledger.objective) - self._tie

    def knows(self, predicted: np.ndarray, nodes: int) -> bool:
        return False

    def offer(self, diagram: Diagram) -> None:
        routing = self._problem.route(diagram)
        if self._problem.rule_rows.hold(routing, self._problem):
            objective, size = self._problem.value(routing), len(routing.diagram.nodes)
            self.by_size[size] = min(self.by_size[size], objective)
            self._best = min(self._best, objective)
            self._ledger.offer(routing.diagram)


def prove(problem: Problem, ledger: Ledger, spend: Spend) -> None:
    """Find the best diagram that meets the rules, or show that none does. Splits must be axis."""
    better = _Better(problem, ledger)

    def claim(source: str) -> None:
        offered = better.by_size - search.levels.node_costs
        ledger.claim_sizes(np.minimum(search.lower, offered), source)

    search = RuledSearch(problem, better, spend, claim)
    search.lower[:] = ledger.sizes
    if ledger.diagram is not None:
        search.pricing.remember(ledger.diagram)
    try:
        if not search.run():
            ledger.note("The problem is too large to enumerate, so its rules were only priced.")
    finally:
        _report_prices(search, problem, ledger)


def _report_prices(search: RuledSearch, problem: Problem, ledger: Ledger) -> None:
    rows = problem.rule_rows
    if "predicts" in rows.matrices and ledger.diagram is not None:
        demands, level = search.levels.demands(len(ledger.diagram.nodes))
        multipliers = search.pricing.multipliers(
            demands, level, search.levels.node_costs, ledger.diagram
        )
        for name, total in zip(rows.names, np.bincount(rows.rule, multipliers).tolist()):
            if total > 0:
                ledger.price(name, total)


def kernel_calls(problem: Problem) -> list[kernels.Call]:
    """The kernels of the search under rules, and of the plain search that it calls."""
    return [(descend, (Workspace(),)), *exact.kernel_calls(problem)]


def prepare(problem: Problem, announce: Callable[[str], None] = lambda message: None) -> None:
    """Compile the kernels, or load them from the cache."""
    kernels.prepare(kernel_calls(problem), announce)
