"""The one clock."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Literal


class Deadline:
    """
    A time limit that starts now, and a way to be cancelled before it. Any thread may ask it.

    Attributes
    ----------
    began, at
        The start and the end on the `time.monotonic` clock, which child processes share.
    work_left
        The effort that may still be spent, in the unit of `Spend`.
    """

    def __init__(self, seconds: float = math.inf, cancelled: Callable[[], object] = bool) -> None:
        self.began = time.monotonic()
        self.at = self.began + seconds
        self.cancelled = cancelled
        self.work_left = math.inf

    @property
    def counts_work(self) -> bool:
        """Whether there is a limit on the work, so that the clock must decide nothing."""
        return self.work_left < math.inf

    def elapsed(self) -> float:
        """Seconds since the start."""
        return time.monotonic() - self.began

    def remaining(self) -> float:
        """Seconds until the end, or 0."""
        return max(self.at - time.monotonic(), 0.0)

    def expired(self) -> Literal["interrupt", "time_limit", "work_limit"] | None:
        """Why the work must end now, if it must."""
        return self.cut_short() or ("work_limit" if self.work_left <= 0 else None)

    def cut_short(self) -> Literal["interrupt", "time_limit"] | None:
        """As `expired`, for the reasons that depend on the moment of asking."""
        if self.cancelled():
            return "interrupt"
        return "time_limit" if time.monotonic() >= self.at else None

    def within(self, seconds: float) -> Deadline:
        """A deadline for a part of the work: at most this long, and cancelled with the whole."""
        return Deadline(min(seconds, self.remaining()), self.cancelled)

    def with_grace(self) -> Deadline:
        """
        A deadline for the first diagram, which a late start must not cost.

        Imports can use up a short limit. So this one lasts a second from now if that ends later,
        or as long as the whole limit if that is shorter than a second.
        """
        return Deadline(max(self.remaining(), min(self.at - self.began, 1.0)), self.cancelled)
