"""One of the tasks that take turns in a solve."""

from __future__ import annotations

import math
from collections.abc import Callable

from oddmodels.ledger import Ledger
from oddmodels.runtime.effort import Spend
from oddmodels.runtime.memory import free_address_space, require_memory, watching_memory
from oddmodels.runtime.scheduler import FunctionTask, Scheduler
from oddmodels.solving.out_of_memory import within_memory


class Step(FunctionTask):
    """
    Work that writes to the ledger. If it runs out of memory it ends, and the other steps go on.

    Attributes
    ----------
    phase
        What its time counts towards.
    work
        Reports its effort to `spend`, and returns when it has nothing more to give.
    weights
        Its weight when it has long left the gap as it was, and when it has just narrowed it.
    ready
        Whether it wants a turn, given the effort of all the steps so far.
    essential
        Whether the solve goes on for its sake alone.
    """

    def __init__(
        self,
        ledger: Ledger,
        phase: str,
        work: Callable[[Spend], object],
        weights: tuple[float, float] = (1.0, 1.0),
        ready: Callable[[float], bool] = lambda effort: True,
        essential: Callable[[], bool] = lambda: True,
    ) -> None:
        super().__init__(lambda spend: self.work(watching_memory(spend)), phase)
        self.ledger, self.phase, self.work = ledger, phase, work
        self.weights, self.ready, self.essential = weights, ready, essential
        self._spent_at_last_gain = 0.0

    def weight(self) -> float:
        least, most = self.weights
        return least + (most - least) * (self._spent_at_last_gain / self.spent if self.spent else 1)

    def is_ready(self, total: float) -> bool:
        return self.ready(total)

    def is_essential(self) -> bool:
        return self.essential()

    def advance(self, work: float, scheduler: Scheduler) -> None:
        ledger, has_more = self.ledger, False
        before = ledger.objective, ledger.bound
        with within_memory(ledger):
            if not self.spent and free_address_space() < math.inf:
                require_memory()  # a thread that cannot start may hang the one that waits
            ledger.enter(self.phase)
            super().advance(work, scheduler)
            has_more = not self.done
        self.phase, self.done = ledger.trace.phase, not has_more
        if before != (ledger.objective, ledger.bound):
            self._spent_at_last_gain = self.spent
