"""On large data, a search over a sample of the rows, which finds shapes many times faster."""

from __future__ import annotations

import math

import numpy as np

from warmstart.oblique.arrays import PREDICTS, VISITS
from warmstart.oblique.descent import TIE
from warmstart.oblique.walker import Snapshot, Walker
from warmstart.oblique.wander import wander


def sample_size(walker: Walker) -> int:
    """The rows that a scout would use, or 0 if the data is too small for one to pay."""
    n, p = walker.data.Z.shape
    size = max(2000, 60 * p)
    return size if n >= 4 * size else 0


class Scout:
    """Works for a walker on the full data. It ignores the rules if any of them counts rows."""

    def __init__(self, main: Walker) -> None:
        data, size = main.data, sample_size(main)
        rows = np.sort(main.noise.choice(len(data.Z), size, replace=False))
        data = data._replace(
            Z=data.Z[rows], cost=data.cost[rows], node_cost=data.node_cost * size / len(data.Z)
        )
        if max(data.offset[PREDICTS], data.offset[VISITS]) >= 0:
            data = data._replace(offset=np.full_like(data.offset, -1), upper=data.upper[:0])
        self._main, self._walker = main, Walker(data, str(main.random.random()), main.state.halt)
        self._steps = wander(self._walker, lambda: False, self._note)
        self._news: Snapshot | None = None
        self._record, self._pace, self._most = math.inf, 4, 2 * len(main.data.Z) // size

    def report(self) -> bool:
        """Search for a while. If that beats its record, hand the diagram to the main walker."""
        for _ in range(self._pace):
            if not self._walker.state.halt[0]:
                next(self._steps)
        news, self._news = self._news, None
        self._pace = min(8 * self._pace, self._most) if news else max(2, self._pace * 3 // 4)
        if news is not None:
            self._main.state.planes[news.nodes] = news.planes
            self._main.state.arcs[news.nodes] = news.arcs
            self._main.adopt(news.nodes.tolist())
        return news is not None

    def _note(self) -> None:
        if self._walker.feasible and self._walker.score < self._record - TIE:
            self._record, self._news = self._walker.score, self._walker.save()
