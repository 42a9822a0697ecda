"""One independent search: its starts, its best diagram and when it has stagnated."""

from __future__ import annotations

import math

from formulations.core import Diagram
from formulations.runtime.sink import EPSILON
from warmstart.oblique.descent import TIE
from warmstart.oblique.draft import Draft, Snapshot
from warmstart.oblique.sparsify import sparsify
from warmstart.oblique.units import Units
from warmstart.oblique.wander import wander
from warmstart.worker import Candidate, Worker

_SLOW = 20_000  # values in the data, beyond which an iteration outlasts a few slices
_MANY_ROWS = 8_000  # from here on, a descent takes two sweeps
_THINNING = 0.15  # the share of the effort that goes to making the best diagram sparse
_LAST_EFFORT = 10_000_000  # what thinning may take once the search has been stopped


class Chain(Worker):
    """
    A `Worker` whose iterations are kicks with their descents.

    Its best is verified on the raw data, and made sparse first unless that would keep it back long.
    """

    def __init__(self, units: Units, seed: str, stagnation: bool) -> None:
        self._units, self._stagnation = units, stagnation
        self._draft = draft = Draft(units.problem, units.data, seed)
        self.slow = units.problem.X.size > _SLOW
        sweeps = 1 if len(units.problem.X) >= _MANY_ROWS else 30
        self._steps = wander(draft, self._start, self._note, sweeps)
        self._starts: list[Diagram] = []
        self._record: Snapshot | None = None  # the best diagram, until it is made sparse
        self._score = self._verified_score = math.inf
        self._done = self._found_at = 0
        self._target = -math.inf
        self._next_thinning = 200.0 * draft.refit_effort * self.slow

    @property
    def iterations(self) -> int:
        """See `Worker`."""
        return self._done

    @property
    def effort(self) -> int:
        """See `Worker`."""
        return self._draft.effort

    def adopt(self, diagram: Diagram) -> None:
        """See `Worker`."""
        self._starts.append(diagram)

    def advance(self, effort: int, iterations: int, target: float) -> str | None:
        """See `Worker`."""
        draft, end = self._draft, self.effort + effort
        self._target = target
        while self.effort < end and not draft.halted:
            next(self._steps)
            self._done += not draft.halted
            due = self.effort >= self._next_thinning or self._meets_target(self._score)
            if due or self._reason(iterations):
                self._thin()
            if stop := self._reason(iterations):
                return stop
        return None

    def interrupt(self) -> None:
        """See `Worker`."""
        self._draft.state.halt = True

    def wind_up(self) -> None:
        """See `Worker`."""
        if not self.slow:
            self._draft.state.halt, self._draft.limit = False, self.effort + _LAST_EFFORT
            self._thin()

    def _meets_target(self, score: float) -> bool:
        return self._units.objective(score - TIE) <= self._target

    def _reason(self, iterations: int) -> str | None:
        if self.best and self.best.objective <= self._target:
            return "target"
        if self._done >= iterations:
            return "iterations"
        # The more rows' worth there is left to gain, the longer it pays to wait.
        avoidable = min(self._score - self._units.least_score, len(self._units.problem.X), 200)
        patience = max(200 + 60 * avoidable, self._found_at) if avoidable > TIE else -1
        return "stagnation" if self._stagnation and self._done - self._found_at > patience else None

    def _start(self) -> bool:
        if not self._starts:
            return False
        diagram = self._starts.pop(0)
        self._units.write(diagram, self._draft.state)
        self._draft.adopt(diagram.nodes)
        return True

    def _note(self) -> None:
        """Keep the draft if it is the best so far."""
        draft = self._draft
        if draft.feasible and draft.score < self._score - TIE:
            eager = self.slow and not self._meets_target(draft.score)
            if not eager or self._verify():
                self._record, self._score, self._found_at = draft.save(), draft.score, self._done

    def _verify(self) -> bool:
        """Make the draft the best candidate, if it is as good on the raw data."""
        found = self._units.read(self._draft.state)
        self._draft.effort += 300_000 + self._draft.refit_effort
        if found is None or (self.best and found[1] > self.best.objective + EPSILON):
            return False
        self.best, self._verified_score = Candidate(found[1], lambda: found[0]), self._draft.score
        return True

    def _thin(self) -> None:
        draft, record, began = self._draft, self._record, self.effort
        if record is None or draft.halted:
            return
        weights = draft.state.weight.copy()
        draft.state.weight[: draft.state.rules] = 1e6 * len(self._units.problem.X)
        draft.restore(record)
        sparsify(draft)
        if not (draft.evaluate() <= self._score + TIE and self._verify()):
            draft.restore(record)
            self._verify()
        draft.state.weight[:] = weights
        self._record, self._score = None, self._verified_score
        self._next_thinning = self.effort + (self.effort - began) / _THINNING
