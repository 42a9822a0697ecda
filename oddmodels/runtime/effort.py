"""How a computation without a clock is paused and ended."""

from __future__ import annotations

from collections.abc import Callable

from oddmodels.runtime.deadline import Deadline

#: Called about every millisecond with the effort since, a deterministic count of roughly
#: nanoseconds, from any thread. It may block between turns, and raises `Stopped` at the end.
Spend = Callable[[float], object]
#: The effort in one unit of `work_limit`.
WORK_UNIT = 1e9


class Stopped(BaseException):
    """Unwinds work that must end. Like KeyboardInterrupt, it passes through `except Exception`."""


def unmetered(effort: float) -> None:
    """The `Spend` that never pauses or stops."""


def until(deadline: Deadline) -> Spend:
    """The `Spend` that stops the work at a deadline."""

    def spend(effort: float) -> None:
        if reason := deadline.expired():
            raise Stopped(reason)

    return spend
