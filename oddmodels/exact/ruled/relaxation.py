"""The plain search as a task of its own, on costs that do not exceed the true ones."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from oddmodels.core import Diagram
from oddmodels.core.sink import Relay, Sink
from oddmodels.exact import engine
from oddmodels.exact.ruled.levels import Levels
from oddmodels.exact.ruled.search import LAGRANGIAN
from oddmodels.runtime.scheduler import FunctionTask


class Relaxation(FunctionTask):
    """
    The plain engine on all sizes, with the rules moved into its costs by fixed multipliers.

    Its bounds hold for the problem. They stop rising at its own best diagram.

    Parameters
    ----------
    multipliers
        One for each constraint. The objective's pieces must be linear.
    sink
        Receives its bounds.
    offer
        Receives its diagrams, which may break the rules.

    Attributes
    ----------
    is_plain
        Whether the costs are the problem's own.
    """

    def __init__(
        self, levels: Levels, multipliers: np.ndarray, sink: Sink, offer: Callable[[Diagram], None]
    ) -> None:
        problem, self._pool = levels.problem, levels.pool
        self.is_plain = np.count_nonzero(multipliers) == 1 and not problem.pieces
        cost = problem.cost if self.is_plain else _lagrangian_cost(levels, multipliers)
        usable = _usable_features(levels)
        self._sink = _RelaxedSink(sink, levels, cost, offer, None if self.is_plain else LAGRANGIAN)
        super().__init__(
            lambda spend: engine.prove(problem, self._sink, spend, cost, usable), "relaxation"
        )

    @property
    def is_promising(self) -> bool:
        """Whether it could still prove the incumbent optimal, having found nothing cheaper."""
        return not self.done and self._sink.cheapest >= self._pool.limit - self._pool.margin

    def is_essential(self) -> bool:
        return False


class _RelaxedSink(Relay):
    """
    Values diagrams by the relaxed `cost`, and passes bounds on, under another `source` if given.

    Attributes
    ----------
    cheapest
        The least relaxed objective of the diagrams so far.
    """

    def __init__(
        self,
        sink: Sink,
        levels: Levels,
        cost: np.ndarray,
        offer: Callable[[Diagram], None],
        source: str | None,
    ) -> None:
        super().__init__(sink)
        self._levels, self._cost, self._offer, self._source = levels, cost, offer, source
        self.cheapest = math.inf

    @property
    def objective(self) -> float:
        return self._levels.pool.limit

    def offer(self, diagram: Diagram) -> bool:
        predicted, before = self._levels.problem.route(diagram).predicted, self.objective
        cost = self._cost[np.arange(len(predicted)), predicted].sum()
        self._offer(diagram)
        self.cheapest = min(self.cheapest, cost + self._levels.node_costs[len(diagram.nodes)])
        return self.objective < before

    def claim_sizes(self, lower: np.ndarray, source: str) -> None:
        self.sink.claim_sizes(lower, self._source or source)


def _lagrangian_cost(levels: Levels, multipliers: np.ndarray) -> np.ndarray:
    """A cost by sample and class, whose sum is at most the value of a diagram within the rules."""
    constraints, level = levels.constraints(0)
    limits, pieces = constraints.upper(level), slice(constraints.pieces)
    limits[pieces] = constraints.upper(0.0, rounded=False)[pieces]
    structure = constraints.least_structure(range(1, len(levels.node_costs)))
    shift = multipliers @ (limits - np.minimum(structure, 0))
    cost = constraints.cost(multipliers)
    return cost - shift / len(cost)


def _usable_features(levels: Levels) -> np.ndarray:
    """The mask of the features that the rules allow at some size, whatever the objective."""
    constraints, level = levels.constraints(0)
    slack = constraints.slack(level, range(1, len(levels.node_costs)))
    slack[: constraints.pieces] = math.inf
    return constraints.usable(slack)
