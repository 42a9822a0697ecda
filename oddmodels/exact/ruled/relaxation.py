"""The plain search as a second line of work, on costs that do not exceed the true ones."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from oddmodels.core import Diagram
from oddmodels.exact import engine
from oddmodels.exact.ruled.levels import Levels
from oddmodels.exact.ruled.search import LAGRANGIAN, TURN
from oddmodels.ledger import Ledger
from oddmodels.runtime.coroutine import Coroutine
from oddmodels.runtime.effort import Spend


class Relaxation:
    """
    Runs the plain engine in turns, with the rules priced into its costs, and stands for its ledger.

    Its bounds hold for the problem. They stop rising at its own best diagram.

    Parameters
    ----------
    multipliers
        One for each row of the constraints, whose pieces must be linear.
    offer
        Receives its diagrams.
    """

    def __init__(
        self,
        levels: Levels,
        multipliers: np.ndarray,
        ledger: Ledger,
        offer: Callable[[Diagram], None],
    ) -> None:
        self._levels, self._ledger, self._offer = levels, ledger, offer
        self.most_nodes, self.threads = ledger.most_nodes, ledger.threads
        self._own = math.inf
        problem, (constraints, level) = levels.problem, levels.constraints(0)
        sizes = range(1, len(levels.node_costs))
        self.is_plain = np.count_nonzero(multipliers) == 1 and not problem.pieces
        self._cost = problem.cost
        if not self.is_plain:
            limits = constraints.upper(level)
            limits[: constraints.pieces] = constraints.upper(0.0, rounded=False)[
                : constraints.pieces
            ]
            shift = multipliers @ (limits - np.minimum(constraints.least_structure(sizes), 0))
            cost = constraints.cost(multipliers)
            self._cost = cost - shift / len(cost)
        slack = constraints.slack(level, sizes)
        slack[: constraints.pieces] = math.inf
        usable = constraints.usable(slack)
        self.turns = Coroutine(
            lambda spend: engine.prove(problem, cast(Any, self), spend, self._cost, usable)
        )

    @property
    def objective(self) -> float:
        """The objective to beat."""
        return self._levels.pool.limit

    @property
    def is_promising(self) -> bool:
        """Whether it could still prove the incumbent optimal, having found nothing cheaper."""
        pool = self._levels.pool
        return not self.turns.done and self._own >= pool.limit - pool.margin

    def offer(self, diagram: Diagram) -> None:
        """Take a diagram from the plain engine."""
        predicted = self._levels.problem.route(diagram).predicted
        cost = self._cost[np.arange(len(predicted)), predicted].sum()
        self._offer(diagram)
        self._own = min(self._own, cost + self._levels.node_costs[len(diagram.nodes)])

    def claim_sizes(self, lower: np.ndarray, source: str) -> None:
        """Take bounds from the plain engine."""
        self._ledger.claim_sizes(lower, source if self.is_plain else LAGRANGIAN)

    def advance(self, spend: Spend) -> float:
        """Run for one turn, and give its effort."""
        before = self.turns.spent
        self.turns.advance(TURN, lambda: False)
        spend(self.turns.spent - before)
        return self.turns.spent - before
