"""Holding a solver's process to its deadline."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import Any

from formulations.runtime.child import Child
from oddmodels.solvers.base import Monitor

#: How long a solver may run past its deadline, or after a request to stop, before it is killed.
GRACE = 0.7


class Supervision:
    """
    Yields a process's messages until its grace is used up. Raises `Ended` if it ends before that.

    Time spent in `Monitor.stopped`, where a solve may be paused, does not count against the grace.

    Attributes
    ----------
    reason
        Why the process was asked to stop, if it was: "interrupt" or "time_limit".
    """

    def __init__(self, child: Child, deadline: float, monitor: Monitor) -> None:
        self._child, self._deadline, self._stopped = child, deadline, monitor.stopped
        self.reason: str | None = None
        monitor.started(child)

    def __iter__(self) -> Iterator[Any]:
        overtime = 0.0
        while overtime < GRACE:
            if self.reason is None:
                if self._stopped():
                    self._ask_to_stop("interrupt")
                elif overtime > GRACE / 3:
                    self._ask_to_stop("time_limit")
            since = time.monotonic()
            try:
                message = self._child.receive(0.01)
            except TimeoutError:
                pass
            else:
                yield message
            due = since if self.reason else max(since, self._deadline)
            overtime += max(time.monotonic() - due, 0.0)
        self.reason = self.reason or "time_limit"

    def _ask_to_stop(self, reason: str) -> None:
        self.reason = reason
        self._child.ask_to_stop()
