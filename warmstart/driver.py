"""The two ways to use a built-in heuristic: as an engine among others, or alone within a budget."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import ClassVar

import numpy as np

from oddmodels.core import Diagram, Problem
from oddmodels.core.sink import EPSILON, Incumbent, Sink, is_closed
from oddmodels.errors import InputError
from oddmodels.runtime.deadline import Deadline
from oddmodels.runtime.effort import Spend, Stopped, until
from warmstart.budget import Budget, Found, OnImprove
from warmstart.pool_tasks import run_pools
from warmstart.subsamples import subsample, subsample_sizes
from warmstart.worker import Worker
from warmstart.worker_pool import WorkerPool


@dataclass
class RunState:
    """The settings of one search, and the pools that it has formed, by their number of samples."""

    seed: int = 0
    threads: int = 1
    stagnation: bool = True
    iterations: int | None = None
    starts: Sequence[Diagram] = ()
    reproducible: bool = False
    pools: dict[int, WorkerPool] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.threads, int | np.integer) or self.threads < 1:
            raise InputError(f"threads must be a whole number of at least 1, not {self.threads!r}.")

    @property
    def done(self) -> int:
        """The iterations so far."""
        return sum(worker.iterations for pool in self.pools.values() for worker in pool.workers)


class Driver(ABC):
    """A heuristic that is made of workers. A subclass says which."""

    #: Whether large data is searched on subsamples too.
    _uses_subsamples: ClassVar[bool] = True

    @abstractmethod
    def _workers(self, problem: Problem, state: RunState, spend: Spend) -> Sequence[Worker]:
        """One worker for each thread."""

    def prepare(self, problem: Problem, announce: Callable[[str], None]) -> None:  # noqa: B027
        """See `Heuristic`. A built-in one needs no preparation."""

    def search(
        self,
        problem: Problem,
        sink: Sink,
        spend: Spend,
        *,
        seed: int = 0,
        threads: int = 1,
        stagnation: bool = True,
        iterations: int | None = None,
        starts: Sequence[Diagram] = (),
        reproducible: bool = False,
        tally: Callable[[int], object] = int,
    ) -> None:
        """
        Offer ever better diagrams to `sink`, and go on from any that it gets elsewhere.

        It ends at the sink's bound, when `spend` raises, or with `stagnation` once further gains
        look unlikely. No schedule depends on how long that will take. `starts` need not meet the
        rules. However it ends, `tally` is told the number of iterations. With `reproducible`, one
        thread calls `spend` at the same points of every run, though less often on large data.
        """
        placed = list(map(problem.place, starts))
        state = RunState(seed, threads, stagnation, iterations, placed, reproducible)
        try:
            self._search(problem, sink, spend, state)
        finally:
            tally(state.done)

    def run(
        self,
        problem: Problem,
        budget: Budget,
        *,
        seed: int = 0,
        threads: int = 1,
        starts: Sequence[Diagram] = (),
        on_improve: OnImprove | None = None,
    ) -> Found:
        """Search within the budget. The outcome is no worse than any start that meets the rules."""
        placed = [problem.place(start) for start in starts]
        state = RunState(seed, threads, budget.stagnation, budget.iterations, placed)
        return self._run(problem, budget, state, on_improve)

    def _run(
        self, problem: Problem, budget: Budget, state: RunState, on_improve: OnImprove | None
    ) -> Found:
        if problem.loss:
            raise InputError("A heuristic cannot choose leaf values. Pass it to solve as `start`.")
        if math.isnan(budget.seconds):
            raise InputError("The budget's seconds must be a number, not NaN.")
        spend = until(Deadline(budget.seconds, budget.cancelled))
        best = Incumbent(problem, budget.target, on_improve)
        for start in state.starts:
            best.offer(start)
        try:
            stop = self._search(problem, best, spend, state)
        except Stopped as stopped:
            stop = str(stopped)
        stop = "target" if is_closed(best) else stop
        return Found(best.diagram, best.objective, state.done, stop)

    def _search(self, problem: Problem, sink: Sink, spend: Spend, state: RunState) -> str:
        """The whole search. Says why it ended, unless the bound is met."""
        offer_constants(problem, sink)
        return self._run_pools(problem, sink, spend, state)

    def _run_pools(self, problem: Problem, sink: Sink, spend: Spend, state: RunState) -> str:
        """Run the workers on all samples, and in turn with them others on subsamples."""
        if len(problem.classes) < 2:
            return "stagnation"
        samples, features = problem.X.shape
        may_subsample = self._uses_subsamples and state.iterations is None
        sizes = subsample_sizes(problem) if may_subsample else [samples]
        form = partial(self._form_pool, problem, sink, spend, state)
        return run_pools(form, sizes, features, sink, spend)

    def _form_pool(
        self, problem: Problem, sink: Sink, spend: Spend, state: RunState, size: int
    ) -> WorkerPool:
        spend(0)
        sampled = size < len(problem.X)
        settings = replace(state, stagnation=True) if sampled else state
        workers = self._workers(subsample(problem, size, state.seed), settings, spend)
        pool = WorkerPool(problem, workers, state.iterations, sampled, state.reproducible)
        state.pools[size] = pool
        for start in state.starts:
            pool.adopt(start, sink.objective if start is sink.diagram else math.inf)
        return pool


def offer_constants(problem: Problem, sink: Sink) -> None:
    """Offer the bare leaves that could be the best, the cheapest first."""
    totals = np.ones(len(problem.X)) @ problem.cost  # under pieces, these are lower bounds
    for k in totals.argsort(kind="stable").tolist():
        leading = sink.diagram is not None and not sink.diagram.nodes
        if totals[k] < sink.objective + (-EPSILON if leading else EPSILON):
            sink.offer(problem.constant(k))
