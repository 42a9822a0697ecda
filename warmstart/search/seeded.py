"""A search on a large skeleton, where mending a constructed diagram is faster than growing one."""

from __future__ import annotations

import math

from formulations.core import Diagram
from warmstart.construction.builder import Builder
from warmstart.search.annealer import Annealer
from warmstart.worker import Candidate, Worker

_SHARE, _HEAD_START = 0.3, 3e7  # the builder's work: a share of the annealer's, plus this much
_MOST_AT_FIRST = 100


class Seeded(Worker):
    """A `Worker` that constructs between rounds, and anneals each record-breaking construction."""

    def __init__(self, annealer: Annealer, builder: Builder) -> None:
        self._annealer, self._builder = annealer, builder
        self._handed: Candidate | None = None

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
        annealer, builder, stop = self._annealer, self._builder, None
        at_first = min(max(int(_HEAD_START / builder.restart_effort), 1), _MOST_AT_FIRST)
        due = at_first + int(_SHARE * annealer.effort / builder.restart_effort)
        if annealer.between_rounds and builder.iterations < due:
            builder.advance(effort, due, -math.inf)
        else:
            if builder.best and builder.best is not self._handed:
                self._handed = builder.best
                annealer.adopt(builder.best.build())
            stop = annealer.advance(effort, iterations, target)
        self._update()
        return stop

    def wind_up(self) -> None:
        """See `Worker`."""
        self._annealer.wind_up()
        self._builder.wind_up()
        self._update()

    def _update(self) -> None:
        found = filter(None, (self._annealer.best, self._builder.best))
        self.best = min(found, key=lambda candidate: round(candidate.objective, 12), default=None)
