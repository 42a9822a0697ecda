"""The search under rules as an engine."""

from __future__ import annotations

import math

import numpy as np

from oddmodels.core import Diagram, Problem
from oddmodels.exact.ruled.relaxation import Relaxation
from oddmodels.exact.ruled.scouting import scout
from oddmodels.exact.ruled.search import ENUMERATED, LAGRANGIAN, RuledSearch
from oddmodels.ledger import Ledger
from oddmodels.runtime.effort import Spend

#: The effort that the plain search may have before anything else is done.
_FIRST = 3e8
#: After this effort, and with more open sizes than these, a proof is unlikely. Then the plain
#: search under priced costs gets this share, as it keeps raising the bound.
_LONG, _FEW_SIZES, _BOUND_SHARE = 5e8, 3, 0.4


class _Better:
    """Wants what beats both the ledger's incumbent and its own, which the ledger may refuse."""

    def __init__(self, problem: Problem, ledger: Ledger) -> None:
        self._problem, self._ledger = problem, ledger
        self._tie = max(ledger.granularity.tolerance / 10_000, 1e-11 * np.abs(problem.cost).sum())
        self.margin = ledger.granularity.tolerance / 20
        self.by_size = np.full(len(problem.skeleton.nodes) + 1, math.inf)
        self._own = math.inf

    @property
    def limit(self) -> float:
        return min(self._own, self._ledger.objective) - min(self._tie, self._ledger.tolerance / 10)

    def knows(self, predicted: np.ndarray, nodes: int, value: float) -> bool:
        return False

    def offer(self, diagram: Diagram) -> None:
        routing = self._problem.route(diagram)
        if self._problem.rule_rows.hold(routing, self._problem):
            objective, size = self._problem.value(routing), len(routing.diagram.nodes)
            self.by_size[size] = min(self.by_size[size], objective)
            self._own = min(self._own, objective)
            self._ledger.offer(routing.diagram)


class _Proof:
    """
    The plain search has all the effort for as long as the rules have not come in its way.

    So rules that do not bind, or only ban features and cap nodes, cost next to nothing.
    """

    def __init__(self, problem: Problem, ledger: Ledger, spend: Spend) -> None:
        self._problem, self._ledger, self._spend = problem, ledger, spend
        self._better = _Better(problem, ledger)
        self._search = RuledSearch(problem, self._better, self._share, self._claim, ledger.threads)
        self._search.lower[:] = ledger.sizes
        self._plain: Relaxation | None = None
        self._priced: Relaxation | None = None
        self._has_begun, self._spent = False, 0.0
        self._lacks_prices = "predicts" in problem.rule_rows.matrices

    def run(self) -> None:
        """Search to the end, and report the prices of the rules however it ends."""
        search, ledger, pieces = self._search, self._ledger, self._problem.pieces
        if ledger.diagram is not None:
            search.lagrangian.remember(ledger.diagram)
        try:
            is_restart = bool(ledger.claims.keys() & {LAGRANGIAN, ENUMERATED})
            if not pieces and not is_restart and len(self._problem.classes) > 1:
                self._plain = self._relaxation()
                self._follow_plain(_FIRST)
            search.begin()
            if not pieces or pieces.is_linear:
                self._priced = self._relaxation()
            self._has_begun = True
            self._follow_plain(math.inf)
            if not search.finish():
                ledger.note("The problem is too large to enumerate, so its rules were only priced.")
        finally:
            for relaxation in filter(None, (self._plain, self._priced)):
                relaxation.turns.stop()
            self._report_prices()

    def _relaxation(self) -> Relaxation:
        search = self._search
        return Relaxation(search.levels, search.lagrangian.multipliers, self._ledger, self._offer)

    def _offer(self, diagram: Diagram) -> None:
        self._better.offer(diagram)
        self._search.lagrangian.remember(diagram)

    def _claim(self, source: str) -> None:
        offered = self._better.by_size - self._search.levels.node_costs
        self._ledger.claim_sizes(np.minimum(self._search.lower, offered), source)

    def _advance(self, relaxation: Relaxation) -> float:
        effort = relaxation.advance(self._spend)
        np.maximum(self._search.lower, self._ledger.sizes, out=self._search.lower)
        return effort

    def _follow_plain(self, effort: float) -> None:
        while self._plain and self._plain.is_promising and self._plain.turns.spent < effort:
            spent = self._advance(self._plain)
            self._beside(spent, bool(self._priced and not self._priced.is_plain))

    def _share(self, effort: float) -> None:
        self._spend(effort)
        if self._has_begun:
            self._follow_plain(math.inf)
            self._beside(effort, True)

    def _beside(self, effort: float, raises_bound: bool) -> None:
        """After some effort, do what is due for the case that there will be no proof."""
        search, best, priced = self._search, self._ledger.diagram, self._priced
        self._spent += effort
        if self._spent < _LONG or len(self._ledger.open_sizes()) <= _FEW_SIZES:
            return
        if self._lacks_prices and best is not None:
            self._lacks_prices = False
            scout(search.levels, search.lagrangian, best, self._offer, self._spend)
        if priced and raises_bound:
            due = (self._spent - _LONG) * _BOUND_SHARE / (1 - _BOUND_SHARE)
            while priced.turns.spent < due and not priced.turns.done:
                self._advance(priced)

    def _report_prices(self) -> None:
        rules, best = self._problem.rule_rows, self._ledger.diagram
        if "predicts" in rules.matrices and best is not None:
            totals = np.bincount(rules.rule, self._search.lagrangian.prices(best))
            for name, total in zip(rules.names, totals.tolist()):
                if total > 0:
                    self._ledger.price(name, total)


def prove(problem: Problem, ledger: Ledger, spend: Spend) -> None:
    """Find the best diagram that meets the rules, or show that none does. Splits must be axis."""
    _Proof(problem, ledger, spend).run()
