"""Compiling numba kernels, and saying so when the disk cache does not have them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.types import unliteral

from warmstart.second_compiler import SecondCompiler, Typed

F = TypeVar("F", bound=Callable[..., Any])
#: A kernel, with arguments of the types that it is called with.
Call = tuple[Any, Sequence[Any]]

COMPILING = "Compiling the search for this machine. It takes some seconds and happens only once."


def kernel(function: F, **options: Any) -> F:
    """Compile on first use. A kernel frees the GIL, cannot allocate and counts no references."""
    options |= {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no writable cache folder: compile in each process
        return numba.njit(**options)(function)


def inner(function: F) -> F:
    """A kernel that only other kernels may call. Having no Python entry halves its compile time."""
    compiled: Any = kernel(function, no_cpython_wrapper=True)
    template = compiled.get_call_template
    # numba would compile the function again for each constant that it is called with.
    compiled.get_call_template = lambda args, kws: template(tuple(map(unliteral, args)), kws)
    return compiled


class _Batch(event.Listener):
    """Kernels to load. At the first that is not cached, a second process starts on the last."""

    def __init__(self, announce: Callable[[str], None]) -> None:
        self.kernels: list[Typed] = []
        self.callees: list[Typed] = []
        self._announce = announce
        self._second: SecondCompiler | None = None

    def load(self) -> None:
        try:
            with event.install_listener("numba:compile", self):
                for function, types in self.kernels:
                    function.compile(types)
        finally:
            if self._second:
                self._second.stop()

    def on_start(self, event: event.Event) -> None:
        if self._second is None:
            self._announce(COMPILING)
            self._second = SecondCompiler([*self.callees, *self.kernels[:0:-1]])

    def on_end(self, event: event.Event) -> None:
        pass


_OPEN: ContextVar[_Batch | None] = ContextVar("batch", default=None)


@contextmanager
def together(announce: Callable[[str], None]) -> Iterator[_Batch]:
    """Put off each `prepare` inside until the end, so that two cores can share all their work."""
    if batch := _OPEN.get():
        yield batch
        return
    batch = _Batch(announce)
    token = _OPEN.set(batch)
    try:
        yield batch
    finally:
        _OPEN.reset(token)
    batch.load()


def prepare(
    calls: Iterable[Call], announce: Callable[[str], None], callees: Iterable[Call] = ()
) -> None:
    """
    Load each kernel for the types of its example arguments, without running it.

    `announce` is called once, before the first compilation, and never if all are cached.
    `callees` are inner kernels that a second core can have ready by the time they are needed.
    """
    with together(announce) as batch:
        for into, some in ((batch.kernels, calls), (batch.callees, callees)):
            into.extend((f, tuple(map(numba.typeof, arguments))) for f, arguments in some)
