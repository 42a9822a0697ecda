"""When a heuristic stops, and what it hands back."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from oddmodels.core import Diagram, Problem


@dataclass(frozen=True)
class Budget:
    """
    The limits of one run; the first one reached ends it. A budget keeps no clock of its own.

    Attributes
    ----------
    seconds
        Wall time from the start of the run.
    iterations
        Steps in the heuristic's own unit. With it, the seed alone decides the course of the run.
    stagnation
        Whether to stop once further improvement looks unlikely.
    target
        An objective that cannot be beaten, such as a lower bound.
    cancelled
        Polled many times a second; the run ends when it returns true.
    """

    seconds: float = math.inf
    iterations: int | None = None
    stagnation: bool = True
    target: float = -math.inf
    cancelled: Callable[[], bool] = lambda: False


@dataclass(frozen=True)
class Found:
    """
    A heuristic's best legal diagram that meets the rules, or None, with its objective.

    `stop` is one of "time_limit", "iterations", "stagnation", "target" and "interrupt".
    """

    diagram: Diagram | None
    objective: float
    iterations: int
    stop: str


#: Called, in the calling thread, with each better diagram and its objective.
OnImprove = Callable[[Diagram, float], None]


@runtime_checkable
class Heuristic(Protocol):
    """A search that `solve` can give a budget, watch and resume."""

    def prepare(self, problem: Problem, announce: Callable[[str], None]) -> None:
        """Do any set-up before `run`, within the time limit. `announce` shows the user a line."""

    def run(
        self,
        problem: Problem,
        budget: Budget,
        *,
        seed: int = 0,
        threads: int = 1,
        starts: Sequence[Diagram] = (),
        on_improve: OnImprove | None = None,
    ) -> Found:
        """Search within the budget. The outcome is no worse than any start that meets the rules."""
