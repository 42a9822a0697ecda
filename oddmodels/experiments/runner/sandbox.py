"""Long-lived child processes that do one run at a time, so that a fault costs only that run."""

from __future__ import annotations

import contextlib
import faulthandler
import os
import queue
import tempfile
import threading
from typing import Any

from formulations.errors import OddError
from formulations.runtime.child import Child, Ended, Parent
from formulations.runtime.deadline import Deadline
from oddmodels.experiments.grid.trial import Trial
from oddmodels.experiments.rows import failure_row
from oddmodels.experiments.runner.bench import Bench

_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class WorkerError(OddError, RuntimeError):
    """No run can start, so that none should be recorded as failed."""


class Sandboxes:
    """As many sandboxes as there are threads that call `run`."""

    def __init__(self) -> None:
        self._idle: queue.LifoQueue[_Sandbox] = queue.LifoQueue()
        self._closed = threading.Event()

    def run(self, trial: Trial, data: bytes, memory: float) -> dict[str, Any] | None:
        """The record of the run, or None if it was cancelled. `memory` is its share, in bytes."""
        try:
            sandbox = self._idle.get_nowait()
        except queue.Empty:
            sandbox = _Sandbox(self._closed)
        try:
            return sandbox.run(trial, data, trial.whole["memory_gb"] or 0.8 * memory / 2**30)
        finally:
            self._idle.put(sandbox)
            if self._closed.is_set():
                self.close()

    def close(self) -> None:
        """Stop all runs and processes."""
        self._closed.set()
        with contextlib.suppress(queue.Empty):
            while True:
                self._idle.get_nowait().close()


class _Sandbox:
    """One child process, which is replaced when it crashes, hangs or swells."""

    def __init__(self, cancelled: threading.Event) -> None:
        self._cancelled = cancelled
        self._open = contextlib.ExitStack()
        self._child: Child | None = None
        self._data_key: str | None = None

    def run(self, trial: Trial, data: bytes, memory_gb: float) -> dict[str, Any] | None:
        if self._child is None or not self._child.alive:
            self.close()
            self._log = self._open.enter_context(tempfile.TemporaryFile("a+b", 0))  # noqa: SIM115
            env = {name: os.environ.get(name, "1") for name in _THREADS}
            self._child = self._open.enter_context(Child.function(_work, env=env, output=self._log))
            if (answer := self._wait(self._child, Deadline(300), float("inf"))) != "ready":
                self.close()
                if self._cancelled.is_set():
                    return None
                raise WorkerError(f"A worker process could not start. {answer[1]}")
        self._log.truncate(0)
        self._child.send((trial, None if trial.data.key == self._data_key else data))
        self._data_key, deadline = trial.data.key, Deadline(trial.kill_after)
        answer = self._wait(self._child, deadline, memory_gb)
        kept = {"log": self._output()} if trial.whole["log"] else {}
        if isinstance(answer, dict):
            return answer | kept
        self.close()
        if self._cancelled.is_set():
            return None
        return {"row": failure_row(*answer) | {"seconds": deadline.elapsed()}} | kept

    def _wait(self, child: Child, deadline: Deadline, memory_gb: float) -> Any:
        """The child's answer, or the reason why there is none and a message."""
        while not self._cancelled.is_set():
            try:
                return child.receive(0.1)
            except Ended:
                how = child.failure() or "exit code 0"
                return "crash", f"The process died ({how}). {self._last_words()}".strip()
            except TimeoutError:
                if deadline.expired():
                    fix = "If it needs longer, raise kill_after."
                    return "hang", f"Killed after {deadline.elapsed():.3g} s. {fix}"
                if child.memory() > memory_gb * 2**30:
                    fix = "If there is more to give, raise memory_gb."
                    return "memory", f"Killed above {memory_gb:.3g} GB. {fix}"
        return "cancelled", ""

    def _output(self, most: int = 2**26) -> str:
        """The end of what the child has printed during this run."""
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - most))
        return self._log.read().decode(errors="replace")

    def _last_words(self) -> str:
        text = self._output(4000)
        _, fatal, trace = text.partition("Fatal Python error")
        return " ".join(((fatal + trace)[:400] if fatal else text[-400:]).split())

    def close(self) -> None:
        self._child = self._data_key = None
        self._open.close()


def _work(parent: Parent) -> None:
    faulthandler.enable()
    bench = Bench()
    parent.send("ready")
    while True:
        parent.send(bench.run(*parent.receive()))
