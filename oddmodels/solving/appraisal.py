"""The result of a diagram that was found outside a solve, and is to stay as it is."""

from __future__ import annotations

import contextlib
from collections.abc import Callable

from oddmodels.core import Diagram, Problem
from oddmodels.core.conditioning import conditioned
from oddmodels.core.regression import RegressionProblem
from oddmodels.core.simplify import simplify
from oddmodels.errors import InputError
from oddmodels.ledger import Ledger
from oddmodels.ledger.closing import result_of
from oddmodels.ledger.result import Result
from oddmodels.presolve.presolve import Presolve
from oddmodels.regression.bounds import claim_clusters
from oddmodels.runtime.effort import unmetered


def appraised(problem: Problem, find: Callable[[], Diagram | None], note: str) -> Result | None:
    """
    The diagram that `find` gives, if any, with the bound that needs no search.

    Idle splits are removed and a better bare leaf takes its place, but no split is moved.
    """
    ledger = Ledger(conditioned(problem))
    ledger.note(note)
    ledger.enter("search")
    if (diagram := find()) is None:
        return None
    ledger.enter("verify")
    ledger.offer(diagram)
    with contextlib.suppress(InputError):  # the shorter diagram may not fit a layer
        ledger.offer(simplify(ledger.problem.place(diagram), ledger.problem.X))
    for k in range(1 if problem.loss else len(problem.classes)):
        ledger.offer(problem.constant(k))
    if isinstance(ledger.problem, RegressionProblem):
        claim_clusters(ledger.problem, ledger, unmetered)
    elif len(problem.classes) > 1:
        Presolve(ledger).count(unmetered)
    else:
        ledger.claim(ledger.objective, "having one class")
    return result_of(ledger, problem)
