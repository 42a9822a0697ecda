"""The books of one solve, and running one engine by itself."""

from __future__ import annotations

import math
from collections.abc import Callable

from oddmodels.core import Problem
from oddmodels.ledger.ledger import Ledger
from oddmodels.runtime.coroutine import Coroutine
from oddmodels.runtime.deadline import Deadline
from oddmodels.runtime.effort import Spend, Stopped

__all__ = ["Ledger", "Spend", "Stopped", "run_alone"]


def run_alone(
    engine: Callable[[Problem, Ledger, Spend], object],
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
