"""Sharing a heuristic's work between its search on all samples and those on subsamples."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

from oddmodels.core.sink import Sink, is_closed
from oddmodels.runtime.effort import Spend
from oddmodels.runtime.scheduler import Scheduler, Slices, Task
from warmstart.worker_pool import WorkerPool

_FIRST_SLICE, _PER_VALUE = 2e8, 300  # the work of a pool's first slice
_REPEATS = 3  # slices on end for a subsample, while each improves the incumbent


class _PoolTask(Task):
    """A pool as a task. It is formed at its first slice, as sorting large data takes long."""

    def __init__(self, form: Callable[[], WorkerPool], sink: Sink, spend: Spend) -> None:
        self._form, self._sink, self._spend = form, sink, spend
        self.pool: WorkerPool | None = None

    def advance(self, work: float, scheduler: Scheduler) -> None:
        pool = self.pool = self.pool or self._form()
        pool.work(self._sink, self._spend, work)
        self.spent, self.done = pool.effort, pool.stop is not None


class _SubsampleTask(_PoolTask):
    """A pool on a subsample. Its share halves whenever it brings no gain."""

    def __init__(
        self, form: Callable[[], WorkerPool], sink: Sink, spend: Spend, share: float
    ) -> None:
        super().__init__(form, sink, spend)
        self._share = share

    def weight(self) -> float:
        return self._share

    def is_essential(self) -> bool:
        return False

    def advance(self, work: float, scheduler: Scheduler) -> None:
        for _ in range(_REPEATS):
            before = self._sink.objective
            super().advance(work, scheduler)
            if self._sink.objective >= before:
                self._share /= 2
                return
            if self.done or scheduler.is_over():
                return


def run_pools(
    form: Callable[[int], WorkerPool], sizes: Sequence[int], features: int, sink: Sink, spend: Spend
) -> str:
    """
    Search on each of the rising numbers of samples in turn, and say why that ended.

    It ends when the sink's bound is met, or when the pool on all samples has finished.
    """
    *smaller, largest = (_FIRST_SLICE + _PER_VALUE * size * features for size in sizes)
    subsamples = [
        _SubsampleTask(partial(form, size), sink, spend, first / largest)
        for size, first in zip(sizes, smaller)
    ]
    whole = _PoolTask(partial(form, sizes[-1]), sink, spend)
    slices = Slices(first=largest, share=0.5, most=math.inf)
    Scheduler([*subsamples, whole], is_over=partial(is_closed, sink), slices=slices).run()
    return (whole.pool and whole.pool.stop) or "target"
