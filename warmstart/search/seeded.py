"""A search on a large skeleton, where mending a constructed diagram is faster than growing one."""

from __future__ import annotations

from formulations.core import Problem
from warmstart.construction.builder import Builder
from warmstart.driver import Candidate
from warmstart.search.walker import Annealer

_SHARE, _HEAD_START = 0.3, 3e7  # the builder's work: a share of the annealer's, plus this much
_MOST_AT_FIRST = 100


class Seeded:
    """A `Walker` that constructs between rounds, and anneals each record-breaking construction."""

    def __init__(self, problem: Problem, annealer: Annealer, builder: Builder) -> None:
        self._annealer, self._builder = annealer, builder
        self._restart_work = 3 * problem.X.size * min(problem.skeleton.depth, 16) + 20_000
        self._at_first = min(max(int(_HEAD_START / self._restart_work), 1), _MOST_AT_FIRST)
        self._handed: Candidate | None = None
        self.best: Candidate | None = None

    @property
    def iterations(self) -> int:
        """The moves tried so far."""
        return self._annealer.iterations

    def advance(self, work: int, iterations: int) -> str | None:
        """See `Walker`."""
        annealer, builder, stop = self._annealer, self._builder, None
        due = self._at_first + int(_SHARE * annealer.work / self._restart_work)
        if annealer.between_rounds and builder.iterations < due:
            builder.advance(work, due)
        else:
            if builder.best and builder.best is not self._handed:
                self._handed = builder.best
                annealer.add_start(builder.best.build())
            stop = annealer.advance(work, iterations)
        self._update()
        return stop

    def wind_up(self) -> None:
        """See `Walker`."""
        self._annealer.wind_up()
        self._builder.wind_up()
        self._update()

    def _update(self) -> None:
        found = filter(None, (self._annealer.best, self._builder.best))
        self.best = min(found, key=lambda candidate: round(candidate.objective, 12), default=None)
