"""Long-lived child processes that do one run at a time, so that a fault costs only that run."""

from __future__ import annotations

import contextlib
import faulthandler
import math
import os
import queue
import tempfile
import threading
from collections.abc import Callable
from typing import Any

from oddmodels.errors import OddError
from oddmodels.experiments.grid.trial import Trial
from oddmodels.experiments.rows import failure_row
from oddmodels.experiments.runner.bench import Bench
from oddmodels.runtime.deadline import Deadline
from oddmodels.runtime.remote import Caller, Crashed, Expired, Failed, Remote

_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
#: The seconds between two looks at a run's time and memory.
_INTERVAL = 0.1


class WorkerError(OddError, RuntimeError):
    """No run can start, so that none should be recorded as failed."""


class _Fault(Exception):
    """A call that gave no answer. Its arguments are the kind of fault and a message."""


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
        self._remote: Remote | None = None
        self._data_key: str | None = None

    def run(self, trial: Trial, data: bytes, memory_gb: float) -> dict[str, Any] | None:
        try:
            if self._remote is None or not self._remote.alive:
                self._start()
        except _Fault as fault:
            self.close()
            if self._cancelled.is_set():
                return None
            raise WorkerError(f"A worker process could not start. {fault.args[1]}") from None
        self._log.truncate(0)
        unknown = None if trial.data.key == self._data_key else data
        self._data_key, deadline = trial.data.key, Deadline(trial.kill_after)
        try:
            record = self._call(deadline, memory_gb, _run, trial, unknown)
        except _Fault as fault:
            row = failure_row(*fault.args) | {"seconds": deadline.elapsed()}
            record = {"row": row} | self._kept_log(trial)
            self.close()
            return None if self._cancelled.is_set() else record
        return record | self._kept_log(trial)

    def _start(self) -> None:
        self.close()
        self._log = self._open.enter_context(tempfile.TemporaryFile("a+b", 0))  # noqa: SIM115
        env = {name: os.environ.get(name, "1") for name in _THREADS}
        self._remote = self._open.enter_context(Remote(_INTERVAL, env, self._log))
        self._call(Deadline(300), math.inf, _set_up)

    def _call(
        self, deadline: Deadline, memory_gb: float, function: Callable[..., Any], *arguments: Any
    ) -> Any:
        """What a function returns in the child, within these limits. Raises `_Fault` otherwise."""
        remote = self._remote
        assert remote is not None

        def expired() -> str | None:
            if self._cancelled.is_set():
                return "cancelled"
            if deadline.elapsed() < _INTERVAL:  # measuring memory would slow the shortest runs
                return None
            if deadline.expired():
                return "hang"
            return "memory" if remote.child.memory() > memory_gb * 2**30 else None

        try:
            return remote.call(function, *arguments, expired=expired)
        except Crashed as how:
            message = f"The process died ({how}). {self._last_words()}".strip()
            raise _Fault("crash", message) from None
        except Failed as failure:
            raise _Fault("crash", f"The process failed with {failure.summary}") from None
        except MemoryError:
            raise _Fault("crash", "The process ran out of memory.") from None
        except Expired as reason:
            messages = {
                "hang": f"Killed after {deadline.elapsed():.3g} s. "
                "If it needs longer, raise kill_after.",
                "memory": f"Killed above {memory_gb:.3g} GB. "
                "If there is more to give, raise memory_gb.",
            }
            raise _Fault(str(reason), messages.get(str(reason), "")) from None

    def _kept_log(self, trial: Trial) -> dict[str, str]:
        return {"log": self._output()} if trial.whole["log"] else {}

    def _output(self, most: int = 2**26) -> str:
        """The end of what the child has printed during this run."""
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - most))
        return self._log.read().decode(errors="replace")

    def _last_words(self) -> str:
        text = self._output(4000)
        _, fatal, trace = text.partition("Fatal Python error")
        return " ".join(((fatal + trace)[:400] if fatal else text[-400:]).split())

    def close(self) -> None:
        self._remote = self._data_key = None
        self._open.close()


def _set_up(caller: Caller) -> None:
    faulthandler.enable()
    caller.kept["bench"] = Bench()


def _run(caller: Caller, trial: Trial, data: bytes | None) -> dict[str, Any]:
    return caller.kept["bench"].run(trial, data)
