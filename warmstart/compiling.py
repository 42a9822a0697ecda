"""Compiling kernels in child processes, which leave the caller free and can be ended at once."""

from __future__ import annotations

import contextlib
import os
import pkgutil
import subprocess
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numba

from formulations.runtime.child import Child, Ended, Parent
from formulations.runtime.effort import Spend, unmetered
from formulations.runtime.memory import require_memory
from warmstart.native import cache
from warmstart.native.pipeline import hurry

COMPILING = "Compiling the search for this machine. It takes some seconds and happens only once."
NOT_KEPT = (
    "Compiling the search for this machine. It takes some seconds on every run, because the result "
    f"cannot be kept in {{}}. Set {cache.VARIABLE} to a writable folder with free space."
)
_MOST_CHILDREN = 4
_GLANCE = 0.01  # seconds between two calls of `spend`

#: A kernel, with arguments of the types that it is called with.
Call = tuple[Any, Sequence[Any]]
#: A kernel and its argument types.
Typed = tuple[Any, tuple[Any, ...]]


def typed(call: Call) -> Typed:
    """What tells one compiled kernel from another."""
    return call[0], tuple(map(_type_of, call[1]))


def _type_of(example: Any) -> Any:
    # Every solve asks for dozens, and `numba.typeof` is slow even for these common cases.
    if type(example) is int:
        return numba.int64
    return getattr(example, "_numba_type_", None) or numba.typeof(example)


class Compilation:
    """
    Kernels on their way. Those that the cache lacks are compiled, in order, from now on.

    Compilations share one queue and its children, so none does another's work again. Closing one
    drops what no other wants, and closing the last ends the children.

    Parameters
    ----------
    calls
        Kernels, each with example arguments.
    announce
        Called at once, and only if something must be compiled.
    """

    def __init__(self, calls: Iterable[Call], announce: Callable[[str], None]) -> None:
        wanted = dict.fromkeys(map(typed, calls))
        self._unloaded = [(f, types) for f, types in wanted if types not in f.overloads]
        self.missing = [(f, types) for f, types in self._unloaded if not f.cache.fetch(types)]
        if self.missing:
            kept = cache.writable_folder()
            announce(COMPILING if kept else NOT_KEPT.format(cache.folders()[-1]))
            _workshop.take_on(self)

    def ready(self) -> bool:
        """Whether the kernels can be called without a wait. They are then loaded."""
        if _workshop.is_busy_with(self.missing):
            return False
        # What a child failed at is compiled here, where an error can be seen.
        for function, types in self._unloaded:
            if types not in function.overloads:
                require_memory()  # LLVM ends the process if it runs out
                function.compile(types)
        return True

    def wait(self, spend: Spend = unmetered) -> None:
        """Return when ready. `spend` can end the wait, which is no effort of an engine."""
        while not self.ready():
            _workshop.progress.wait(_GLANCE)
            spend(0)

    def close(self) -> None:
        """Give up what is not done yet. What is done stays in the cache."""
        _workshop.drop(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Workshop:
    """The queue of kernels, and a thread for each child that works it off."""

    def __init__(self) -> None:
        self.progress = threading.Event()
        self._lock = threading.Lock()
        self._clients: list[Compilation] = []
        self._queue: list[Typed] = []
        self._at_work: dict[Child, Typed] = {}

    def take_on(self, client: Compilation) -> None:
        with self._lock:
            self._clients.append(client)
            known = {*self._queue, *self._at_work.values()}
            self._queue += [job for job in client.missing if job not in known]
            while self._queue and len(self._at_work) < min(_cores(), _MOST_CHILDREN):
                job = self._queue.pop(0)
                with contextlib.suppress(OSError):
                    child = Child.function(_compile_on_request, output=subprocess.DEVNULL)
                    self._at_work[child] = job
                    threading.Thread(target=self._attend, args=(child, job), daemon=True).start()

    def is_busy_with(self, jobs: Sequence[Typed]) -> bool:
        with self._lock:
            self.progress.clear()
            return not {*self._queue, *self._at_work.values()}.isdisjoint(jobs)

    def drop(self, client: Compilation) -> None:
        with self._lock:
            self._clients = [other for other in self._clients if other is not client]
            wanted = {job for other in self._clients for job in other.missing}
            self._queue = [job for job in self._queue if job in wanted]
            for child in [] if self._queue else list(self._at_work):
                if self._at_work[child] not in wanted:
                    del self._at_work[child]
                    child.close()

    def _attend(self, child: Child, job: Typed | None) -> None:
        while job:
            function, types = job
            # By name, since a kernel that was pickled has lost its cache.
            child.send((f"{function.__module__}:{function.__name__}", types))
            with contextlib.suppress(Ended):
                function.cache.held[types] = child.receive()
            with self._lock:
                job = self._queue.pop(0) if self._queue and child in self._at_work else None
                if job:
                    self._at_work[child] = job
                else:
                    self._at_work.pop(child, None)
                    child.close()
                self.progress.set()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _compile_on_request(parent: Parent) -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # the caller has a first diagram to show
    hurry()
    while True:
        name, types = parent.receive()
        function = pkgutil.resolve_name(name)
        function.compile(types)
        parent.send(function.cache.held[types])


_workshop = _Workshop()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_workshop.__init__)  # type: ignore[misc]
