"""Where a search hands in its diagrams, and learns of better ones."""

from __future__ import annotations

import math
from typing import Protocol

from formulations.core import Diagram, Problem
from warmstart.budget import OnImprove

EPSILON = 1e-12  # objectives closer than this are equal


class Sink(Protocol):
    """What a search needs of the ledger. Other engines may improve it between two looks."""

    @property
    def objective(self) -> float:
        """That of `diagram`, or infinity."""

    @property
    def diagram(self) -> Diagram | None:
        """The best diagram accepted so far."""

    @property
    def bound(self) -> float | None:
        """An objective that cannot be beaten, if one is known."""

    def offer(self, diagram: Diagram) -> object:
        """Judge a diagram, which may be refused."""


def target(sink: Sink) -> float:
    """The objective at or below which nothing is left to gain."""
    bound = sink.bound
    return -math.inf if bound is None else bound + EPSILON


def is_closed(sink: Sink) -> bool:
    """Whether the incumbent cannot be beaten."""
    return sink.objective <= target(sink)


class Incumbent:
    """The sink of a heuristic that runs alone: the best diagram that meets the rules."""

    def __init__(
        self, problem: Problem, bound: float = -math.inf, on_improve: OnImprove | None = None
    ) -> None:
        self._problem, self._on_improve = problem, on_improve
        self.diagram: Diagram | None = None
        self.objective, self.bound = math.inf, bound

    def offer(self, diagram: Diagram) -> None:
        """Keep a diagram that is better, or as good and no larger."""
        problem = self._problem
        objective = problem.objective(diagram)
        better = objective < self.objective - EPSILON
        size = len(self.diagram.nodes) if self.diagram else math.inf
        wanted = better or (objective < self.objective + EPSILON and len(diagram.nodes) <= size)
        if wanted and (not len(problem.rule_rows) or problem.meets_rules(diagram)):
            self.diagram, self.objective = diagram, objective
            if better and self._on_improve:
                self._on_improve(diagram, objective)
