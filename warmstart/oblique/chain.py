"""One independent search under a budget: its starts, its best diagram and when it stops."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence

import numpy as np

from formulations.core import Diagram
from warmstart.budget import Budget
from warmstart.driver import EPSILON
from warmstart.oblique.descent import TIE
from warmstart.oblique.scout import Scout, sample_size
from warmstart.oblique.sparsify import sparsify
from warmstart.oblique.units import Units
from warmstart.oblique.walker import Snapshot, Walker
from warmstart.oblique.wander import wander

#: The share of a time limit after which the best diagram is kept sparse at all times.
LATE = 0.9


class Chain:
    """
    A search that calls `report` with each best diagram, verified on the raw data.

    Parameters
    ----------
    starts
        Where the first iterations begin. None stands for a beginning of the chain's own.

    Attributes
    ----------
    halt
        Set its one entry, from any thread, to end the search.
    deadline
        A verification that is still running at this `time.perf_counter` is abandoned.
    reading
        How long the last verification took.
    """

    def __init__(
        self,
        units: Units,
        seed: str,
        starts: Sequence[Diagram | None],
        deadline: float,
        report: Callable[[Diagram, float], None],
    ) -> None:
        self.halt, self.deadline = np.zeros(1, dtype=np.bool_), deadline
        self.iterations, self.reading = 0, 0.0
        self._units, self._starts, self._report = units, list(starts), report
        self._walker = Walker(units.data, seed, self.halt)
        self._scout = Scout(self._walker) if sample_size(self._walker) else None
        self._best: Snapshot | None = None
        self._objective, self._score, self._found_at, self._sparse = math.inf, math.inf, 0, True

    def run(self, budget: Budget, known: float) -> str | None:
        """Search, given an objective `known` to be attainable. Says why it ended, unless halted."""
        late = time.perf_counter() + LATE * budget.seconds
        steps = wander(self._walker, self._start, self._note, 1 if self._scout else 30)
        while not self.halt[0]:
            if stop := self._reason(budget, min(known, self._objective)):
                self._sparsify()
                return stop
            next(steps)
            self.iterations += not self.halt[0]
            if time.perf_counter() > late and budget.iterations is None:
                self._sparsify()
        return None

    def _reason(self, budget: Budget, best: float) -> str | None:
        if best <= budget.target + EPSILON:
            return "target"
        if budget.iterations is not None and self.iterations >= budget.iterations:
            return "iterations"
        # The more rows' worth there is left to gain, the longer it pays to wait.
        avoidable = min((best - self._units.floor) / self._units.unit, len(self._units.data.Z), 200)
        patience = max(200 + 60 * avoidable, self._found_at) if avoidable > TIE else -1
        if budget.stagnation and self.iterations - self._found_at > patience:
            return "stagnation"
        return None

    def _start(self) -> bool:
        if self._scout and self.iterations and self._scout.report():
            return True
        if self._starts and (diagram := self._starts.pop(0)) is not None:
            self._units.write(diagram, self._walker.state)
            self._walker.adopt(diagram.nodes or [0])
            return True
        return bool(self._scout and not self.iterations and self._scout.report())

    def _note(self) -> None:
        """Keep the walker's diagram if it is the best so far."""
        walker = self._walker
        if walker.feasible and walker.score < self._score - TIE and self._verify():
            self._found_at, self._sparse = self.iterations, False

    def _verify(self) -> bool:
        walker, began = self._walker, time.perf_counter()
        found = self._units.read(walker.state, lambda: time.perf_counter() > self.deadline)
        if found is None or found[1] > self._objective + EPSILON:
            return False
        self._best, self._score, self._objective = walker.save(), walker.score, found[1]
        self._report(*found)
        self.reading = time.perf_counter() - began
        return True

    def _sparsify(self) -> None:
        if self._sparse or self._best is None or self.halt[0]:
            return
        walker, penalty = self._walker, self._walker.state.penalty.copy()
        walker.state.penalty[:] = 1e6 * len(walker.data.Z)
        walker.restore(self._best)
        sparsify(walker)
        if walker.evaluate() <= self._score + TIE:
            self._verify()
        walker.state.penalty[:], self._sparse = penalty, True
