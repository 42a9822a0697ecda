"""One independent search: iterated descent, with restarts and adaptive penalties."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence

import numpy as np

from formulations.core import Diagram
from warmstart.budget import Budget
from warmstart.oblique import kicks
from warmstart.oblique.arrays import cost_unit
from warmstart.oblique.descent import TIE
from warmstart.oblique.evaluation import SLACK
from warmstart.oblique.sparsify import sparsify
from warmstart.oblique.units import Units
from warmstart.oblique.walker import Snapshot, Walker

#: The share of a time limit after which the best diagram is kept sparse at all times.
LATE = 0.9
P = dict(T=0.05, R=40, G=1.0, A=3.0)


class Chain:
    """
    An iteration is a kick and a descent. `halt` ends the run from another thread.

    Attributes
    ----------
    diagram, objective
        The best so far, verified on the raw data.
    reading
        The longest time that such a verification has taken.
    """

    def __init__(self, units: Units, seed: str, report: Callable[[Diagram, float], None]) -> None:
        self.halt = np.zeros(1, dtype=np.bool_)
        self.diagram: Diagram | None = None
        self.objective, self.iterations, self.reading = math.inf, 0, 0.0
        self._units, self._report = units, report
        self._walker = Walker(units.data, seed, self.halt)
        self._unit, self._floor = cost_unit(units.problem), units.data.cost.min(axis=1).sum()
        self._best: Snapshot | None = None
        self._best_score, self._best_at, self._sparse = math.inf, 0, True

    def run(self, budget: Budget, starts: Sequence[Diagram | None], known: float) -> str | None:
        """Search, given an objective `known` to be attainable. Says why it ended, unless halted."""
        walker, late = self._walker, time.monotonic() + LATE * budget.seconds
        moves, waiting = kicks.repertoire(walker), list(starts)
        current: Snapshot | None = None
        record, idle, restarts = math.inf, 0, 0
        while not self.halt[0]:
            if stop := self._reason(budget, known):
                self._sparsify()
                return stop
            if current is None or idle > P["R"] * _luby(restarts) * math.sqrt(len(current.nodes)):
                record, idle, restarts, bar, spare = math.inf, 0, restarts + 1, math.inf, -1
                if waiting and (start := waiting.pop(0)):
                    self._load(start)
                else:
                    kicks.rebuild(walker)
            else:
                walker.restore(current)
                heat = P["T"] * math.sqrt(max(1.0, walker.state.totals[0]))
                bar = walker.score + TIE + heat * walker.random.expovariate(1)
                spare = walker.random.choice(moves)(walker)
            self._descend(spare, bar)
            self.iterations += not self.halt[0]
            idle += 1
            if walker.score <= bar:
                current = walker.save()
                if walker.score < record - TIE and walker.feasible:
                    record, idle = walker.score, 0
            self._adapt_penalties()
            if time.monotonic() > late and budget.iterations is None:
                self._sparsify()
        return None

    def _reason(self, budget: Budget, known: float) -> str | None:
        best = min(known, self.objective)
        if best <= budget.target + 1e-12:
            return "target"
        if budget.iterations is not None and self.iterations >= budget.iterations:
            return "iterations"
        if budget.stagnation:
            # The more there is left to gain, the longer it is worth waiting.
            data = self._walker.data
            avoidable = min(best / self._unit, len(data.Z)) - self._floor
            patience = max(200 + 60 * min(avoidable, 200), self._best_at)
            if self.iterations - self._best_at > patience:
                return "stagnation"
        return None

    def _load(self, diagram: Diagram) -> None:
        walker = self._walker
        self._units.write(diagram, walker.state)
        for u in diagram.nodes or [0]:
            walker.set_plane(u, walker.state.planes[u])
        walker.evaluate()

    def _descend(self, spare: int, bar: float) -> None:
        """Sweep until nothing improves, or the pace is too slow to get below `bar`."""
        walker = self._walker
        self._note()
        walker.sweep(False, spare)
        for _ in range(30):
            before = walker.score
            self._note()
            walker.sweep(True)
            gained = before - walker.score
            if gained < TIE or walker.score - P["A"] * gained > bar:
                break
        self._note()

    def _note(self) -> None:
        """Keep the walker's diagram if it is the best so far."""
        walker = self._walker
        if walker.feasible and walker.score < self._best_score - TIE and self._verify():
            self._best_at, self._sparse = self.iterations, False

    def _verify(self) -> bool:
        began = time.monotonic()
        found = self._units.read(self._walker.state)
        self.reading = max(self.reading, time.monotonic() - began)
        if found is None or found[1] > self.objective + 1e-15:
            return False
        self.diagram, self.objective = found
        self._best, self._best_score = self._walker.save(), self._walker.score
        self._report(*found)
        return True

    def _sparsify(self) -> None:
        if self._sparse or self._best is None:
            return
        walker, penalty = self._walker, self._walker.state.penalty.copy()
        walker.state.penalty[:] = 1e15
        walker.restore(self._best)
        sparsify(walker)
        if walker.evaluate() <= self._best_score + TIE:
            self._verify()
        walker.state.penalty[:], self._sparse = penalty, True

    def _adapt_penalties(self) -> None:
        """Make the rule rows that a descent broke dearer, and the others slowly cheaper."""
        state = self._walker.state
        if len(state.penalty):
            state.penalty[:] *= np.where(state.load > SLACK, 1.3, 0.93)
            state.penalty.clip(0.2, 1e4 * len(self._walker.data.Z), out=state.penalty)


def _luby(index: int) -> int:
    """The sequence 1, 1, 2, 1, 1, 2, 4, ... of Luby, Sinclair and Zuckerman, from index 1."""
    while index & (index + 1):
        index -= (1 << index.bit_length() - 1) - 1
    return (index + 1) // 2
