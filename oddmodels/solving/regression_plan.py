"""The steps of a solve in which the values of the leaves are to be found too."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from formulations.core import Problem
from formulations.core.regression import RegressionProblem
from formulations.errors import InputError
from formulations.runtime.effort import Spend, Stopped, until
from oddmodels.ledger import Ledger
from oddmodels.regression.alternation import Alternation
from oddmodels.regression.bounds import claim_clusters
from oddmodels.regression.cart import offer_cart
from oddmodels.regression.proof import is_searchable, prove
from oddmodels.regression.values import revalued
from oddmodels.solving import sizing
from oddmodels.solving.plan import Plan
from oddmodels.solving.polish import polish
from oddmodels.solving.schedule import PlanStep, following, take_turns
from warmstart.driver import Driver

if TYPE_CHECKING:
    from oddmodels.solvers import Solver
    from oddmodels.solving.modelling import Modelling

#: The effort that the exact search has to itself on a tree.
_PROOF_FIRST = 1e9
#: Beyond this many rows times nodes, a solver hardly moves the bound of the absolute loss.
_HOPEFUL_CELLS = 300


class RegressionPlan(Plan):
    """
    CART comes first. Then the alternation takes turns with whatever can bound all values.

    That is clustering, the exact search for axis-parallel splits, and a solver under absolute loss.
    """

    @property
    def _problem(self) -> RegressionProblem:
        return cast(RegressionProblem, self.ledger.problem)

    def _run(self) -> None:
        ledger, options, modelling = self.ledger, self.options, self.modelling
        admission = modelling.admission if modelling else None
        if self.heuristic and not isinstance(self.heuristic, Driver):
            raise InputError("Regression needs a built-in heuristic. Use the default, search.")
        if options.search_share:
            ledger.note("search_share has no effect on regression, whose steps always take turns.")
        self._start_off()
        steps = []
        if options.presolve and ledger.valued:
            steps.append(
                PlanStep("presolve", lambda spend: claim_clusters(self._problem, ledger, spend))
            )
        proof, is_tree = None, self._problem.skeleton.is_tree
        if steps and options.solver is not None and is_searchable(self._problem):
            weight = 1.0 if is_tree else 0.4
            steps.append(proof := PlanStep("presolve", self._prove, weight, weight))
        if self.heuristic:
            waits = _PROOF_FIRST if is_tree else _PROOF_FIRST / 20

            def is_due(effort: float) -> bool:
                hurried = ledger.deadline.remaining() < 5 * effort / 1e9
                return proof is None or proof.done or effort >= waits or hurried

            steps.append(PlanStep("search", self._search(), 0.3, 1.0, is_due))
        if admission:
            steps.append(PlanStep("check", admission.work, 2.0, 2.0, admission.has_work, bool))
        if modelling and self.plugin:
            steps += self._solver_steps(modelling, self.plugin, proof)
        take_turns(steps, ledger, self._over)
        if admission and not ledger.deadline.cancelled():
            admission.drain(1 if self.plugin else 20)
        elif not admission and ledger.diagram is not None:
            ledger.enter("verify")
            ledger.offer(revalued(self._problem, ledger.diagram), ties=True)
            polish(ledger, False)

    def _start_off(self) -> None:
        """What needs no compiled code: the best constant, and CART or the user's start."""
        ledger, problem = self.ledger, self._problem
        admission = self.modelling.admission if self.modelling else None
        ledger.enter("search")
        for k in range(len(problem.classes) if "predicts" in problem.terms else 1):
            ledger.offer(problem.constant(k))
        if admission:
            admission.drain(1)
            if ledger.diagram is None and problem.node_cost[0]:
                ledger.doubt_leaf(1.0)  # another constant may be allowed, and pay for no root
        if self.heuristic:
            with contextlib.suppress(Stopped):
                offer_cart(self._problem, ledger, until(ledger.deadline))
            self._note_start()
        elif self.options.start is not None:
            self._take_start()

    def _prove(self, spend: Spend) -> None:
        prove(self._problem, self.ledger, spend, self._loading.load)

    def _search(self) -> Callable[[Spend], None]:
        heuristic, options = cast(Driver, self.heuristic), self.options
        alternation = Alternation(heuristic, self.ledger, options.seed, options.iterations)

        def engine(problem: Problem, ledger: Ledger, spend: Spend) -> None:
            self._loading.load(heuristic.kernel_calls(problem), spend)
            alternation.run(problem, ledger, spend)

        return following(self.ledger, engine)

    def _solver_steps(
        self, modelling: Modelling, plugin: Solver, proof: PlanStep | None
    ) -> list[PlanStep]:
        from oddmodels.solving.entry import SolverEntry
        from oddmodels.solving.solver_step import SolverStep

        ledger, options, problem = self.ledger, self.options, self._problem
        optional = options.formulation == "auto" and self.heuristic is not None
        if optional and len(problem.X) * len(problem.skeleton.nodes) > _HOPEFUL_CELLS:
            if proof is None:
                ledger.note("No solver ran. It has little chance at this size; name a formulation.")
            return []
        formulation = modelling.formulation
        why = sizing.too_large(formulation.name, formulation.size(problem), options.time_limit)
        if why and not modelling.has_model:
            ledger.note(f"No solver ran. {why}")
            ledger.figures.solver_stop = "too_large"
            return []
        entry = SolverEntry(ledger, options, modelling, None, None, proof)
        work = SolverStep(ledger, plugin, options, self.display, entry.model, self._start).work
        return [PlanStep("build", work, ready=entry.is_due)]
