"""Where an engine hands in its diagrams and bounds, and learns of better ones."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np

from oddmodels.core import Diagram, Problem

EPSILON = 1e-12  # objectives closer than this are equal


class Sink(Protocol):
    """What an engine needs of the ledger. Other engines may improve it between two looks."""

    @property
    def objective(self) -> float:
        """The objective to beat: that of `diagram`, or infinity."""

    @property
    def diagram(self) -> Diagram | None:
        """The best diagram accepted so far."""

    @property
    def bound(self) -> float | None:
        """An objective that cannot be beaten, if one is known."""

    @property
    def most_nodes(self) -> int:
        """No diagram with more nodes is wanted."""

    @property
    def threads(self) -> int:
        """How many threads an engine may use."""

    def offer(self, diagram: Diagram) -> bool:
        """Judge a diagram, which may be refused. True if it is the new incumbent."""

    def claim_sizes(self, lower: np.ndarray, source: str) -> None:
        """Take a bound on the objective, less the node cost, for 0, 1, 2, ... nodes."""


class Relay:
    """A sink that passes everything on. Subclasses translate for an engine on another problem."""

    def __init__(self, sink: Sink) -> None:
        self.sink, self.most_nodes, self.threads = sink, sink.most_nodes, sink.threads

    @property
    def objective(self) -> float:
        return self.sink.objective

    @property
    def diagram(self) -> Diagram | None:
        return self.sink.diagram

    @property
    def bound(self) -> float | None:
        return self.sink.bound

    def offer(self, diagram: Diagram) -> bool:
        return self.sink.offer(diagram)

    def claim_sizes(self, lower: np.ndarray, source: str) -> None:
        self.sink.claim_sizes(lower, source)


def target(sink: Sink) -> float:
    """The objective at or below which nothing is left to gain."""
    bound = sink.bound
    return -math.inf if bound is None else bound + EPSILON


def is_closed(sink: Sink) -> bool:
    """Whether the incumbent cannot be beaten."""
    return sink.objective <= target(sink)


class Incumbent:
    """The sink of a heuristic that runs alone: the best diagram that meets the rules."""

    threads = 1

    def __init__(
        self,
        problem: Problem,
        bound: float = -math.inf,
        on_improve: Callable[[Diagram, float], None] | None = None,
    ) -> None:
        self._problem, self._on_improve = problem, on_improve
        self.most_nodes = len(problem.skeleton.nodes)
        self.diagram: Diagram | None = None
        self.objective, self.bound = math.inf, bound

    def offer(self, diagram: Diagram) -> bool:
        """Keep a diagram that is better, or as good and no larger."""
        problem = self._problem
        objective = problem.objective(diagram)
        better = objective < self.objective - EPSILON
        size = len(self.diagram.nodes) if self.diagram else math.inf
        wanted = better or (objective < self.objective + EPSILON and len(diagram.nodes) <= size)
        if wanted and problem.rule_rows.read_thresholds:
            diagram = problem.adjusted(problem.route(diagram)).diagram
        if not wanted or (len(problem.rule_rows) and not problem.meets_rules(diagram)):
            return False
        self.diagram, self.objective = diagram, objective
        if better and self._on_improve:
            self._on_improve(diagram, objective)
        return True

    def claim_sizes(self, lower: np.ndarray, source: str) -> None:
        """Its bound stays the one that it was given."""
