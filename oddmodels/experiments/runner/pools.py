"""Where runs happen: processes on this machine, or the workers of a Dask scheduler."""

from __future__ import annotations

import contextlib
import importlib
import time
import uuid
import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import psutil

from oddmodels.errors import InputError
from oddmodels.experiments.grid.trial import Trial
from oddmodels.experiments.rows import failure_row
from oddmodels.experiments.runner.sandbox import Sandboxes, WorkerError
from oddmodels.runtime.deadline import Deadline


class LocalPool:
    """A fixed number of sandboxes, each watched by a thread."""

    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._threads = ThreadPoolExecutor(jobs)
        self._sandboxes = Sandboxes()

    def slots(self) -> int:
        """How many runs to have under way."""
        return self._jobs

    def check_solvers(self, plugins: Iterable[bytes]) -> None:
        """Raise unless every solver can run here."""
        _require(list(plugins))

    def submit(self, trial: Trial, data: bytes) -> Any:
        """Start a run, and return its future."""
        memory = psutil.virtual_memory().total / self._jobs
        return self._threads.submit(self._sandboxes.run, trial, data, memory)

    def record(self, future: Any) -> dict[str, Any] | None:
        """The outcome of a finished future; None if the run must be tried again."""
        return future.result()

    def close(self) -> None:
        """Stop all runs and processes."""
        self._sandboxes.close()
        self._threads.shutdown(cancel_futures=True)


class DaskPool:
    """
    The same, on a Dask scheduler.

    Each worker thread drives a sandbox of its own, so that a crash or a hang never reaches Dask.
    When a worker dies, the scheduler gives its runs to another. When there has been no worker for
    `worker_wait` seconds, at the start or later, the pool raises `WorkerError`.
    """

    def __init__(self, scheduler: Any, worker_wait: float) -> None:
        try:
            self._dask = importlib.import_module("distributed")
        except ImportError as error:
            raise InputError(
                "A scheduler needs Dask. In the project's folder, run: pip install '.[distributed]'"
            ) from error
        self._owns_client = not isinstance(scheduler, self._dask.Client)
        try:
            self._client = (
                self._dask.Client(scheduler, set_as_default=False)
                if self._owns_client
                else scheduler
            )
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {scheduler!r} ({error}). Start one with "
                "`dask scheduler`, and give the address that it prints. A tls:// address also "
                "needs the scheduler's certificates in Dask's configuration."
            ) from error
        self._token = uuid.uuid4().hex
        self._data: tuple[str, Any] = ("", None)
        self._futures: set[Any] = set()
        self._worker_wait = worker_wait
        self._without_workers: Deadline | None = None

    def slots(self) -> int:
        """Two runs for each thread there is now, so that none waits for the network."""
        # Each claim holds one of some 1,024 open files.
        return min(max(2 * self._threads(), 2), 900)

    def check_solvers(self, plugins: Iterable[bytes]) -> None:
        """Wait for a first worker, and raise unless every solver can run on all present."""
        if not (plugins := list(plugins)):
            return
        while not self._threads():
            time.sleep(0.2)
        with self._connected():
            faults = self._client.run(_require, plugins, on_error="return")
        for worker, fault in faults.items():
            if fault is not None:
                raise WorkerError(f"On the worker at {worker}: {fault}")

    def submit(self, trial: Trial, data: bytes) -> Any:
        """Start a run, and return its future."""
        with self._connected(), warnings.catch_warnings():
            # A task, unlike scattered data, can be done again when its worker dies.
            warnings.filterwarnings("ignore", "Sending large graph")
            if self._data[0] != trial.data.key:
                self._data = trial.data.key, self._client.submit(bytes, data, pure=False)
            future = self._client.submit(
                _run_on_worker, self._token, trial, self._data[1], pure=False
            )
        self._futures.add(future)
        return future

    def record(self, future: Any) -> dict[str, Any] | None:
        """The outcome of a finished future; None if the run must be tried again."""
        self._futures.discard(future)
        with self._connected():
            try:
                return future.result()
            except self._dask.KilledWorker:
                return {"row": failure_row("crash", "Several Dask workers died during this run.")}

    def _threads(self) -> int:
        """The threads of all workers. Raises once there have been none for too long."""
        with self._connected():
            threads = sum(self._client.nthreads().values())
        if threads:
            self._without_workers = None
        elif self._without_workers is None:
            self._without_workers = Deadline(self._worker_wait)
        elif self._without_workers.expired():
            address = self._client.scheduler.address
            raise WorkerError(
                f"The Dask scheduler has had no worker for {self._worker_wait:g} seconds. Start "
                f"one with `dask worker {address}`, and run again: finished runs are kept. If "
                "the workers stand in a queue, raise --worker-wait (`worker_wait` in Python)."
            )
        return threads

    @contextlib.contextmanager
    def _connected(self) -> Any:
        try:
            yield
        except Exception as error:
            raise WorkerError(
                f"The Dask cluster failed ({error!r}). Finished runs are kept: check the cluster, "
                "and run again to resume."
            ) from error

    def close(self) -> None:
        """Stop this grid's runs and sandboxes, and leave the cluster running."""
        with contextlib.suppress(Exception):
            if self._client.status == "running":
                self._client.cancel(list(self._futures))
                self._client.run(_close_on_worker, self._token, on_error="ignore")
        if self._owns_client:
            self._client.close()


# The state of a Dask worker process: the sandboxes of each grid.
_sandboxes: dict[str, Sandboxes] = {}


def _run_on_worker(token: str, trial: Trial, data: bytes) -> dict[str, Any] | None:
    from distributed import get_worker

    worker = get_worker()
    memory = worker.memory_manager.memory_limit or psutil.virtual_memory().total
    return _sandboxes.setdefault(token, Sandboxes()).run(
        trial, data, memory / worker.state.nthreads
    )


def _close_on_worker(token: str) -> None:
    _sandboxes.setdefault(token, Sandboxes()).close()


def _require(plugins: list[bytes]) -> None:
    import pickle

    from oddmodels.solvers import require_solver

    for plugin in plugins:
        require_solver(pickle.loads(plugin))
