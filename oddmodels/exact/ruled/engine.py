"""The search under rules as an engine."""

from __future__ import annotations

import math

import numpy as np

from oddmodels.core import Diagram, Problem
from oddmodels.exact.ruled.lagrangian_heuristic import offer_relaxed_diagrams
from oddmodels.exact.ruled.relaxation import Relaxation
from oddmodels.exact.ruled.search import ENUMERATED, LAGRANGIAN, RuledSearch
from oddmodels.exact.ruled.stages import SLICES
from oddmodels.ledger import Ledger
from oddmodels.runtime.effort import Spend
from oddmodels.runtime.scheduler import FunctionTask, Scheduler

#: The work that the plain search may have before anything else is done.
_FIRST = 3e8
#: After this work, and with more open sizes than these, a proof is unlikely.
_LONG, _FEW_SIZES = 5e8, 3
#: The share that the plain search on Lagrangian costs then gets, as it keeps raising the bound.
_BOUND_SHARE = 0.4


def prove(problem: Problem, ledger: Ledger, spend: Spend) -> None:
    """
    Find the best diagram that meets the rules, or show that none does. Splits must be axis.

    The plain search has all the work for as long as the rules have not come in its way. So rules
    that do not bind, or only ban features and cap nodes, cost next to nothing.
    """
    proof = _Proof(problem, ledger)
    try:
        tasks = [task for task in (proof.plain, _Opening(proof)) if task]
        Scheduler(tasks, spend, slices=SLICES).run()
    finally:
        proof.report_prices()


class _ImprovingPool:
    """Takes what beats both the ledger's incumbent and its own, which the ledger may refuse."""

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
        routing = self._problem.adjusted(self._problem.route(diagram))
        if self._problem.rule_rows.hold(routing, self._problem):
            objective, size = self._problem.value(routing), len(routing.diagram.nodes)
            self.by_size[size] = min(self.by_size[size], objective)
            self._own = min(self._own, objective)
            self._ledger.offer(routing.diagram)


class _Proof:
    """
    What the tasks of one proof share.

    Attributes
    ----------
    plain
        The search that ignores the rules, if it could be enough.
    """

    def __init__(self, problem: Problem, ledger: Ledger) -> None:
        self.problem, self.ledger = problem, ledger
        self._pool = _ImprovingPool(problem, ledger)
        self.search = RuledSearch(problem, self._pool, self._claim, ledger.threads)
        if ledger.diagram is not None:
            self.search.lagrangian.remember(ledger.diagram)
        self.plain: _Plain | None = None
        is_restart = bool(ledger.claims.keys() & {LAGRANGIAN, ENUMERATED})
        if not problem.pieces and not is_restart and len(problem.classes) > 1:
            self.plain = _Plain(self)

    @property
    def plain_is_promising(self) -> bool:
        return self.plain is not None and self.plain.is_promising

    def is_unlikely(self, work: float) -> bool:
        """Whether there will hardly be a proof, given the work so far."""
        return work >= _LONG and len(self.ledger.open_sizes()) > _FEW_SIZES

    def offer(self, diagram: Diagram) -> None:
        """Take a diagram of a relaxation. It steers the multipliers even if it breaks the rules."""
        self._pool.offer(diagram)
        self.search.lagrangian.remember(diagram)

    def adopt_bounds(self) -> None:
        """Tell the search under rules what others have proven."""
        np.maximum(self.search.lower, self.ledger.sizes, out=self.search.lower)

    def _claim(self, source: str) -> None:
        offered = self._pool.by_size - self.search.levels.node_costs
        self.ledger.claim_sizes(np.minimum(self.search.lower, offered), source)

    def report_prices(self) -> None:
        """Tell the ledger the multipliers of the rules that bind."""
        rules, best = self.problem.rule_rows, self.ledger.diagram
        if "predicts" in rules.matrices and best is not None:
            totals = np.bincount(rules.rule, self.search.lagrangian.prices(best))
            for name, total in zip(rules.names, totals.tolist()):
                if total > 0:
                    self.ledger.price(name, total)


class _Plain(Relaxation):
    """The plain search on the problem's own costs."""

    def __init__(self, proof: _Proof) -> None:
        search = proof.search
        super().__init__(search.levels, search.lagrangian.multipliers, proof.ledger, proof.offer)

    def weight(self) -> float:
        return 1 - _BOUND_SHARE

    def is_ready(self, total: float) -> bool:
        return self.is_promising


class _Opening(FunctionTask):
    """Takes the bounds that need no search, and adds the tasks that start from its multipliers."""

    def __init__(self, proof: _Proof) -> None:
        super().__init__(proof.search.begin)
        self._proof = proof

    def is_ready(self, total: float) -> bool:
        return total >= _FIRST or not self._proof.plain_is_promising

    def advance(self, work: float, scheduler: Scheduler) -> None:
        proof, problem = self._proof, self._proof.problem
        proof.adopt_bounds()
        super().advance(math.inf, scheduler)
        scheduler.tasks.append(_UnderRules(proof))
        if "predicts" in problem.rule_rows.matrices:
            scheduler.tasks.append(_Heuristic(proof))
        if not problem.pieces or problem.pieces.is_linear:
            scheduler.tasks.append(_BoundRaising(proof))


class _UnderRules(FunctionTask):
    """The search under rules. It waits while the plain search is promising."""

    def __init__(self, proof: _Proof) -> None:
        super().__init__(self._finish, "search under rules")
        self._proof = proof

    def weight(self) -> float:
        return 1 - _BOUND_SHARE

    def is_ready(self, total: float) -> bool:
        return not self._proof.plain_is_promising

    def advance(self, work: float, scheduler: Scheduler) -> None:
        self._proof.adopt_bounds()
        super().advance(work, scheduler)

    def _finish(self, spend: Spend) -> None:
        if not self._proof.search.finish(spend):
            note = "The problem is too large to enumerate, so the bound is only a Lagrangian one."
            self._proof.ledger.note(note)


class _BoundRaising(Relaxation):
    """The plain search on Lagrangian costs, for the case that there will be no proof."""

    def __init__(self, proof: _Proof) -> None:
        search, self._proof = proof.search, proof
        super().__init__(search.levels, search.lagrangian.multipliers, proof.ledger, proof.offer)

    def weight(self) -> float:
        return _BOUND_SHARE

    def is_ready(self, total: float) -> bool:
        repeats_plain = self.is_plain and self._proof.plain_is_promising
        return not repeats_plain and self._proof.is_unlikely(total)


class _Heuristic(FunctionTask):
    """The Lagrangian heuristic, for the same case. It is short, and runs in one piece."""

    def __init__(self, proof: _Proof) -> None:
        super().__init__(self._search)
        self._proof = proof

    def is_essential(self) -> bool:
        return False

    def is_ready(self, total: float) -> bool:
        return self._proof.ledger.diagram is not None and self._proof.is_unlikely(total)

    def advance(self, work: float, scheduler: Scheduler) -> None:
        super().advance(math.inf, scheduler)

    def _search(self, spend: Spend) -> None:
        proof, search = self._proof, self._proof.search
        if (best := proof.ledger.diagram) is not None:
            offer_relaxed_diagrams(search.levels, search.lagrangian, best, proof.offer, spend)
