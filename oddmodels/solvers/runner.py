"""Calling a plugin so that the library, not the solver, owns the deadline."""

from __future__ import annotations

import contextlib
import math
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from dataclasses import replace
from typing import IO, Any, Self

import cloudpickle
import numpy as np

from formulations.errors import SolverError
from oddmodels.solvers.base import Job, Monitor, Outcome, Solver
from oddmodels.solvers.program import GRACE, kill, tied_to_parent

#: Up to this many nonzeros, solvers look at their clock often enough to run in this process.
IN_PROCESS_NONZEROS = 10_000


class Runner:
    """
    Runs jobs on one plugin: in this process where that is safe, and otherwise in a worker.

    A worker streams its incumbents and bounds, so killing it loses nothing. It serves all the jobs
    of one `with` block and does not outlive it.
    """

    def __init__(self, plugin: Solver) -> None:
        self.plugin = plugin
        self._worker: subprocess.Popen[bytes] | None = None
        self._inbox: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._worker is not None:
            kill(self._worker)
            self._outbox.put(None)
            self._worker = None

    def solve(self, job: Job, monitor: Monitor | None = None) -> Outcome:
        """Run one job. The outcome's bound is finite or None."""
        monitor, can = monitor or Monitor(), self.plugin.capabilities
        if not can.start:
            job = replace(job, start=None)
        small = job.milp.rows.matrix.nnz <= IN_PROCESS_NONZEROS
        if can.external or (can.interruptible and small):
            outcome = self.plugin.solve(job, monitor)
        else:
            outcome = self._in_worker(job, monitor)
        known = outcome.bound is not None and abs(outcome.bound) < 1e19
        return outcome if known else replace(outcome, bound=None)

    def _start_worker(self) -> None:
        self._worker = subprocess.Popen(
            [sys.executable, "-P", "-m", "oddmodels.solvers.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(path or "." for path in sys.path)},
            **tied_to_parent(),
        )
        self._inbox, self._outbox = queue.SimpleQueue(), queue.SimpleQueue()
        # Threads do the reading and writing, so a stuck worker can never block the clock.
        threading.Thread(
            target=receive, args=(self._worker.stdout, self._inbox), daemon=True
        ).start()
        threading.Thread(
            target=_transmit, args=(self._worker.stdin, self._outbox), daemon=True
        ).start()

    def _in_worker(self, job: Job, monitor: Monitor) -> Outcome:
        try:
            request = cloudpickle.dumps(("job", (self.plugin, job)))
        except (TypeError, pickle.PicklingError) as error:
            raise SolverError(
                f"The plugin {self.plugin.name!r} cannot be pickled ({error}). "
                "Create its handles and connections inside solve()."
            ) from None
        if self._worker is None:
            self._start_worker()
        self._outbox.put(request)

        x: np.ndarray | None = None
        bound, took_start = -math.inf, None
        stop, kill_at, status = "time_limit", job.deadline + GRACE, "killed at the deadline"
        while time.monotonic() < kill_at:
            if stop != "interrupt" and monitor.stopped():
                stop, status = "interrupt", "killed on request"
                kill_at = min(kill_at, time.monotonic() + GRACE)
                self._outbox.put(pickle.dumps(("stop", None)))
            try:
                kind, value = self._inbox.get(timeout=0.05)
            except queue.Empty:
                continue
            if kind == "outcome":
                return value
            if kind == "error":
                raise value
            if kind == "closed":
                stop, status = "solver_error", "its process crashed"
                break
            if kind == "separate":
                self._outbox.put(pickle.dumps(("cuts", monitor.separate(value))))
                continue
            getattr(monitor, kind)(value)
            if kind == "incumbent":
                if x is None and job.start is not None:
                    took_start = (
                        abs(job.milp.objective(value) - job.milp.objective(job.start)) < 1e-7
                    )
                x = value
            elif kind == "bound":
                bound = value
        self.__exit__()
        return Outcome(stop, x, bound, took_start, status)


def receive(stream: IO[bytes], inbox: queue.SimpleQueue[tuple[str, Any]]) -> None:
    """Queue each pickled message of a stream, and then ("closed", None)."""
    with stream, contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(stream))
    inbox.put(("closed", None))


def _transmit(stream: IO[bytes], outbox: queue.SimpleQueue[bytes | None]) -> None:
    with contextlib.suppress(OSError), stream:
        for message in iter(outbox.get, None):
            stream.write(message)
            stream.flush()
