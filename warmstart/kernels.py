"""Compiling numba kernels, and saying so when the disk cache does not have them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.types import unliteral

F = TypeVar("F", bound=Callable[..., Any])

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


class _Announcer(event.Listener):
    def __init__(self, announce: Callable[[str], None]) -> None:
        self._pending = [announce]

    def on_start(self, event: event.Event) -> None:
        if self._pending:
            self._pending.pop()(COMPILING)

    def on_end(self, event: event.Event) -> None:
        pass


def prepare(calls: Iterable[tuple[Any, Sequence[Any]]], announce: Callable[[str], None]) -> None:
    """
    Load each kernel for the types of its example arguments, without running it.

    `announce` is called once, before the first compilation, and never if all are cached.
    """
    with event.install_listener("numba:compile", _Announcer(announce)):
        for function, arguments in calls:
            function.compile(tuple(numba.typeof(argument) for argument in arguments))
