"""Running the kernels on one thread, with a word to Python about every millisecond."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from formulations.runtime.effort import Spend
from oddmodels.exact.compiled.fronts import enter
from oddmodels.exact.compiled.machine import HEADER, Abandoned, Machine
from oddmodels.exact.memory import Cache, as_words, reserve

#: The effort between two reports.
QUANTUM = 1_000_000
_Callback = ctypes.CFUNCTYPE(ctypes.c_int64)


class Runner:
    """A machine, and the means to pause and stop it."""

    def __init__(self, machine: Machine, cache: Cache, spend: Spend) -> None:
        self.machine, self._cache, self._spend = machine, cache, spend
        # Kernels visit atoms in sorted order, which gets slower as they outgrow the caches.
        self._slowness = min(1 + machine.words // 1500, 8)
        self._told, machine.due = 0, QUANTUM // self._slowness

    def load(
        self, now: Sequence[np.ndarray], later: Sequence[np.ndarray], layer: int, spare: int
    ) -> None:
        """Put a front, given by masks of atoms, at the bottom of the stack."""
        s = self.machine
        reserve(s, len(now) + len(later) + spare)
        s.stack[:4] = len(now), len(later), layer, spare
        for j, inside in enumerate([*now, *later]):
            s.stack[HEADER + j * s.words : HEADER + (j + 1) * s.words] = as_words(inside)

    def run(
        self, kernel: int, cutoff: int, last: int, is_over: Callable[[], bool] = lambda: False
    ) -> int | None:
        """Call a kernel on the loaded front. Gives None if a report finds that it `is_over`."""
        errors: list[BaseException] = []
        callback = _Callback(self._reports(is_over, errors).__next__)
        self.machine.report = ctypes.c_void_p.from_buffer(callback).value or 0
        self._cache.attach(self.machine, self._spend)
        try:
            return enter(self.machine, kernel, cutoff, last)
        except Abandoned:
            if errors:
                raise errors.pop() from None
            return None

    def _reports(self, is_over: Callable[[], bool], errors: list[BaseException]) -> Iterator[int]:
        # A generator resumes inside its `try`. A function would get a Ctrl-C before it, and ctypes
        # would swallow that.
        s = self.machine
        try:
            while True:
                effort, self._told = s.effort - self._told, s.effort
                s.due = s.effort + QUANTUM // self._slowness
                self._spend(effort * self._slowness)
                self._cache.attach(s, self._spend)
                yield int(is_over())
        except GeneratorExit:
            raise
        except BaseException as error:
            errors.append(error)
        yield 1
