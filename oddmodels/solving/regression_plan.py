"""The steps of a solve in which the values of the leaves are to be found too."""

from __future__ import annotations

import contextlib
from functools import partial
from typing import cast

from formulations.core import Problem
from formulations.core.regression import RegressionProblem
from formulations.errors import InputError
from formulations.runtime.effort import Spend, Stopped
from oddmodels.ledger import Ledger
from oddmodels.regression.alternation import Alternation
from oddmodels.regression.bounds import claim_clusters
from oddmodels.regression.cart import offer_cart
from oddmodels.regression.proof import is_searchable, prove
from oddmodels.regression.values import revalued
from oddmodels.solving.plan import Engines, Plan
from oddmodels.solving.polish import polish
from oddmodels.solving.schedule import PlanStep, following
from warmstart.driver import Driver

#: The effort that the exact search has to itself on a tree.
_PROOF_FIRST = 1e9
#: Beyond this many rows times nodes, a solver hardly moves the bound of the absolute loss.
_HOPEFUL_CELLS = 300


class RegressionPlan(Plan):
    """
    CART comes first. Then the alternation takes turns with whatever can bound all values.

    That is clustering, the exact search for axis-parallel splits, and a solver under absolute loss.
    """

    def begin(self) -> None:
        ledger, problem = self.ledger, self._problem
        if self.heuristic and not isinstance(self.heuristic, Driver):
            raise InputError("Regression needs a built-in heuristic. Use the default, search.")
        if self.options.search_share:
            ledger.note("search_share has no effect on regression, whose steps always take turns.")
        ledger.enter("search")
        for k in range(len(problem.classes) if "predicts" in problem.terms else 1):
            ledger.offer(problem.constant(k))
        if self.heuristic:
            with contextlib.suppress(Stopped):
                offer_cart(self._problem, ledger)
            self.note_start()
        elif self.options.start is not None:
            self.take_start()

    def engines(self) -> Engines:
        ledger, options, problem = self.ledger, self.options, self._problem
        bound = proof = None
        if self.proves:
            bound = PlanStep("presolve", partial(claim_clusters, problem, ledger))
            if options.solver is not None and is_searchable(problem):
                weight = 1.0 if problem.skeleton.is_tree else 0.4
                proof = PlanStep("presolve", self._prove, weight, weight)
        search = self._search(self.heuristic, proof) if isinstance(self.heuristic, Driver) else None
        large = len(problem.X) * len(problem.skeleton.nodes) > _HOPEFUL_CELLS
        automatic = options.formulation == "auto" and self.modelling and self.modelling.is_stock
        hopeless = large and automatic and search is not None
        if hopeless and self.plugin and proof is None:
            ledger.note("No solver ran. It has little chance at this size; name a formulation.")
        return Engines(bound, proof, search, None if hopeless else 1.0)

    def finish(self) -> None:
        ledger = self.ledger
        if ledger.diagram is not None:
            ledger.enter("verify")
            ledger.offer(revalued(self._problem, ledger.diagram), ties=True)
            polish(ledger, False)

    @property
    def _problem(self) -> RegressionProblem:
        return cast(RegressionProblem, self.ledger.problem)

    def _prove(self, spend: Spend) -> None:
        prove(self._problem, self.ledger, spend)

    def _search(self, heuristic: Driver, proof: PlanStep | None) -> PlanStep:
        ledger, options = self.ledger, self.options
        alternation = Alternation(heuristic, ledger, options.seed, options.iterations)
        waits = _PROOF_FIRST if self._problem.skeleton.is_tree else _PROOF_FIRST / 20

        def engine(problem: Problem, ledger: Ledger, spend: Spend) -> None:
            self.loading.load(heuristic.kernel_calls(problem), spend)
            alternation.run(problem, ledger, spend)

        def is_due(effort: float) -> bool:
            hurried = ledger.deadline.remaining() < 5 * effort / 1e9
            return proof is None or proof.done or effort >= waits or hurried

        return PlanStep("search", following(ledger, engine), 0.3, 1.0, is_due)
