"""One search from the root, on any number of threads."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from oddmodels.exact.compiled.machine import BEST, FOUND, HUGE, MOVE
from oddmodels.exact.runner import Runner

#: The effort after which other threads join in, and between two finds that are handed on.
PATIENCE = 4_000_000


@dataclass
class SearchAttempt:
    """
    All threads search the whole problem, each from another feature. What one has settled the
    others find in the cache, so they divide the work at whatever level they meet.

    Attributes
    ----------
    atoms, layer, nodes
        The root's mask of atoms, its layer, and the most nodes, the root included.
    cutoff
        Gives the cost to beat, which may fall at any time.
    take
        Called on the first thread with the root's move and the cost of ever better solutions.
    enough
        A solution that costs no more than this ends the search.
    effort
        What the first thread may spend.
    """

    atoms: np.ndarray
    layer: int
    nodes: int
    cutoff: Callable[[], int]
    take: Callable[[int, int], object]
    enough: int = 0
    effort: float = math.inf
    _found: tuple[int, int] = (HUGE, 0)
    _taken: int = HUGE
    _bound: int | None = None
    _over: bool = False
    _errors: list[BaseException] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def run(self, first: Runner, others: Callable[[], Sequence[Runner]]) -> int | None:
        """The least cost or a bound of at least the cutoff. None if the effort ran out."""
        start = handed = first.machine.effort
        threads: list[threading.Thread] = []

        def is_over() -> bool:
            nonlocal handed
            now = first.machine.effort
            self._share(first)
            if now - handed >= PATIENCE:
                if handed == start:
                    for runner in others():
                        thread = threading.Thread(target=self._help, args=(runner,))
                        thread.start()
                        threads.append(thread)
                handed = now
                self._hand_on()
            return self._over or now - start >= self.effort

        try:
            self._search(first, is_over)
        finally:
            self._over = True
            for thread in threads:
                thread.join()
        if self._errors:
            raise self._errors[0]
        self._hand_on()
        return self._bound

    def _search(self, runner: Runner, is_over: Callable[[], bool]) -> None:
        runner.load([self.atoms], [], self.layer, self.nodes - 1)
        cutoff = min(self.cutoff(), self._found[0])
        bound = runner.run(runner.machine.expand, cutoff, self.enough, is_over)
        self._share(runner)
        if bound is not None:
            self._bound, self._over = bound, True

    def _help(self, runner: Runner) -> None:
        try:
            self._search(runner, partial(self._share, runner))
        except BaseException as error:
            self._errors.append(error)
            self._over = True

    def _share(self, runner: Runner) -> bool:
        """Exchange news with a thread's root, and say whether the attempt is over."""
        root = runner.machine.stack
        with self._lock:
            self._found = min(self._found, (int(root[FOUND]), int(root[MOVE])))
        root[BEST] = min(root[BEST], self._found[0], self.cutoff())
        return self._over

    def _hand_on(self) -> None:
        cost, move = self._found
        if cost < min(self._taken, self.cutoff()):
            self._taken = cost
            self.take(move, cost)
