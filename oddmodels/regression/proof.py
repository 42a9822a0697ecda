"""Which exact search bounds all values of a regression problem, and handing its diagrams in."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

import numpy as np

from formulations.core import Diagram
from formulations.core.losses import SQUARED
from formulations.core.regression import RegressionProblem
from formulations.runtime.effort import Spend
from oddmodels.ledger import Ledger
from oddmodels.regression.values import revalued

if TYPE_CHECKING:
    from warmstart.kernels import Call

#: The most distinct targets, and rows times those, for which absolute loss is searched exactly.
_MOST_TARGETS, _MOST_CELLS = 300, 300_000


def is_searchable(problem: RegressionProblem) -> bool:
    """Whether an exact search takes the problem."""
    if problem.splits != "axis" or problem.loss == SQUARED:
        return problem.splits == "axis"
    return len(_targets(problem)) <= min(_MOST_TARGETS, _MOST_CELLS / len(problem.X))


def prove(
    problem: RegressionProblem,
    ledger: Ledger,
    spend: Spend,
    load: Callable[[list[Call], Spend], object],
) -> None:
    """
    Search with no cap on values and no rule but a node budget, which bounds the problem.

    Any rows have a median among their own targets. So under absolute loss, the problem of costs
    with a leaf for each distinct target has the optimum of all values. `load` waits for kernels.
    """
    from oddmodels import exact
    from oddmodels.exact import squared

    books = cast(Ledger, _Revaluing(problem, ledger))
    if problem.loss == SQUARED:
        load(squared.kernel_calls(problem), spend)
        squared.prove(problem, books, spend)
    else:
        fixed = problem.with_values(_targets(problem))
        load(exact.kernel_calls(fixed), spend)
        exact.prove(fixed, books, spend)


def _targets(problem: RegressionProblem) -> np.ndarray:
    return np.unique(problem.target[problem.weights > 0])


class _Revaluing:
    """The ledger, for an engine whose leaves are only numbered."""

    def __init__(self, problem: RegressionProblem, ledger: Ledger) -> None:
        self._problem, self._ledger = problem, ledger

    def offer(self, diagram: Diagram) -> bool:
        return self._ledger.offer(revalued(self._problem, diagram))

    def __getattr__(self, name: str) -> object:
        return getattr(self._ledger, name)
