"""The steps of a solve whose leaves are given: classes, decisions or a grid of values."""

from __future__ import annotations

import contextlib

from formulations.core import Problem
from formulations.runtime.effort import Spend, Stopped, until
from oddmodels.ledger import Ledger
from oddmodels.presolve.presolve import Presolve
from oddmodels.solving.plan import Engines, Plan
from oddmodels.solving.polish import polish
from oddmodels.solving.schedule import PlanStep, following
from oddmodels.solving.search_step import search_once, search_work
from warmstart.driver import Driver
from warmstart.greedy import greedy
from warmstart.search import LocalSearch

#: The most that a search which runs once, before a solver, takes of the time limit.
_SEARCH_SHARE = 0.3
#: The weight of each step when it has long left the gap as it was, and when it has just moved it.
#: A proof shows little until it ends, so its weight hardly falls.
_SEARCH, _PROOF = (0.15, 1.0), (0.9, 1.0)
_SOLVER, _SOLVER_BESIDE_PROOF = 1.0, 0.3
#: The effort that the exact search has to itself: in general, and on trees of depth 4 at most.
_PROOF_FIRST = (2e8, 1e9)
#: Beyond this many values a proof takes long even to begin, and the search works on samples.
_LARGE, _SEARCH_ON_LARGE_DATA = 2_000_000, (1.5, 4.0)


class ClassPlan(Plan):
    """A greedy diagram and counting come first. Then the search, proof and solver take turns."""

    def begin(self) -> None:
        ledger, options = self.ledger, self.options
        self.presolve = Presolve(ledger) if self.proves else None
        self._without_kernels()
        if not self.over():
            problem = self.gate.foreseen() if self.gate else ledger.problem
            proves = self.presolve is not None and self.plugin is not None
            self.loading.begin(problem, proves, self.heuristic, self._search_takes_turns)
        if self.heuristic and not self._search_takes_turns and not self.over():
            whole = self.plugin is None or options.iterations
            share = options.search_share or (1.0 if whole else _SEARCH_SHARE)
            search_once(self.heuristic, ledger, options, share, self.show)
        if self.heuristic:
            self.note_start()

    def engines(self) -> Engines:
        ledger, options = self.ledger, self.options
        if self.plugin is None:
            return Engines()
        search = proof = None
        if self._search_takes_turns and isinstance(self.heuristic, Driver):
            search = PlanStep(
                "search",
                search_work(self.heuristic, ledger, options, self.loading),
                *(_SEARCH_ON_LARGE_DATA if ledger.problem.X.size > _LARGE else _SEARCH),
                self._search_is_due,
                self._search_matters,
            )
        if self.presolve:
            proof = PlanStep("presolve", following(ledger, self._prove), *_PROOF)
        second = self.presolve and ledger.problem.splits == "axis"
        weight = _SOLVER_BESIDE_PROOF if second else _SOLVER
        return Engines(proof=proof, search=search, solver_weight=weight)

    def _prove(self, problem: Problem, ledger: Ledger, spend: Spend) -> None:
        assert self.presolve is not None
        self.presolve.prove(problem, ledger, spend)
        if self.gate:
            self.gate.require_root()

    def finish(self) -> None:
        if not self._is_bare:
            self.ledger.enter("verify")
            blocks = self.modelling.formulation.blocks.values() if self.modelling else ()
            polish(self.ledger, any(getattr(block, "full_margin", False) for block in blocks))

    @property
    def _is_bare(self) -> bool:
        """With neither solver nor presolve, the user gets exactly what the heuristic returns."""
        return self.plugin is None and not self.options.presolve

    def _without_kernels(self) -> None:
        """What needs no compiled code: bare leaves, the first diagram, and counting."""
        ledger, options, problem = self.ledger, self.options, self.ledger.problem
        ledger.enter("search")
        for k in () if self._is_bare else problem.cost.sum(axis=0).argsort(kind="stable").tolist():
            if ledger.offer(problem.constant(k)) and not problem.pieces:
                break
        too_late = self.heuristic and ledger.deadline.expired() and not self._is_bare
        if isinstance(self.heuristic, LocalSearch) or too_late:
            deadline = ledger.deadline.with_grace()
            ledger.offer(greedy(ledger.problem, deadline))
            if deadline.expired() == "time_limit":
                ledger.note("Time ran out during the first, greedy diagram. Allow more.")
        elif self.heuristic is None and options.start is not None:
            self.take_start()
        self.show()
        if self.presolve:
            ledger.enter("presolve")
            with contextlib.suppress(Stopped):
                self.presolve.count(until(ledger.deadline))

    @property
    def _search_takes_turns(self) -> bool:
        options = self.options
        alone = options.iterations or options.search_share or not options.presolve
        return isinstance(self.heuristic, Driver) and self.plugin is not None and not alone

    def _search_is_due(self, effort: float) -> bool:
        """Without rules the exact search finds its own diagrams, and often its proof, at once."""
        ledger, problem = self.ledger, self.ledger.problem
        plain = self.presolve and problem.splits == "axis" and not problem.terms
        plain = plain and problem.X.size <= _LARGE
        hurried = ledger.deadline.remaining() < 10 * effort / 1e9
        shallow = problem.skeleton.is_tree and problem.skeleton.depth <= 4
        return not plain or effort > _PROOF_FIRST[shallow] or hurried

    def _search_matters(self) -> bool:
        """Once a solver has ended without a proof, more search would only use up the time."""
        return self.ledger.figures.solver_status is None
