"""The steps of a solve in which the values of the leaves are to be found too."""

from __future__ import annotations

import contextlib
from typing import cast

from oddmodels.core.regression import RegressionProblem
from oddmodels.errors import InputError
from oddmodels.regression.cart import offer_cart
from oddmodels.regression.values import revalued
from oddmodels.runtime.effort import Stopped
from oddmodels.solving.out_of_memory import within_memory
from oddmodels.solving.plan import Plan, Steps
from oddmodels.solving.polish import polish
from warmstart.driver import Driver

#: Beyond this many samples times nodes, a solver hardly moves the bound of the absolute loss.
_HOPEFUL_CELLS = 300


class RegressionPlan(Plan):
    """
    CART comes first. Then the alternation takes turns with whatever can bound all values.

    That is clustering, the exact search for axis-parallel splits, and a solver under absolute loss.
    """

    def begin(self) -> None:
        super().begin()
        ledger, problem = self.ledger, self._problem
        if self.heuristic and not isinstance(self.heuristic, Driver):
            raise InputError("Regression needs a built-in heuristic. Use the default, search.")
        if self.options.search_share:
            ledger.note("search_share has no effect on regression, whose steps always take turns.")
        ledger.enter("search")
        for k in range(len(problem.classes) if "predicts" in problem.terms else 1):
            ledger.offer(problem.constant(k))

    def open(self) -> None:
        ledger = self.ledger
        if self.heuristic:
            with within_memory(ledger), contextlib.suppress(Stopped):
                offer_cart(self._problem, ledger)
            self.note_start()
        elif self.options.start is not None:
            self.take_start()

    def steps(self) -> Steps:
        ledger, options, problem = self.ledger, self.options, self._problem
        proof = self.step("proof") if self.proves and options.solver is not None else None
        bound = self.step("bound", proof) if self.proves else None
        search = self.step("search", proof) if self.heuristic else None
        large = len(problem.X) * len(problem.skeleton.nodes) > _HOPEFUL_CELLS
        automatic = options.formulation == "auto" and self.modelling and self.modelling.is_stock
        hopeless = large and automatic and search is not None
        if hopeless and self.plugin and proof is None:
            ledger.note(
                "No solver ran. On a problem of this size the searches do better, so they had "
                'all the time. To run a solver anyway, name a formulation, such as "odd-absolute".'
            )
        return Steps(bound, proof, search, None if hopeless else 1.0)

    def finish(self) -> None:
        ledger = self.ledger
        if ledger.diagram is not None:
            ledger.enter("verify")
            ledger.offer(revalued(self._problem, ledger.diagram), ties=True)
            polish(ledger, False)

    @property
    def _problem(self) -> RegressionProblem:
        return cast(RegressionProblem, self.ledger.problem)
