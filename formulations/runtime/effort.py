"""How a computation without a clock is paused and ended."""

from __future__ import annotations

from collections.abc import Callable

from formulations.runtime.deadline import Deadline

#: Called about every millisecond with the effort since, a deterministic count of roughly
#: nanoseconds. It may block while other work has its turn, and raises `Stopped` at the end.
Spend = Callable[[int], object]


class Stopped(Exception):
    """Raised by a `Spend` when the work must end. The argument, if any, is the reason."""


def unmetered(effort: int) -> None:
    """The `Spend` that never pauses or stops."""


def until(deadline: Deadline) -> Spend:
    """The `Spend` that stops the work at a deadline."""

    def spend(effort: int) -> None:
        if reason := deadline.expired():
            raise Stopped(reason)

    return spend
