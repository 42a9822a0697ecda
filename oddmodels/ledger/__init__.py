"""The books of one solve, and the contract of an engine that writes to them."""

from __future__ import annotations

import math
from collections.abc import Callable

from formulations.core import Problem
from formulations.runtime.deadline import Deadline
from formulations.runtime.turns import Spend, Stopped, Turns
from oddmodels.ledger.ledger import Ledger

__all__ = ["Engine", "Ledger", "Spend", "Stopped", "run_alone"]

#: An engine keeps no clock. It offers and claims as it goes, reports its effort to `spend`, and
#: returns when it has nothing more to give. Its claims speak of the problem alone, so it counts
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
    turns = Turns(lambda spend: engine(problem, ledger, spend))
    try:
        turns.advance(effort, ledger.deadline.expired)
    finally:
        turns.stop()
    return ledger
