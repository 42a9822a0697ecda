"""One independent search: its starts, its best diagram and when it has stagnated."""

from __future__ import annotations

import math

from oddmodels.core import Diagram
from oddmodels.core.sink import EPSILON
from warmstart.oblique.data import TIE
from warmstart.oblique.iterated_search import iterated_local_search
from warmstart.oblique.scaling import Scaling
from warmstart.oblique.sparsify import sparsify
from warmstart.oblique.working_diagram import Snapshot, WorkingDiagram
from warmstart.worker import Candidate, Worker

_SLOW = 20_000  # values in the data, beyond which an iteration outlasts a few slices
_MANY_SAMPLES = 8_000  # from here on, a descent takes two sweeps
_THINNING = 0.15  # the share of the effort that goes to making the best diagram sparse
_LAST_EFFORT = 10_000_000  # what thinning may take once the search has been stopped


class ObliqueWorker(Worker):
    """
    A `Worker` whose iterations are perturbations with their descents.

    Its best is verified on the raw data, and made sparse first unless that would keep it back long.
    """

    def __init__(self, scaling: Scaling, seed: str, stagnation: bool) -> None:
        self._scaling, self._stagnation = scaling, stagnation
        self._working = working = WorkingDiagram(scaling.problem, scaling.data, seed)
        self.slow = scaling.problem.X.size > _SLOW
        sweeps = 1 if len(scaling.problem.X) >= _MANY_SAMPLES else 30
        self._steps = iterated_local_search(working, self._start, self._note, sweeps)
        self._starts: list[Diagram] = []
        self._record: Snapshot | None = None  # the best diagram, until it is made sparse
        self._score = self._verified_score = math.inf
        self._done = self._found_at = 0
        self._target = -math.inf
        self._next_thinning = 200.0 * working.refit_effort * self.slow

    @property
    def iterations(self) -> int:
        """See `Worker`."""
        return self._done

    @property
    def effort(self) -> int:
        """See `Worker`."""
        return self._working.effort

    def adopt(self, diagram: Diagram) -> None:
        """See `Worker`."""
        self._starts.append(diagram)

    def advance(self, effort: int, iterations: int, target: float) -> str | None:
        """See `Worker`."""
        working, end = self._working, self.effort + effort
        self._target = target
        while self.effort < end and not working.halted:
            next(self._steps)
            self._done += not working.halted
            due = self.effort >= self._next_thinning or self._meets_target(self._score)
            if due or self._reason(iterations):
                self._thin()
            if stop := self._reason(iterations):
                return stop
        return None

    def interrupt(self) -> None:
        """See `Worker`."""
        self._working.interrupted = True

    def wind_up(self) -> None:
        """See `Worker`."""
        if not self.slow:
            self._working.interrupted, self._working.limit = False, self.effort + _LAST_EFFORT
            self._thin()

    def _meets_target(self, score: float) -> bool:
        return self._scaling.objective(score - TIE) <= self._target

    def _reason(self, iterations: int) -> str | None:
        if self.best and self.best.objective <= self._target:
            return "target"
        if self._done >= iterations:
            return "iterations"
        # The more samples' worth there is left to gain, the longer it pays to wait.
        avoidable = min(self._score - self._scaling.least_score, len(self._scaling.problem.X), 200)
        patience = max(200 + 60 * avoidable, self._found_at) if avoidable > TIE else -1
        return "stagnation" if self._stagnation and self._done - self._found_at > patience else None

    def _start(self) -> bool:
        if not self._starts:
            return False
        diagram = self._starts.pop(0)
        self._scaling.write(diagram, self._working)
        return True

    def _note(self) -> None:
        """Keep the working diagram if it is the best so far."""
        working = self._working
        if working.feasible and working.score < self._score - TIE:
            eager = self.slow and not self._meets_target(working.score)
            if not eager or self._verify():
                self._record, self._score = working.save(), working.score
                self._found_at = self._done

    def _verify(self) -> bool:
        """Make the working diagram the best candidate, if it is as good on the raw data."""
        found = self._scaling.read(self._working)
        self._working.effort += 300_000 + self._working.refit_effort
        if found is None or (self.best and found[1] > self.best.objective + EPSILON):
            return False
        self.best, self._verified_score = Candidate(found[1], lambda: found[0]), self._working.score
        return True

    def _thin(self) -> None:
        working, record, began = self._working, self._record, self.effort
        if record is None or working.halted:
            return
        with working.hard_constraints():
            working.restore(record)
            sparsify(working)
            if not (working.evaluate() <= self._score + TIE and self._verify()):
                working.restore(record)
                self._verify()
        self._record, self._score = None, self._verified_score
        self._next_thinning = self.effort + (self.effort - began) / _THINNING
