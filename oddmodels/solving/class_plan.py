"""The steps of a solve whose leaves are given: classes, decisions or a grid of values."""

from __future__ import annotations

import contextlib

from oddmodels.exact.fewest_nodes import counts_only_nodes
from oddmodels.presolve.presolve import Presolve
from oddmodels.runtime.effort import Stopped, until
from oddmodels.solving.any_depth import offer_deep_tree
from oddmodels.solving.plan import Plan, Steps
from oddmodels.solving.polish import polish
from oddmodels.solving.search_once import search_once
from oddmodels.solving.size_search import offer_first_fit
from warmstart.driver import Driver
from warmstart.greedy import greedy
from warmstart.search import LocalSearch

#: The most that a search which runs once, before a solver, takes of the time limit.
_SEARCH_SHARE = 0.3
#: The solver's weight: alone with the search, and beside an exact search.
_SOLVER, _SOLVER_BESIDE_PROOF = 1.0, 0.3


class ClassPlan(Plan):
    """A greedy diagram and counting come first. Then the search, proof and solver take turns."""

    def begin(self) -> None:
        super().begin()
        ledger, problem = self.ledger, self.ledger.problem
        self.presolve = Presolve(ledger) if self.proves else None
        ledger.enter("search")
        for k in () if self._is_bare else problem.cost.sum(axis=0).argsort(kind="stable").tolist():
            if ledger.offer(problem.constant(k)) and not problem.pieces:
                break

    def open(self) -> None:
        ledger, options = self.ledger, self.options
        self._open_quickly()
        if self.heuristic and not self._search_takes_turns and not self.over():
            whole = options.iterations or not (self.plugin or self._does_without_solver)
            share = options.search_share or (1.0 if whole else _SEARCH_SHARE)
            search_once(self.heuristic, ledger, options, share, self.display)
        if self.heuristic:
            self.note_start()

    def steps(self) -> Steps:
        options = self.options
        if self.plugin is None and not self._does_without_solver:
            return Steps()
        proof = self.step("proof") if self.proves and options.solver is not None else None
        search = self.step("search", proof) if self._search_takes_turns else None
        if search:
            # Once a solver has ended without a proof, more search would only use up the time.
            search.essential = lambda: self.ledger.figures.solver_status is None
        beside = proof and self.ledger.problem.family.has_complete_chains
        return Steps(None, proof, search, _SOLVER_BESIDE_PROOF if beside else _SOLVER)

    def finish(self) -> None:
        if not self._is_bare:
            self.ledger.enter("verify")
            modelling = None if self.ledger.problem.family.tests_one_feature else self.modelling
            blocks = modelling.formulation.members.values() if modelling else ()
            polish(self.ledger, any(block.full_margin for block in blocks))

    @property
    def _is_bare(self) -> bool:
        """With neither solver nor presolve, the user gets exactly what the heuristic returns."""
        return self.plugin is None and not self.options.presolve

    def _open_quickly(self) -> None:
        """What takes next to no time: the first diagram, and counting."""
        ledger, options = self.ledger, self.options
        too_late = self.heuristic and ledger.deadline.expired() and not self._is_bare
        if isinstance(self.heuristic, LocalSearch) or too_late:
            deadline = ledger.deadline.with_grace()
            ledger.offer(greedy(ledger.problem, deadline))
            if deadline.expired() == "time_limit":
                ledger.note("Time ran out during the first, greedy diagram. Raise time_limit.")
            self._offer_larger_diagrams()
        elif self.heuristic is None and options.start is not None:
            self.take_start()
        self.show()
        if self.presolve:
            ledger.enter("presolve")
            with contextlib.suppress(Stopped):
                self.presolve.count(until(ledger.deadline))

    def _offer_larger_diagrams(self) -> None:
        """The greedy diagram may break a limit on the errors, or lack the depth that is allowed."""
        ledger, problem = self.ledger, self.ledger.problem
        if counts_only_nodes(problem):
            offer_first_fit(ledger)
        elif problem.skeleton.is_unlimited:
            offer_deep_tree(ledger, problem.cost)

    @property
    def _search_takes_turns(self) -> bool:
        options = self.options
        if options.work_limit:
            return self.heuristic is not None
        alone = options.iterations or options.search_share or not options.presolve
        has_company = self.plugin is not None or self._does_without_solver
        return isinstance(self.heuristic, Driver) and has_company and not alone

    @property
    def _does_without_solver(self) -> bool:
        """Whether the engines take turns although no solver can run."""
        wants_proof = self.ledger.problem.skeleton.is_unlimited and self.options.solver is not None
        return bool(self.options.work_limit or wants_proof)
