"""Running compiled searches in short slices, so that a budget holds to the millisecond."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from formulations.core import Diagram, Problem
from formulations.errors import InputError
from warmstart.budget import Budget, Found, OnImprove

EPSILON = 1e-12  # objectives closer than this are equal
_SLICE = 0.002  # seconds in a kernel between two looks at the budget
_REPORTING = 0.05  # the largest share of the time that `on_improve` may take


@dataclass(frozen=True)
class Candidate:
    """A walker's best, which becomes a `Diagram` only when someone wants to see it."""

    objective: float
    build: Callable[[], Diagram]


class Walker(Protocol):
    """One independent search. Its course must not depend on how it is cut into slices."""

    best: Candidate | None

    @property
    def iterations(self) -> int:
        """The steps done so far."""

    def advance(self, work: int, iterations: int) -> str | None:
        """Do about `work` nanoseconds' worth, within `iterations` in all. Say why, if finished."""

    def wind_up(self) -> None:
        """Make the most of unfinished work, at once."""


class Run:
    """One call of a heuristic: its clock, its incumbent and its threads."""

    def __init__(
        self,
        problem: Problem,
        budget: Budget,
        threads: int,
        starts: Sequence[Diagram],
        on_improve: OnImprove | None,
    ) -> None:
        self._deadline = time.perf_counter() + budget.seconds
        if not isinstance(threads, int | np.integer) or threads < 1:
            raise InputError(f"threads must be a whole number of at least 1, not {threads!r}.")
        if math.isnan(budget.seconds):
            raise InputError("The budget's seconds must be a number, not NaN.")
        self._problem, self._budget, self._on_improve = problem, budget, on_improve
        self._threads = threads
        self._halt = threading.Event()
        self._reason: str | None = None
        self._next_report = 0.0
        self._reported = math.inf
        self._seen: Candidate | None = None
        self.diagram: Diagram | None = None
        self.objective = math.inf
        self.starts = [problem.place(start) for start in starts]
        for start in self.starts:
            self.offer(start, problem.objective(start))

    def offer(self, diagram: Diagram, objective: float) -> None:
        """Keep a legal diagram if it meets the rules and beats the incumbent."""
        smaller = self.diagram is not None and len(diagram.nodes) < len(self.diagram.nodes)
        better = objective < self.objective + (EPSILON if smaller else -EPSILON)
        if better and (not self._problem.rules or self._problem.meets_rules(diagram)):
            self.diagram, self.objective = diagram, objective

    def offer_constants(self) -> None:
        """Offer the bare leaves."""
        totals = self._problem.cost.sum(axis=0)
        for k in totals.argsort(kind="stable").tolist():
            self.offer(self._problem.constant(k), float(totals[k]))

    def expired(self) -> str | None:
        """Why the run must end now, if it must."""
        if self._reason is None and self._budget.cancelled():
            self._reason = "interrupt"
        if self._reason is None and time.perf_counter() >= self._deadline:
            self._reason = "time_limit"
        return self._reason

    def on_target(self) -> bool:
        """Whether the incumbent cannot be beaten."""
        return self.objective <= self._budget.target + EPSILON

    def finish(self, stop: str | None = None, iterations: int = 0) -> Found:
        """The outcome."""
        self._report()
        stop = "target" if self.on_target() else self._reason or stop or "stagnation"
        return Found(self.diagram, self.objective, iterations, stop)

    def drive(self, walkers: Sequence[Walker]) -> Found:
        """Run the walkers, one to a thread, with equal shares of the iterations."""
        total, count = self._budget.iterations, len(walkers)
        shares = [
            2**62 if total is None else min(2**62, (int(total) + count - 1 - k) // count)
            for k in range(count)
        ]

        def watch() -> None:
            if self.expired():
                self._halt.set()
            elif self._on_improve and (now := time.perf_counter()) >= self._next_report:
                before = self._seen
                self._collect(walkers, provisional=True)
                if self._seen is not before:
                    self._next_report = now + (time.perf_counter() - now) / _REPORTING

        if count == 1:
            stops = [self._walk(walkers[0], shares[0], watch)]
        else:
            with ThreadPoolExecutor(count, "warmstart") as pool:
                try:
                    tasks = [pool.submit(self._walk, *pair) for pair in zip(walkers, shares)]
                    while wait(tasks, timeout=5 * _SLICE).not_done:
                        watch()
                finally:
                    self._halt.set()
            stops = [task.result() for task in tasks]
        self._collect(walkers, provisional=False)
        stop = next((s for s in ("time_limit", "iterations") if s in stops), "stagnation")
        return self.finish(stop, sum(walker.iterations for walker in walkers))

    def _walk(self, walker: Walker, share: int, watch: Callable[[], None] | None = None) -> str:
        work, stop = 200_000, None
        # Several threads queue for the GIL after each slice, so theirs are longer.
        length = _SLICE * min(self._threads, 4)
        while stop is None and not self._halt.is_set():
            began = time.perf_counter()
            stop = "iterations" if walker.iterations >= share else walker.advance(work, share)
            now = time.perf_counter()
            if stop is None and now >= self._deadline:
                stop = "time_limit"
            pace = min(length, self._deadline - now) / max(now - began, 1e-6)
            work = int(min(max(work * min(pace, 2.0), 20_000), 4e9 * length))
            if watch and stop is None:
                watch()
        walker.wind_up()
        # Under an iteration limit no walker may cut another short: timing would pick the winner.
        if stop == "target" and self._budget.iterations is None:
            self._halt.set()
        return stop or "halted"

    def _collect(self, walkers: Sequence[Walker], provisional: bool) -> None:
        candidates = sorted(filter(None, (w.best for w in walkers)), key=lambda c: c.objective)
        if not provisional:
            for candidate in candidates:
                if candidate.objective < self.objective + EPSILON:
                    self.offer(candidate.build(), candidate.objective)
        elif candidates and candidates[0] is not self._seen:
            # What is shown on the way stays out of the outcome, which timing must not decide.
            self._seen = best = candidates[0]
            kept = self.diagram, self.objective
            if best.objective < min(self._reported, self.objective) - EPSILON:
                self.offer(best.build(), best.objective)
            self._report()
            self.diagram, self.objective = kept

    def _report(self) -> None:
        if self._on_improve and self.diagram and self.objective < self._reported - EPSILON:
            self._reported = self.objective
            self._on_improve(self.diagram, self.objective)
