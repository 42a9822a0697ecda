"""Sharing work among tasks. Slices grow, so the time to an answer does not depend on the limit."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import NamedTuple

from oddmodels.runtime.coroutine import Coroutine
from oddmodels.runtime.effort import Spend, Stopped, unmetered


class Task(ABC):
    """
    Work that can go on in slices. A subclass says when it wants one, and how much it deserves.

    Attributes
    ----------
    spent
        Its work so far.
    done
        Whether it has nothing more to give.
    """

    spent = 0.0
    done = False

    def weight(self) -> float:
        """Its share of the work, in proportion to the weights of the others."""
        return 1.0

    def is_ready(self, total: float) -> bool:
        """Whether it wants a slice, after this much work of all the tasks."""
        return True

    def is_essential(self) -> bool:
        """Whether the scheduler goes on for its sake alone."""
        return True

    @abstractmethod
    def advance(self, work: float, scheduler: Scheduler) -> None:
        """Do about this much work, and add it to `spent`. Infinite work has no end but `done`."""

    def stop(self) -> None:  # noqa: B027
        """Give up whatever is unfinished."""


class FunctionTask(Task):
    """A plain ``function(spend)``, which is paused in `spend` when its slice is used up."""

    def __init__(self, function: Callable[[Spend], object], name: str = "task") -> None:
        self.function, self.name = function, name
        self._coroutine: Coroutine | None = None

    def advance(self, work: float, scheduler: Scheduler) -> None:
        if self._coroutine is None and work == math.inf:
            self._run_here(scheduler)
            return

        def reporting(pause: Spend) -> None:
            self.function(lambda more: (scheduler.spend(more), pause(more)))

        coroutine = self._coroutine = self._coroutine or Coroutine(reporting, self.name)
        try:
            coroutine.advance(work, scheduler.is_over)
        finally:
            self.spent, self.done = coroutine.spent, coroutine.done

    def _run_here(self, scheduler: Scheduler) -> None:
        """In the calling thread, where a debugger and a profiler expect a user's block."""

        def spend(more: float) -> None:
            self.spent += more
            scheduler.spend(more)
            if scheduler.is_over():
                raise Stopped

        self.done = True
        try:
            self.function(spend)
        except Stopped:
            return

    def stop(self) -> None:
        if self._coroutine:
            self._coroutine.stop()


class Slices(NamedTuple):
    """The heaviest task's slice is `first`, plus a `share` of all the work so far, up to `most`."""

    first: float = 1e6
    share: float = 0.15
    most: float = 3e8


class Scheduler:
    """
    Gives each slice to the ready task that has had least for its weight.

    Schedulers nest: one that runs within a task is given that task's `spend`.

    Parameters
    ----------
    tasks
        Among equals, the earlier goes first. More may be appended to `tasks` at any time.
    spend
        Told all the work of every `FunctionTask`. If it raises `Stopped`, so does the scheduler.
    is_over
        Ends the scheduler quietly, even within a slice.
    """

    def __init__(
        self,
        tasks: Iterable[Task],
        spend: Spend = unmetered,
        is_over: Callable[[], object] = bool,
        slices: Slices | None = None,
    ) -> None:
        self.tasks, self.spend, self.is_over = list(tasks), spend, is_over
        self._slices = slices or Slices()
        #: By task, the work that it has been granted, each slice divided by its weight then.
        self._served: dict[Task, float] = {}

    def run(self) -> None:
        """Give out slices until it is over or no essential task is left. Then stop all tasks."""
        try:
            while not self.is_over() and self._give_slice():
                self.spend(0)
        finally:
            with ExitStack() as stopping:  # each is stopped, even if another raises
                for task in reversed(self.tasks):
                    stopping.callback(task.stop)

    def _give_slice(self) -> bool:
        left = [task for task in self.tasks if not task.done]
        if not any(task.is_essential() for task in left):
            return False
        total, served = sum(task.spent for task in self.tasks), self._served
        ready = [task for task in left if task.is_ready(total)]
        ready = ready or [task for task in left if task.is_essential()]
        chosen = min(ready, key=lambda task: served.get(task, 0.0))
        for task in left:  # a task that sat out has no claim on the work that it missed
            served[task] = max(served.get(task, 0.0), served.get(chosen, 0.0))

        first, share, most = self._slices
        weight, before = chosen.weight(), chosen.spent
        work = min(first + share * total, most) * weight / max(task.weight() for task in ready)
        chosen.advance(math.inf if left == [chosen] and not chosen.spent else work, self)
        served[chosen] += max(chosen.spent - before, work) / weight
        return True
