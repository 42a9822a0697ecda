"""One search from the root, on any number of threads."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from oddmodels.exact.worker import Worker
from oddmodels.native import exact as native

#: The effort after which other threads join in, and between two finds that are handed on.
PATIENCE = 4_000_000


@dataclass
class SearchAttempt:
    """
    All threads search the whole problem, each from another feature. What one has settled the
    others find in the cache, so they divide the work at whatever level they meet.

    Attributes
    ----------
    items, layer, nodes
        The root's mask of items, its layer, and the most nodes, the root included.
    cutoff
        Gives the cost to beat, which may fall at any time.
    take
        Called on the first thread with the root's move and the cost of ever better solutions.
    enough
        A solution that costs no more than this ends the search.
    effort
        What the first thread may spend.
    """

    items: np.ndarray
    layer: int
    nodes: int
    cutoff: Callable[[], int]
    take: Callable[[native.Move, int], object]
    enough: int = 0
    effort: float = math.inf
    _found: native.Answer | None = None
    _taken: int = native.INFINITE
    _bound: int | None = None
    _over: bool = False
    _errors: list[BaseException] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def run(self, first: Worker, others: Callable[[], Sequence[Worker]]) -> int | None:
        """The least cost or a bound of at least the cutoff. None if the effort ran out."""
        start = handed = first.native.work
        threads: list[threading.Thread] = []

        def is_over() -> bool:
            nonlocal handed
            now = first.native.work
            self._share(first)
            if now - handed >= PATIENCE:
                if handed == start:
                    for worker in others():
                        thread = threading.Thread(target=self._help, args=(worker,))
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

    def _search(self, worker: Worker, is_over: Callable[[], bool]) -> None:
        root = self.items, self.layer, self.nodes
        bound = worker.solve_root(*root, self._least_cutoff(), self.enough, is_over)
        self._share(worker)
        if bound is not None:
            self._bound, self._over = bound, True

    def _help(self, worker: Worker) -> None:
        try:
            self._search(worker, partial(self._share, worker))
        except BaseException as error:
            self._errors.append(error)
            self._over = True

    def _share(self, worker: Worker) -> bool:
        """Exchange news with a thread's root, and say whether the attempt is over."""
        found = worker.native.found
        with self._lock:
            if found.cost < (self._found.cost if self._found else native.INFINITE):
                self._found = found
        worker.native.lower_cutoff(self._least_cutoff())
        return self._over

    def _least_cutoff(self) -> int:
        return min(self.cutoff(), self._found.cost) if self._found else self.cutoff()

    def _hand_on(self) -> None:
        if (found := self._found) and found.cost < min(self._taken, self.cutoff()):
            self._taken = found.cost
            self.take(found.move, found.cost)
