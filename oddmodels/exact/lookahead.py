"""Good deep trees, from judging each upper split by a quick completion of the tree below it."""

from __future__ import annotations

import numpy as np

from oddmodels.core.sink import Sink
from oddmodels.exact.class_table import ClassTable
from oddmodels.exact.search import ExactSearch
from oddmodels.exact.subtrees import reoptimised
from oddmodels.runtime.effort import Spend
from oddmodels.runtime.scheduler import Scheduler, Task

#: Each pass tries this many times the splits of the one before.
_GROWTH = 3


class Lookahead(Task):
    """Grows whole trees, in which each node tries ever more splits. A pass is not paused."""

    def __init__(self, search: ExactSearch, sink: Sink, spend: Spend) -> None:
        self._search, self._sink, self._spend = search, sink, spend
        self._width = 1

    def is_essential(self) -> bool:
        return False

    def advance(self, work: float, scheduler: Scheduler) -> None:
        search, start = self._search, self._search.effort
        everyone = np.ones(len(search.problem.X), bool)
        while not self.done and (before := search.effort) < start + work:
            tree = search.look_ahead(everyone, 0, self._width)
            # The incumbent has had its lowest layers solved, so a fair rival needs that too.
            if not self._sink.offer(tree) and isinstance(search.table, ClassTable):
                effort = search.effort - before
                self._sink.offer(reoptimised(search, tree, 3, self._spend, effort)[0])
            self.done = self._width >= search.table.numbering[-1]
            self._width *= _GROWTH
        self.spent += search.effort - start
