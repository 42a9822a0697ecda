"""
Lagrangian bounds: rows on predictions, each times a weight, add up to one cost per row and class.

If the cheapest diagram under that cost exceeds the weighted limits, no diagram meets the rows.
The weights come from Kelley's cutting planes. For one quotient this is Dinkelbach's method.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from formulations.core import Diagram
from formulations.core.ranks import identical_rows, summed
from formulations.runtime.effort import Spend
from oddmodels.exact.ruled.demands import Demands
from oddmodels.exact.ruled.multipliers import best_weights, even_weights, rules_matter
from oddmodels.exact.ruled.wanted import Levels
from oddmodels.exact.search import ExactSearch

#: How far the plain search may be off, as a share of the range of its costs.
_TIE = 2e-10
_MOST_ROUNDS = 40
#: A round that has refuted its weights ends after this effort, times the number of the round.
_PATIENCE = 5e7
#: Once no weights can settle a size, rounds go on while they could gain this share of the gap.
_WORTHWHILE = 0.03
_LINEAR_PROGRAM = 3_000_000


class _Refuted(Exception):
    """The round's best diagram calls for other weights, and proving it best would take long."""


class Pricing:
    """
    Rounds of the plain search under changing weights. The diagrams of all rounds steer the next.

    Attributes
    ----------
    weights
        Those of the present round, one for each row of the demands.
    """

    def __init__(self, levels: Levels, spend: Spend, threads: int = 1) -> None:
        self._levels, self._problem = levels, levels.problem
        self._spend, self._threads, self._lock = spend, threads, threading.RLock()
        self._effort, self._give_up = 0.0, math.inf
        self._known: list[tuple[int, np.ndarray]] = []
        self._plain: tuple[np.ndarray, np.ndarray, ExactSearch] | None = None
        self.weights = even_weights(levels.demands(0)[0])

    def _counted(self, effort: float) -> None:
        with self._lock:
            self._effort += effort
            self._spend(effort)
            if self._effort > self._give_up:
                raise _Refuted

    def drop_search(self) -> None:
        """Free the caches of the last round."""
        self._plain = None

    def remember(self, diagram: Diagram) -> None:
        """Let a diagram steer the weights."""
        self._known.append((len(diagram.nodes), self._problem.route(diagram).predicted))

    def bounds(self, sizes: range, any_size: bool = False) -> Iterator[float]:
        """
        Bounds on the value of the diagrams of some sizes that meet the rules, while they pay.

        With `any_size`, each distinct row of the data takes its cheapest class, and no diagram is
        sought.
        """
        size, proven, tried = 0 if any_size else sizes.start, -math.inf, None
        free: list[np.ndarray] = []
        for number in range(1, _MOST_ROUNDS + 1):
            rows, level = self._levels.demands(size)
            known = free if any_size else [p for nodes, p in self._known if nodes < sizes.stop]
            promise = self._choose_weights(rows, rows.left(level, sizes), known)
            if level != tried:
                proven, tried = -math.inf, level
            elif promise <= 0 and promise - proven <= -_WORTHWHILE * proven < math.inf:
                return

            weights, count = self.weights, len(self._known)
            cost = (weights @ rows.predicts).reshape(self._problem.cost.shape)
            if any_size:
                least = self._cheapest_classes(cost, free)
            else:
                least = self._cheapest_diagram(rows, sizes, cost, promise, number * _PATIENCE)
            level = self._levels.level(size)
            excess = least - _TIE * weights @ rows.spread - weights @ rows.left(level, sizes)
            proven = max(proven, excess)
            yield _bound(rows, level, weights, excess)
            if excess > 0 or (len(self._known) == count and not any_size):
                return

    def _choose_weights(self, rows: Demands, left: np.ndarray, known: list[np.ndarray]) -> float:
        """Set the weights, and give the most that they could prove: the least known excess."""
        if not known:
            self.weights = even_weights(rows)
            return math.inf
        excesses = np.array([rows.activity(predicted) - left for predicted in known])
        self._counted(200_000 + 5 * len(known) * (rows.predicts.nnz + rows.predicts.shape[1]))
        # Plain costs are searched fastest, so they are tried as long as they might be enough.
        if (rows.pieces > 1 or excesses[:, 0].min() <= 0) and rules_matter(rows, excesses):
            self.weights = best_weights(rows, excesses)
            self._counted(_LINEAR_PROGRAM + 200 * len(known) * len(rows.priced))
        else:
            self.weights = even_weights(rows)
        return float((excesses @ self.weights).min())

    @cached_property
    def _group(self) -> np.ndarray:
        return identical_rows(self._problem.X, self._counted)[1]

    def _cheapest_classes(self, cost: np.ndarray, found: list[np.ndarray]) -> float:
        merged = summed(cost, self._group)
        found.append(merged.argmin(axis=1)[self._group])
        return float(merged.min(axis=1).sum())

    def _cheapest_diagram(
        self, rows: Demands, sizes: range, cost: np.ndarray, promise: float, patience: float
    ) -> float:
        """A bound on the cost, tight if some diagram has an excess under 0 and `promise`."""
        levels, weights, start = self._levels, self.weights, self._effort
        tie, level = _TIE * weights @ rows.spread, levels.level(sizes.start)
        usable, left = rows.usable(rows.slack(level, sizes)), rows.left(level, sizes)
        # An interrupted search is dropped, as its caches may be half written.
        plain, self._plain = self._plain, None
        if not (plain and np.array_equal(plain[0], cost) and np.array_equal(plain[1], usable)):
            search = ExactSearch(self._problem, self._counted, cost, usable, threads=self._threads)
            plain = cost, usable, search

        def cutoff() -> float:
            now = weights @ rows.left(levels.level(sizes.start), sizes)
            return min(now, weights @ left + promise) + 2 * tie

        def take(value: float, diagram: Diagram) -> None:
            with self._lock:
                levels.wanted.offer(diagram)
                self.remember(diagram)
                broken = (rows.activity(self._known[-1][1]) > left)[rows.priced].any()
                self._give_up = start + patience if broken and len(rows.priced) > 1 else math.inf
                self._counted(300_000 + 100 * len(cost))

        try:
            least = plain[2].search(sizes[-1], cutoff, take)
        except _Refuted:
            return plain[2].forced
        finally:
            self._give_up = math.inf
        self._plain = plain
        return min(plain[2].leaf[0], math.inf if least is None else least)

    def overall_weights(self, best: Diagram) -> tuple[Demands, np.ndarray]:
        """The rows, and their best weights for the known diagrams of all sizes together."""
        self.remember(best)
        (rows, level), costs = self._levels.demands(len(best.nodes)), self._levels.node_costs
        left = rows.left(level, range(1, len(costs)))
        excesses = np.array([rows.activity(predicted) - left for _, predicted in self._known])
        excesses[:, : rows.pieces] += np.outer(costs[[k for k, _ in self._known]], rows.slope)
        return rows, best_weights(rows, excesses)

    def multipliers(self, best: Diagram) -> np.ndarray:
        """By how much the objective falls per unit of room in each rule row, as far as is known."""
        rows, weights = self.overall_weights(best)
        return weights[rows.pieces :] / (weights[: rows.pieces] @ rows.slope)


def _bound(rows: Demands, level: float, weights: np.ndarray, excess: float) -> float:
    """The least value of a diagram that meets the rules, if none has a lower weighted excess."""
    if excess > 0:
        return level
    own = weights[: rows.pieces]
    rounding = (rows.upper(level, rounded=False) - rows.upper(level))[: rows.pieces]
    return level + (excess - own @ rounding) / (own @ rows.slope)
