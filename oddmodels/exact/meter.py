"""Counting work, and deciding when to stop."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Literal

Stop = Literal["finished", "time_limit", "hopeless", "interrupt"]

#: The work between two looks at the clock. A unit is about one row visited by compiled code.
QUANTUM = 200_000
#: A task is judged once it has used this share of what was left when it began,
TRIAL = 0.1
#: and dropped if the rest looks this many times too long. Caching makes late steps cheaper.
MARGIN = 3.0


class Stopped(Exception):
    """Unwinds the search. What its caches hold stays valid."""

    def __init__(self, reason: Stop) -> None:
        super().__init__(reason)
        self.reason = reason


class Meter:
    """
    The limits of one search.

    Attributes
    ----------
    work
        The work so far, which does not depend on the machine or its load.
    progress
        The share of the present task that will be done when its present step ends.
    """

    def __init__(
        self, seconds: float, work: int | None, cancelled: Callable[[], bool] = lambda: False
    ) -> None:
        self.work = 0
        self._started, self._seconds = time.monotonic(), seconds
        self._limit = math.inf if work is None else work
        self._cancelled = cancelled
        self._next_check = QUANTUM
        self.begin()

    def _used(self) -> tuple[float, float]:
        """The shares of the time and of the work that are gone."""
        elapsed = time.monotonic() - self._started
        return (
            elapsed / self._seconds if self._seconds > 0 else 1.0,
            self.work / self._limit if self._limit > 0 else 1.0,
        )

    def begin(self) -> None:
        """Start a task, such as one size."""
        self._before, self.progress = self._used(), 1.0

    def keep_only(self, share: float) -> None:
        """Give up all but this share of what is left."""
        elapsed = time.monotonic() - self._started
        self._seconds = elapsed + share * (self._seconds - elapsed)
        self._limit = self.work + share * (self._limit - self.work)

    def spend(self, work: int) -> None:
        """Count work, and now and then `check`."""
        self.work += work
        if self.work >= self._next_check:
            self.check()

    def check(self) -> None:
        """Raise `Stopped` if it is time to."""
        self._next_check = self.work + QUANTUM
        if self._cancelled():
            raise Stopped("interrupt")
        used = self._used()
        if max(used) >= 1:
            raise Stopped("time_limit")
        for before, now in zip(self._before, used):
            spent = now - before
            needed = spent * (1 - self.progress) / self.progress
            if spent > TRIAL * (1 - before) and needed > MARGIN * (1 - now):
                raise Stopped("hopeless")
