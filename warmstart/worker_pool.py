"""Running several workers side by side, one to a thread."""

from __future__ import annotations

import math
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

from oddmodels.core import Diagram, Problem
from oddmodels.core.sink import EPSILON, Sink, is_closed, target
from oddmodels.runtime.effort import Spend, Stopped
from warmstart.worker import ENDLESS, Candidate, Worker

_SLICE = 1_000_000  # the effort between two calls of `spend`
_OFFERING = 0.1  # the share of the effort that building and judging diagrams may take


class WorkerPool:
    """
    Workers on the same samples, and their dealings with the sink, which stay in the calling thread.

    Parameters
    ----------
    problem
        The sink's problem.
    iterations
        A limit that the workers share equally.
    sampled
        Whether the workers see only a subsample, so that their objectives are mere estimates.
    reproducible
        Whether even a slow worker runs in the calling thread, which then cannot look at it early.
    """

    def __init__(
        self,
        problem: Problem,
        workers: Sequence[Worker],
        iterations: int | None = None,
        sampled: bool = False,
        reproducible: bool = False,
    ) -> None:
        self._in_threads = range(0 if workers[0].slow and not reproducible else 1, len(workers))
        self.workers, self._sampled, self._counted = workers, sampled, iterations is not None
        total, count = (
            ENDLESS if iterations is None else min(int(iterations), ENDLESS),
            len(workers),
        )
        self._shares = [(total + count - 1 - k) // count for k in range(count)]
        # Each thread notes its own worker's effort, as native code may not be read while it runs.
        self._efforts = [worker.effort for worker in workers]
        self._stops: list[str | None] = [None] * count
        # Several threads queue for the GIL after each slice, so theirs are longer.
        self._slice = _SLICE * (1 if count == 1 else 4)
        per_test = problem.family.routing_work(problem)
        self._judging = 300_000 + per_test * len(problem.X) * min(problem.skeleton.depth, 8)
        self._offers, self._next_offer, self._depth = 0, 0.0, problem.skeleton.depth
        self._offered: Candidate | None = None
        self._known = math.inf
        self._target = -math.inf
        self._resting, self._awake = False, threading.Event()

    @property
    def effort(self) -> int:
        """That of the offers and of the busiest worker, since the workers work side by side."""
        slow = [worker.effort for worker in self.workers if worker.slow]  # counted in Python
        return self._offers * self._judging + max(self._efforts + slow)

    @property
    def stop(self) -> str | None:
        """Why the workers have finished, if all have."""
        if None in self._stops:
            return None
        return "iterations" if "iterations" in self._stops else "stagnation"

    def adopt(self, diagram: Diagram, objective: float) -> None:
        """Give every worker a start, unless it is deeper than the skeleton has places for."""
        self._known = min(self._known, objective)
        for worker in self.workers if 0 < diagram.depth <= self._depth else ():
            worker.adopt(diagram)

    def work(self, sink: Sink, spend: Spend, effort: float = math.inf) -> None:
        """Search until this effort is spent, the bound is met or all workers have finished."""
        try:
            self._work(sink, spend, self.effort + effort)
        except Stopped:
            self._hand_in(sink, last=True)
            raise
        self._hand_in(sink, last=is_closed(sink))

    def _work(self, sink: Sink, spend: Spend, end: float) -> None:
        in_threads = self._in_threads
        self._resting, tasks = False, list[Future[None]]()
        self._follow(sink)
        with ThreadPoolExecutor(len(self.workers), "warmstart") as threads:
            try:
                tasks += [threads.submit(self._keep_advancing, k) for k in in_threads]
                spent = self.effort
                while True:
                    self._awake.set()
                    if 0 not in in_threads and not self._resting and not self._stops[0]:
                        self._advance(0)
                    elif not wait(tasks, self._slice / 1e9).not_done:
                        return
                    for task in tasks:
                        if task.done():
                            task.result()
                    self._follow(sink)
                    self._offer(sink)
                    # Under an iteration limit no worker may cut another short, or timing would
                    # pick the winner.
                    if is_closed(sink) and not self._counted:
                        return
                    before, spent = spent, self.effort
                    self._resting = spent >= end
                    self._awake.clear()
                    spend(spent - before)
            finally:
                self._resting = True
                self._awake.set()
                for k, task in zip(in_threads, tasks):
                    if task.done():
                        task.result()
                    else:
                        self.workers[k].interrupt()

    def _keep_advancing(self, k: int) -> None:
        while self._awake.wait() and not self._resting and not self._stops[k]:
            self._advance(k)

    def _advance(self, k: int) -> None:
        worker, share = self.workers[k], self._shares[k]
        done = worker.iterations >= share
        self._stops[k] = "iterations" if done else worker.advance(self._slice, share, self._target)
        self._efforts[k] = worker.effort

    def _follow(self, sink: Sink) -> None:
        """Take up what other engines have found."""
        self._target = -math.inf if self._sampled else target(sink)
        if (objective := sink.objective) < self._known - EPSILON and sink.diagram:
            self.adopt(sink.diagram, objective)

    def _offer(self, sink: Sink) -> None:
        best = min(self._bests(), key=lambda candidate: candidate.objective, default=None)
        if best is None or best is self._offered:
            return
        if self.effort >= self._next_offer or best.objective <= self._target:
            self._next_offer = self.effort + self._judging / _OFFERING
            self._send(sink, best)

    def _hand_in(self, sink: Sink, last: bool) -> None:
        """Offer all the workers' bests in their order, so that timing decides no tie."""
        for worker, stop in zip(self.workers, self._stops):
            if last and not stop:
                worker.wind_up()
        for best in self._bests():
            if best is not self._offered or len(self.workers) > 1:
                self._send(sink, best)

    def _send(self, sink: Sink, best: Candidate) -> None:
        self._offered = best
        if self._sampled or best.objective < sink.objective + EPSILON:
            self._follow(sink)
            self._offers += 1
            sink.offer(best.build())
            self._known = min(self._known, sink.objective)

    def _bests(self) -> list[Candidate]:
        return [worker.best for worker in self.workers if worker.best]
