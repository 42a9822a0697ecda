"""A long-lived child process that does one run at a time, so that a fault costs only that run."""

from __future__ import annotations

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from typing import IO, Any

import psutil

from formulations.errors import OddError
from oddmodels.experiments.rows import failure_row

_ENDED = object()
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class WorkerError(OddError, RuntimeError):
    """No run can start, so that none should be recorded as failed."""


@dataclass(frozen=True)
class Job:
    """
    All that a worker needs for one run, apart from the data.

    Attributes
    ----------
    settings
        The plain values of the run.
    pieces
        Its formulation, solver, heuristic and rules, each pickled.
    data_key
        Names the data, which a worker keeps between runs.
    kill_after, memory_gb
        The limits at which the run is killed.
    keep_model
        Whether to send the diagram back.
    """

    settings: dict[str, Any]
    pieces: dict[str, bytes]
    data_key: str
    kill_after: float
    memory_gb: float | None
    keep_model: bool


def kill_family(pid: int) -> None:
    """Kill a process that we started, with the solvers that it has started."""
    family = []
    with contextlib.suppress(psutil.Error):
        parent = psutil.Process(pid)
        family = [*parent.children(recursive=True), parent]
    for process in family:
        with contextlib.suppress(psutil.Error):
            process.kill()


class Sandbox:
    """Runs jobs in a child process, and replaces the child when it crashes, hangs or swells."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._data_key: str | None = None

    def run(self, job: Job, data: bytes, cancelled: threading.Event) -> dict[str, Any] | None:
        """The record of the run, or None if it was cancelled."""
        if self._child is None or self._child.poll() is not None:
            self.close()
            self._start()
            if self._wait(300, None, cancelled) != "ready":
                said = self._last_words()
                self.close()
                if cancelled.is_set():
                    return None
                raise WorkerError(f"A worker process could not start. {said}")
        assert self._child is not None and self._child.stdin is not None
        began = time.monotonic()
        self._log.seek(0)
        self._log.truncate()
        with contextlib.suppress(OSError):  # a child that has just died is reported below
            pickle.dump((job, None if job.data_key == self._data_key else data), self._child.stdin)
            self._child.stdin.flush()
        self._data_key = job.data_key
        answer = self._wait(job.kill_after, job.memory_gb, cancelled)
        if isinstance(answer, dict):
            return answer
        message = self._explain(answer, job)
        self.close()
        if cancelled.is_set():
            return None
        return {"row": failure_row(answer, message) | {"seconds": time.monotonic() - began}}

    def _start(self) -> None:
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        paths = os.pathsep.join(os.path.abspath(path) for path in sys.path)
        # In a session of its own, the child does not see the terminal's Ctrl-C as a crash.
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "oddmodels.experiments.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=_ONE_THREAD | dict(os.environ) | {"PYTHONPATH": paths},
            start_new_session=True,
        )
        threading.Thread(
            target=_listen, args=(self._child.stdout, self._answers), daemon=True
        ).start()

    def _wait(self, seconds: float, memory_gb: float | None, cancelled: threading.Event) -> Any:
        """The child's answer, or the word for why there is none."""
        assert self._child is not None
        deadline = time.monotonic() + seconds
        while not cancelled.is_set():
            try:
                answer = self._answers.get(timeout=0.1)
                return "crash" if answer is _ENDED else answer
            except queue.Empty:
                pass
            if time.monotonic() > deadline:
                return "hang"
            if memory_gb is not None and _memory(self._child.pid) > memory_gb * 2**30:
                return "memory"
        return "cancelled"

    def _explain(self, reason: str, job: Job) -> str:
        assert self._child is not None
        if reason == "hang":
            return f"Killed after {job.kill_after:g} s. If it needs longer, raise kill_after."
        if reason == "memory":
            return (
                f"Killed above {job.memory_gb:.3g} GB. If there is more to give, raise memory_gb."
            )
        if reason != "crash":
            return ""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(5)
        code = self._child.returncode
        how = signal.strsignal(-code) if code and code < 0 else f"exit code {code}"
        return f"The process died ({how}). {self._last_words()}".strip()

    def _last_words(self) -> str:
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 4000))
        text = self._log.read().decode(errors="replace")
        _, fatal, trace = text.partition("Fatal Python error")
        return " ".join(((fatal + trace)[:400] if fatal else text[-400:]).split())

    def close(self) -> None:
        """End the child. The next run starts another."""
        child, self._child, self._data_key = self._child, None, None
        if child is None:
            return
        if child.returncode is None:
            kill_family(child.pid)
        if hasattr(os, "killpg"):
            with contextlib.suppress(OSError):  # solvers that a crash has orphaned
                os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        for stream in (child.stdin, self._log):
            with contextlib.suppress(OSError):
                stream.close()  # type: ignore[union-attr]


def _listen(stream: IO[bytes], answers: queue.SimpleQueue[Any]) -> None:
    with stream, contextlib.suppress(Exception):
        while True:
            answers.put(pickle.load(stream))
    answers.put(_ENDED)


def _memory(pid: int) -> int:
    total = 0
    with contextlib.suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in (parent, *parent.children(recursive=True)):
            total += process.memory_info().rss
    return total
