"""Holding a solver's process to its deadline."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from typing import Any

from oddmodels.runtime.child import Child
from oddmodels.solvers.base import Monitor

#: How long a solver may run past its deadline, or after a request to stop, before it is killed.
GRACE = 0.7
#: The most seconds between two looks at the clock.
INTERVAL = 0.01


class Supervision:
    """
    Asks a process to stop when it should, and says when its grace is used up.

    Time spent in `Monitor.stopped`, where a solve may be paused, does not count against the grace.

    Attributes
    ----------
    reason
        Why the process was asked to stop, if it was: "interrupt" or "time_limit".
    """

    def __init__(self, child: Child, deadline: float, monitor: Monitor) -> None:
        self._child, self._deadline, self._stopped = child, deadline, monitor.stopped
        self.reason: str | None = None
        self._overtime, self._looked_at = 0.0, math.inf
        monitor.started(child)

    def expired(self) -> str | None:
        """Why the process must be killed now, if it must. Ask this every `INTERVAL` seconds."""
        due = self._looked_at if self.reason else max(self._looked_at, self._deadline)
        self._overtime += max(time.monotonic() - due, 0.0)
        if self._overtime >= GRACE:
            self.reason = self.reason or "time_limit"
            return self.reason
        if self.reason is None:
            if self._stopped():
                self._ask_to_stop("interrupt")
            elif self._overtime > GRACE / 3:
                self._ask_to_stop("time_limit")
        self._looked_at = time.monotonic()
        return None

    def __iter__(self) -> Iterator[Any]:
        """The process's messages until it has `expired`. Raises `Ended` if it ends before that."""
        while not self.expired():
            try:
                message = self._child.receive(INTERVAL)
            except TimeoutError:
                continue
            yield message

    def _ask_to_stop(self, reason: str) -> None:
        self.reason = reason
        self._child.ask_to_stop()
