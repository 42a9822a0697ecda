"""Which exact search bounds all values of a regression problem, and handing its diagrams in."""

from __future__ import annotations

import numpy as np

from oddmodels import exact
from oddmodels.core import Diagram
from oddmodels.core.losses import SQUARED
from oddmodels.core.regression import RegressionProblem
from oddmodels.core.sink import Relay, Sink
from oddmodels.regression.values import revalued
from oddmodels.runtime.effort import Spend

#: The most distinct targets, and samples times those, for which absolute loss is searched exactly.
_MOST_TARGETS, _MOST_CELLS = 300, 300_000


def is_searchable(problem: RegressionProblem) -> bool:
    """Whether an exact search takes the problem."""
    if not problem.family.has_complete_chains:
        return False
    if problem.loss == SQUARED:
        return True
    return len(_targets(problem)) <= min(_MOST_TARGETS, _MOST_CELLS / len(problem.X))


def prove(problem: RegressionProblem, sink: Sink, spend: Spend) -> None:
    """
    Bound the problem by a search that knows no cap on values, and of the rules only a node budget
    and a pinned root.

    Any samples have a median among their own targets. So under absolute loss, the problem of costs
    with a leaf for each distinct target has the optimum of all values.
    """
    searched = problem if problem.loss == SQUARED else problem.with_values(_targets(problem))
    exact.prove(searched, _Revaluing(problem, sink), spend)


def _targets(problem: RegressionProblem) -> np.ndarray:
    return np.unique(problem.target[problem.weights > 0])


class _Revaluing(Relay):
    """For an engine whose leaves are only numbered, and which could not read the incumbent's."""

    def __init__(self, problem: RegressionProblem, sink: Sink) -> None:
        super().__init__(sink)
        self._problem = problem

    @property
    def diagram(self) -> None:
        return None

    def offer(self, diagram: Diagram) -> bool:
        return self.sink.offer(revalued(self._problem, diagram))
