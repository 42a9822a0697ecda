"""A chain on a thread of its own, since one refit on large data outlasts a slice of the driver."""

from __future__ import annotations

import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace

from formulations.core import Diagram
from warmstart.budget import Budget
from warmstart.driver import Candidate
from warmstart.oblique.chain import Chain
from warmstart.oblique.units import Units


class Background:
    """The driver's `Walker`. A slice is spent waiting, and winding up interrupts the kernels."""

    def __init__(
        self,
        units: Units,
        budget: Budget,
        deadline: float,
        seed: str,
        starts: Sequence[Diagram | None],
        known: float,
    ) -> None:
        self.best: Candidate | None = None
        self._chain = Chain(units, seed, starts, deadline, self._keep)
        self._budget, self._deadline, self._known = budget, deadline, known
        self._pool = ThreadPoolExecutor(1, "warmstart")
        self._task: Future[str | None] | None = None
        self._timed_out = False
        # The driver checks rules again, by a slower way than the chain's.
        self._checks = 4 if units.problem.rules else 1.2

    @property
    def iterations(self) -> int:
        """The iterations done, once the chain has ended; earlier, the driver would cut it short."""
        return self._chain.iterations if self._task and self._task.done() else 0

    def advance(self, work: int, iterations: int) -> str | None:
        """Wait for about `work` nanoseconds. Says why the chain has ended, if it has."""
        left = self._deadline - time.perf_counter()
        if self._task is None:
            limit = None if self._budget.iterations is None else iterations
            budget = replace(self._budget, seconds=left, iterations=limit)
            self._task = self._pool.submit(self._chain.run, budget, self._known)
        left -= self._checks * self._chain.reading
        if wait([self._task], max(0, min(work / 1e9, left))).done:
            return self._task.result()
        self._timed_out = left <= 0
        return "time_limit" if self._timed_out else None

    def wind_up(self) -> None:
        """Stop the chain and its thread."""
        if not self._timed_out:
            self._chain.deadline = 0  # no time was set aside to verify unfinished work
        self._chain.halt[0] = True
        self._pool.shutdown()
        if self._task:
            self._task.result()

    def _keep(self, diagram: Diagram, objective: float) -> None:
        self.best = Candidate(objective, lambda: diagram)
