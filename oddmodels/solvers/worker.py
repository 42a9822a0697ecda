"""A plugin in a process of its own. It streams its findings, so killing it loses nothing."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from oddmodels.errors import SolverError
from oddmodels.runtime.remote import Caller, Crashed, Expired, Failed, NotLoaded, NotSent, Remote
from oddmodels.solvers.base import Job, Monitor, Outcome, Solver
from oddmodels.solvers.supervision import INTERVAL, Supervision


class Worker:
    """Starts its process when first needed, and again after a crash or a kill."""

    def __init__(self, plugin: Solver) -> None:
        self._plugin = plugin
        self._remote = Remote(INTERVAL)

    def close(self) -> None:
        """End the process."""
        self._remote.close()

    def solve(self, job: Job, monitor: Monitor) -> Outcome:
        """As `Solver.solve`."""
        supervision = Supervision(self._remote.child, job.deadline, monitor)
        findings = _Findings(job, monitor)
        try:
            outcome = self._remote.call(
                _solve, self._plugin, job, callbacks=findings.callbacks, expired=supervision.expired
            )
        except Crashed as how:
            return replace(findings.outcome, status=f"its process crashed: {how}")
        except Expired:
            assert supervision.reason
            when = "on request" if supervision.reason == "interrupt" else "at the deadline"
            return replace(findings.outcome, stop=supervision.reason, status=f"killed {when}")
        except Failed as failure:
            raise SolverError(self._explain(failure)) from None
        asked = outcome.stop == "interrupt" and supervision.reason
        return replace(outcome, stop=asked or outcome.stop)

    def _explain(self, failure: Failed) -> str:
        if isinstance(failure, NotSent):
            return (
                f"The plugin {self._plugin.name!r} cannot be pickled ({failure.summary}). "
                "Create its handles and connections inside solve()."
            )
        if isinstance(failure, NotLoaded):
            return f"The solver's process cannot load the plugin: {failure.summary}"
        return f"Plugin {self._plugin.name!r} failed:\n{failure.trace}"


class _Findings:
    """Passes a solver's reports to a monitor, and keeps the `outcome` that they amount to."""

    def __init__(self, job: Job, monitor: Monitor) -> None:
        self._job, self._monitor = job, monitor
        self.outcome = Outcome("solver_error")

    @property
    def callbacks(self) -> dict[str, Callable[[Any], Any]]:
        return {
            "incumbent": self._incumbent,
            "bound": self._bound,
            "log": self._monitor.log,
            "separate": self._monitor.separate,
            "advise": self._monitor.advise,
        }

    def _incumbent(self, x: np.ndarray) -> None:
        self._monitor.incumbent(x)
        milp, start = self._job.milp, self._job.start
        if self.outcome.x is None and start is not None:
            change = milp.objective(x) - milp.objective(start)
            self.outcome = replace(self.outcome, took_start=abs(change) < 1e-7)
        self.outcome = replace(self.outcome, x=x)

    def _bound(self, value: float) -> None:
        self._monitor.bound(value)
        self.outcome = replace(self.outcome, bound=value)


def _solve(caller: Caller, plugin: Solver, job: Job) -> Outcome:
    """Solve with a monitor that passes everything on to the one in the calling process."""
    best, sent_at = -math.inf, 0.0

    def bound(value: float) -> None:
        nonlocal best, sent_at
        if value > best and time.monotonic() > sent_at + 0.05:
            best, sent_at = value, time.monotonic()
            caller.tell("bound", value)

    monitor = Monitor(
        incumbent=partial(caller.tell, "incumbent"),
        bound=bound,
        log=partial(caller.tell, "log"),
        stopped=caller.stop.is_set,
        separate=partial(caller.ask, "separate"),
        advise=partial(caller.ask, "advise"),
    )
    return plugin.solve(replace(job, kept=caller.kept), monitor)
