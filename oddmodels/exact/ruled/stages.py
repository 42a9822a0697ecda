"""
How the search under rules shares its work between relaxations and enumerations.

The weakest bound is that of a large size, while small sizes are the ones that can be gone through.
So the relaxations run ahead, and the enumerations follow beside them.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from functools import partial

from oddmodels.runtime.effort import Spend
from oddmodels.runtime.scheduler import FunctionTask, Scheduler, Slices, Task

#: Every task here goes on where it was paused, so slices can stay short.
SLICES = Slices(first=5e6, share=0.01, most=3e7)
#: What the relaxation of a size gets before its enumeration begins, and that before the next one.
HEAD_START = 1e8
#: An enumeration always settles its size, so it gets this many times the work of its relaxation.
_FAVOUR = 3

#: Works on a stage, which is a range of sizes.
Settle = Callable[[range, Spend], None]


class _Stages(Task):
    """Works on one stage after another, and drops a stage that is settled in some other way."""

    def __init__(
        self, stages: Iterable[range], settle: Settle, is_settled: Callable[[range], bool]
    ) -> None:
        self._left, self._settle, self._is_settled = deque(stages), settle, is_settled
        self._present: FunctionTask | None = None
        self.done = not self._left

    @property
    def sizes(self) -> range:
        """The present stage, or the next. It is empty after the last."""
        return self._left[0] if self._left else range(0)

    def advance(self, work: float, scheduler: Scheduler) -> None:
        if not self._is_settled(self.sizes):
            if self._present is None:
                self._present = FunctionTask(partial(self._settle, self.sizes), "ruled search")
            before = self._present.spent
            self._present.advance(work, scheduler)
            self.spent += self._present.spent - before
            if not self._present.done:
                return
        self._end_stage()

    def _end_stage(self) -> None:
        self.stop()
        self._left.popleft()
        self._present, self.done = None, not self._left

    def stop(self) -> None:
        if self._present:
            self._present.stop()


class Relaxations(_Stages):
    """
    The Lagrangian relaxations. Each has a `head_start` over the enumeration of its sizes.

    Attributes
    ----------
    follower
        The enumerations, which have the work to themselves for a while after each stage.
    """

    def __init__(
        self,
        stages: Iterable[range],
        settle: Settle,
        is_settled: Callable[[range], bool],
        head_start: float,
    ) -> None:
        super().__init__(stages, settle, is_settled)
        self.follower: Enumerations | None = None
        self._head_start, self._waits_until = head_start, 0.0

    def has_released(self, size: int) -> bool:
        """Whether the enumeration of this size may begin."""
        if size in self.sizes:
            return self._present is not None and self._present.spent > self._head_start
        return self.done or size < self.sizes.start

    def is_ready(self, total: float) -> bool:
        if self._present or not self.follower or not self.follower.is_ready(total):
            return True
        return self.follower.spent >= self._waits_until

    def _end_stage(self) -> None:
        super()._end_stage()
        if self.follower:
            self._waits_until = self.follower.spent + HEAD_START


class Enumerations(_Stages):
    """The enumerations of single sizes, which follow their `relaxations`."""

    def __init__(
        self,
        sizes: Iterable[int],
        settle: Settle,
        is_settled: Callable[[range], bool],
        relaxations: Relaxations,
    ) -> None:
        super().__init__((range(size, size + 1) for size in sizes), settle, is_settled)
        self._relaxations, relaxations.follower = relaxations, self

    def is_ready(self, total: float) -> bool:
        return not self.done and self._relaxations.has_released(self.sizes.start)

    def weight(self) -> float:
        return _FAVOUR if self.sizes.start in self._relaxations.sizes else 1
