"""
Lagrangian bounds. Times their multipliers, the constraints add up to one cost per sample and class.

If the cheapest diagram under that cost exceeds the same sum of their limits, no diagram meets them.
The multipliers come from Kelley's cutting planes. For one quotient this is Dinkelbach's method.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oddmodels.core import Diagram
from oddmodels.core.ranks import identical_rows, summed
from oddmodels.core.thresholds import pinned_splits
from oddmodels.exact.ruled.constraints import Constraints
from oddmodels.exact.ruled.levels import Levels
from oddmodels.exact.ruled.multipliers import best_multipliers, even_multipliers, rules_matter
from oddmodels.exact.search import ExactSearch
from oddmodels.runtime.effort import Spend, unmetered

#: How far the plain search may be off, as a share of the range of its costs.
_TIE = 2e-10
_MOST_ROUNDS = 40
#: A round that has refuted its multipliers ends after this work, times the number of the round.
_PATIENCE = 5e7
#: Once no multipliers can settle a size, rounds go on while they could gain this share of the gap.
_WORTHWHILE = 0.03
_LINEAR_PROGRAM = 3_000_000


class _Refuted(Exception):
    """The round's best diagram calls for other multipliers, and proving it best would be slow."""


class _Round(NamedTuple):
    """A plain search, which the next round takes over if its costs and features are the same."""

    cost: np.ndarray
    usable: np.ndarray
    search: ExactSearch


class Lagrangian:
    """
    Rounds of the plain search under changing multipliers. All diagrams so far steer the next.

    Attributes
    ----------
    multipliers
        Those of the present round, one for each constraint.
    """

    def __init__(self, levels: Levels, threads: int = 1) -> None:
        self._levels, self._problem = levels, levels.problem
        self._spend: Spend = unmetered  # that of the present call of `bounds`
        self._threads, self._lock = threads, threading.RLock()
        self._work, self._give_up = 0.0, math.inf
        self._known: list[tuple[int, np.ndarray]] = []
        self._last: _Round | None = None
        self.multipliers = even_multipliers(levels.constraints(0)[0])

    def _counted(self, work: float) -> None:
        with self._lock:
            self._work += work
            self._spend(work)
            if self._work > self._give_up:
                raise _Refuted

    def drop_search(self) -> None:
        """Free the caches of the last round."""
        self._last = None

    def remember(self, diagram: Diagram) -> None:
        """Let a diagram steer the multipliers."""
        self._known.append((len(diagram.nodes), self._problem.route(diagram).predicted))

    def bounds(self, sizes: range, spend: Spend, any_size: bool = False) -> Iterator[float]:
        """
        Bounds on the value of the diagrams of some sizes that meet the rules, while they pay.

        With `any_size`, each distinct sample takes its cheapest class, and no diagram is sought.
        """
        self._spend = spend
        size, proven, tried = 0 if any_size else sizes.start, -math.inf, None
        free: list[np.ndarray] = []
        for number in range(1, _MOST_ROUNDS + 1):
            constraints, level = self._levels.constraints(size)
            known = free if any_size else [p for nodes, p in self._known if nodes < sizes.stop]
            promise = self._choose_multipliers(constraints, constraints.left(level, sizes), known)
            if level != tried:
                proven, tried = -math.inf, level
            elif promise <= 0 and promise - proven <= -_WORTHWHILE * proven < math.inf:
                return

            multipliers, count = self.multipliers, len(self._known)
            cost = constraints.cost(multipliers)
            if any_size:
                least = self._cheapest_classes(cost, free)
            else:
                patience = number * _PATIENCE
                least = self._cheapest_diagram(constraints, sizes, cost, promise, patience)
            level = self._levels.level(size)
            tie = _TIE * multipliers @ constraints.spread
            violation = least - tie - multipliers @ constraints.left(level, sizes)
            proven = max(proven, violation)
            yield _bound(constraints, level, multipliers, violation)
            if violation > 0 or (len(self._known) == count and not any_size):
                return

    def _choose_multipliers(
        self, constraints: Constraints, left: np.ndarray, known: list[np.ndarray]
    ) -> float:
        """Set the multipliers. Gives the most that they could prove: the least known violation."""
        if not known:
            self.multipliers = even_multipliers(constraints)
            return math.inf
        violations = np.array([constraints.activity(predicted) - left for predicted in known])
        entries = constraints.predicts.nnz + constraints.predicts.shape[1]
        self._counted(200_000 + 5 * len(known) * entries)
        # Plain costs are searched fastest, so they are tried as long as they might be enough.
        plain_may_do = constraints.pieces == 1 and violations[:, 0].min() > 0
        if not plain_may_do and rules_matter(constraints, violations):
            self.multipliers = best_multipliers(constraints, violations)
            self._counted(_LINEAR_PROGRAM + 200 * len(known) * len(constraints.dualised))
        else:
            self.multipliers = even_multipliers(constraints)
        return float((violations @ self.multipliers).min())

    @cached_property
    def _group(self) -> np.ndarray:
        return identical_rows(self._problem.X, self._counted)[1]

    def _cheapest_classes(self, cost: np.ndarray, found: list[np.ndarray]) -> float:
        merged = summed(cost, self._group)
        found.append(merged.argmin(axis=1)[self._group])
        return float(merged.min(axis=1).sum())

    def _cheapest_diagram(
        self,
        constraints: Constraints,
        sizes: range,
        cost: np.ndarray,
        promise: float,
        patience: float,
    ) -> float:
        """A bound on the cost, tight if some diagram has a violation under 0 and `promise`."""
        levels, multipliers, start = self._levels, self.multipliers, self._work
        tie, level = _TIE * multipliers @ constraints.spread, levels.level(sizes.start)
        usable = constraints.usable(constraints.slack(level, sizes))
        left, dualised = constraints.left(level, sizes), constraints.dualised
        search = self._search_for(cost, usable)

        def cutoff() -> float:
            now = multipliers @ constraints.left(levels.level(sizes.start), sizes)
            return min(now, multipliers @ left + promise) + 2 * tie

        def take(value: float, diagram: Diagram) -> None:
            with self._lock:
                levels.pool.offer(diagram)
                self.remember(diagram)
                activity = constraints.activity(self._known[-1][1])
                refutes = len(dualised) > 1 and (activity > left)[dualised].any()
                self._give_up = start + patience if refutes else math.inf
                self._counted(300_000 + 100 * len(cost))

        try:
            least = search.search(sizes[-1], cutoff, take)
        except _Refuted:
            return search.forced
        finally:
            self._give_up = math.inf
        self._last = _Round(cost, usable, search)
        return min(search.leaf[0], math.inf if least is None else least)

    def _search_for(self, cost: np.ndarray, usable: np.ndarray) -> ExactSearch:
        # An interrupted search is dropped, as its caches may be half written.
        last, self._last = self._last, None
        if last and np.array_equal(last.cost, cost) and np.array_equal(last.usable, usable):
            return last.search
        problem, threads = self._problem, self._threads
        root = pinned_splits(problem, problem.rule_rows).get(0)
        return ExactSearch(problem, self._counted, cost, usable, threads=threads, root=root)

    def overall_multipliers(self, best: Diagram) -> tuple[Constraints, np.ndarray]:
        """The constraints, and their best multipliers for the known diagrams of all sizes."""
        self.remember(best)
        constraints, level = self._levels.constraints(len(best.nodes))
        left = constraints.left(level, range(1, len(self._levels.node_costs)))
        sizes, predictions = zip(*self._known)
        violations = np.array([constraints.activity(predicted) - left for predicted in predictions])
        node_costs = self._levels.node_costs[list(sizes)]
        violations[:, : constraints.pieces] += np.outer(node_costs, constraints.slope)
        return constraints, best_multipliers(constraints, violations)

    def prices(self, best: Diagram) -> np.ndarray:
        """What a unit of slack saves in each constraint of the rules, as far as is known."""
        constraints, multipliers = self.overall_multipliers(best)
        of_pieces, of_rules = np.split(multipliers, [constraints.pieces])
        return of_rules / (of_pieces @ constraints.slope)


def _bound(
    constraints: Constraints, level: float, multipliers: np.ndarray, violation: float
) -> float:
    """The least value of a diagram that meets the rules, if none has less total violation."""
    if violation > 0:
        return level
    rounding = constraints.upper(level, rounded=False) - constraints.upper(level)
    own = multipliers[: constraints.pieces]
    return level + (violation - own @ rounding[: constraints.pieces]) / (own @ constraints.slope)
