"""Stopping on Ctrl-C, and stopping Python code that never looks at the clock."""

from __future__ import annotations

import ctypes
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def ctrl_c_sets(flag: threading.Event) -> Iterator[None]:
    """The first Ctrl-C asks for an orderly stop; a second raises KeyboardInterrupt as usual."""
    previous = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(previous):
        yield
        return
    pressed: list[int] = []

    def handle(number: int, _: Any) -> None:
        if pressed:
            raise KeyboardInterrupt
        pressed.append(number)
        flag.set()

    signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


class Tripped(BaseException):
    """Raised inside `tripwire`. Like KeyboardInterrupt, it passes through `except Exception`."""


@contextmanager
def tripwire(condition: Callable[[], object]) -> Iterator[None]:
    """
    Raise `Tripped` in this thread soon after `condition` turns true.

    Blocks are plain Pyomo and users' heuristics plain functions, so neither can be asked to poll.
    """
    raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
    thread = ctypes.c_ulong(threading.get_ident())
    over, lock = threading.Event(), threading.Lock()

    def watch() -> None:
        while not over.wait(0.05):
            if condition():
                with lock:
                    if not over.is_set():
                        raise_in(thread, ctypes.py_object(Tripped))
                # Finalisers and bare `except` clauses can swallow it, so it may be sent again.
                over.wait(0.5)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        try:
            with lock:
                over.set()
        finally:
            over.set()
