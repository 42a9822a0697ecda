"""A plugin in a process of its own. It streams its findings, so killing it loses nothing."""

from __future__ import annotations

import math
import pickle
import time
import traceback
from dataclasses import replace
from functools import partial
from typing import Any

from formulations.errors import OddError, SolverError
from formulations.runtime.child import Child, Ended, Parent
from oddmodels.solvers.base import Job, Monitor, Outcome, Solver
from oddmodels.solvers.supervision import Supervision

#: The members of `Monitor` whose answer the solver waits for.
_QUESTIONS = ("separate", "advise")


class Worker:
    """Starts its process when first needed, and again after a crash or a kill."""

    def __init__(self, plugin: Solver) -> None:
        self._plugin = plugin
        self._child: Child | None = None

    def close(self) -> None:
        """End the process."""
        if self._child is not None:
            self._child.close()
            self._child = None

    def solve(self, job: Job, monitor: Monitor) -> Outcome:
        """As `Solver.solve`."""
        try:
            return self._follow(self._submit(job), job, monitor)
        except BaseException:
            self.close()  # it may be in the middle of the job
            raise

    def _submit(self, job: Job) -> Child:
        child = self._child = self._child or Child.function(_serve)
        child.ask_to_stop(False)
        try:
            child.send((self._plugin, job))
        except (TypeError, pickle.PicklingError) as error:
            raise SolverError(
                f"The plugin {self._plugin.name!r} cannot be pickled ({error}). "
                "Create its handles and connections inside solve()."
            ) from None
        return child

    def _follow(self, child: Child, job: Job, monitor: Monitor) -> Outcome:
        supervision, streamed = Supervision(child, job.deadline, monitor), Outcome("solver_error")
        try:
            for kind, value in supervision:
                if kind == "outcome":
                    asked = value.stop == "interrupt" and supervision.reason
                    return replace(value, stop=asked or value.stop)
                if kind == "error":
                    raise value
                answer = getattr(monitor, kind)(value)
                if kind in _QUESTIONS:
                    child.send(answer)
                elif kind == "bound":
                    streamed = replace(streamed, bound=value)
                elif kind == "incumbent":
                    if streamed.x is None and job.start is not None:
                        change = job.milp.objective(value) - job.milp.objective(job.start)
                        streamed = replace(streamed, took_start=abs(change) < 1e-7)
                    streamed = replace(streamed, x=value)
        except Ended:
            streamed = replace(streamed, status=f"its process crashed: {child.failure()}")
        else:
            assert supervision.reason
            when = "on request" if supervision.reason == "interrupt" else "at the deadline"
            streamed = replace(streamed, stop=supervision.reason, status=f"killed {when}")
        self.close()
        return streamed


def _serve(parent: Parent) -> None:
    kept: dict[str, Any] = {}
    while True:
        try:
            plugin, job = parent.receive()
        except Ended:
            return
        except Exception as error:
            refusal = SolverError(f"The solver's process cannot load the plugin: {error!r}")
            parent.send(("error", refusal))
            continue
        try:
            parent.send(("outcome", plugin.solve(replace(job, kept=kept), _relay(parent))))
        except OddError as error:
            parent.send(("error", error))
        except MemoryError as error:
            parent.send(("error", MemoryError(str(error))))
        except Exception:
            failure = SolverError(f"Plugin {plugin.name!r} failed:\n{traceback.format_exc()}")
            parent.send(("error", failure))


def _relay(parent: Parent) -> Monitor:
    """A monitor that passes everything on to the one in the parent."""
    best, sent_at = -math.inf, 0.0

    def tell(kind: str, value: Any) -> None:
        parent.send((kind, value))

    def ask(kind: str, value: Any) -> Any:
        tell(kind, value)
        return parent.receive()

    def bound(value: float) -> None:
        nonlocal best, sent_at
        if value > best and time.monotonic() > sent_at + 0.05:
            best, sent_at = value, time.monotonic()
            tell("bound", value)

    questions: dict[str, Any] = {kind: partial(ask, kind) for kind in _QUESTIONS}
    return Monitor(
        partial(tell, "incumbent"), bound, partial(tell, "log"), parent.stop.is_set, **questions
    )
