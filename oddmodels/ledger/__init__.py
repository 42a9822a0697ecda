"""The books of one solve, and the contract of an engine that writes to them."""

from __future__ import annotations

import math
from collections.abc import Callable

from formulations.core import Problem
from formulations.runtime.coroutine import Coroutine
from formulations.runtime.deadline import Deadline
from formulations.runtime.effort import Spend, Stopped
from oddmodels.ledger.ledger import Ledger

__all__ = ["Engine", "Ledger", "Spend", "Stopped", "run_alone"]

#: An engine keeps no clock. It offers and claims as it goes, reports its effort to `spend`, and
#: rerunning when it has nothing more to give. Its claims speak of the problem alone, so it counts
#: on its own best diagram even when the ledger refuses that.
Engine = Callable[[Problem, Ledger, Spend], object]


def run_alone(
    engine: Engine,
    problem: Problem,
    seconds: float = math.inf,
    *,
    effort: float = math.inf,
    threads: int = 1,
) -> Ledger:
    """The ledger after one engine has run by itself, within a time and an effort."""
    ledger = Ledger(problem, Deadline(seconds), threads=threads)
    running = Coroutine(lambda spend: engine(problem, ledger, spend))
    try:
        running.advance(effort, ledger.deadline.expired)
    finally:
        running.stop()
    return ledger
