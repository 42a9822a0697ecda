"""A search on a large skeleton, where mending a constructed diagram is faster than growing one."""

from __future__ import annotations

import math

from oddmodels.core import Diagram, Problem
from warmstart.construction.builder import Builder
from warmstart.search.annealer import Annealer
from warmstart.worker import Worker

_CONSTRUCTING = 3e7  # about this much work goes to the constructions
_MOST_CONSTRUCTIONS = 100


class Seeded(Worker):
    """A `Worker` that makes some constructions first, and then anneals from the best of them."""

    def __init__(self, problem: Problem, annealer: Annealer, builder: Builder) -> None:
        self._annealer, self._builder = annealer, builder
        each = 3 * problem.X.size * min(problem.skeleton.depth, 16) + 20_000
        self._constructions = min(max(int(_CONSTRUCTING / each), 1), _MOST_CONSTRUCTIONS)
        self._is_annealing = False

    @property
    def iterations(self) -> int:
        """The moves tried so far."""
        return self._annealer.iterations

    @property
    def effort(self) -> int:
        """See `Worker`."""
        return self._annealer.effort + self._builder.effort

    def adopt(self, diagram: Diagram) -> None:
        """See `Worker`."""
        self._annealer.adopt(diagram)

    def advance(self, effort: int, iterations: int, target: float) -> str | None:
        """See `Worker`."""
        stop = None
        if self._is_annealing:
            stop = self._annealer.advance(effort, iterations, target)
        elif self._builder.advance(effort, self._constructions, -math.inf):
            self._is_annealing = True
            if self._builder.best:
                self._annealer.adopt(self._builder.best.build())
        self._update_best()
        return stop

    def wind_up(self) -> None:
        """See `Worker`."""
        self._annealer.wind_up()
        self._builder.wind_up()
        self._update_best()

    def _update_best(self) -> None:
        found = filter(None, (self._annealer.best, self._builder.best))
        self.best = min(found, key=lambda candidate: round(candidate.objective, 12), default=None)
