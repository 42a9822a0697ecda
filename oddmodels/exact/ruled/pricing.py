"""
Lagrangian bounds: rows on predictions, each times a weight, add up to one cost per row and class.

If the cheapest diagram under that cost exceeds the weighted limits, no diagram meets the rows.
The weights come from Kelley's cutting planes. For one quotient this is Dinkelbach's method.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog

from formulations.core import Diagram, Problem
from formulations.core.ranks import identical_rows, summed
from formulations.runtime.effort import Spend
from oddmodels.exact.ruled.demands import Demands
from oddmodels.exact.search import ExactSearch

#: The most that a rule's whole range may weigh, in units of the objective's range.
_HEAVIEST = 1e3
#: How far the plain search may be off, as a share of the range of its costs.
_TIE = 2e-10
_MOST_ROUNDS = 40
#: Once the weights cannot settle a size, rounds go on only while they take less effort than this,
_CHEAP = 3e8
#: and while the bound could rise by this share of what it lacks.
_WORTHWHILE = 0.03
_LINEAR_PROGRAM = 2_000_000


class Round(NamedTuple):
    """
    What one set of weights has shown.

    Attributes
    ----------
    weights
        One for each row of the demands. Those of the pieces add up to 1.
    bound
        On the value of the diagrams that meet the rules.
    """

    weights: np.ndarray
    bound: float


class Pricing:
    """
    Rounds of the plain search under changing weights. The diagrams of all rounds steer the next.

    `offer` receives each diagram that turns up. It may break the rules.
    """

    def __init__(self, problem: Problem, offer: Callable[[Diagram], None], spend: Spend) -> None:
        self._problem, self._offer, self._spend = problem, offer, spend
        self._effort = 0.0
        self._known: list[tuple[int, np.ndarray]] = []
        self._plain: tuple[np.ndarray, np.ndarray, ExactSearch] | None = None

    def _counted(self, effort: float) -> None:
        self._effort += effort
        self._spend(effort)

    def remember(self, diagram: Diagram) -> None:
        """Let a diagram steer the weights."""
        self._known.append((len(diagram.nodes), self._problem.route(diagram).predicted))
        self._counted(100_000 + 50 * len(self._problem.X))

    def rounds(
        self, demands: Callable[[], tuple[Demands, float]], sizes: range, any_size: bool = False
    ) -> Iterator[Round]:
        """
        Bound some sizes, until more rounds would not pay.

        `demands` gives the rows and the level as they are now. With `any_size`, each distinct row
        of the data takes its cheapest class, and no diagram is sought.
        """
        free: list[np.ndarray] = []
        proven, effort, tried = -math.inf, 0.0, None
        for _ in range(_MOST_ROUNDS):
            rows, level = demands()
            known = free if any_size else [p for size, p in self._known if size < sizes.stop]
            upper = rows.upper(level) - rows.least_structure(sizes)
            weights, promise = self._weights(rows, [rows.activity(p) - upper for p in known])
            if level != tried:
                proven, tried = -math.inf, level
            elif promise <= 0 and (effort > _CHEAP or promise - proven <= -_WORTHWHILE * proven):
                return

            cost = (weights @ rows.predicts).reshape(self._problem.cost.shape)
            tie = _TIE * float(weights @ rows.spread)
            before, count = self._effort, len(self._known)
            if any_size:
                least = self._cheapest_classes(cost, free)
            else:
                cutoff = weights @ upper + min(promise, 0.0) + 2 * tie
                usable = rows.usable(rows.slack(level, sizes))
                least = self._cheapest_diagram(cost, usable, sizes[-1], cutoff)
            effort, excess = self._effort - before, least - tie - weights @ upper
            proven = max(proven, excess)
            yield Round(weights, _bound(rows, level, weights, excess))
            if excess > 0 or (len(self._known) == count and not any_size):
                return

    def _cheapest_classes(self, cost: np.ndarray, found: list[np.ndarray]) -> float:
        group = identical_rows(self._problem.X, self._counted)[1]
        merged = summed(cost, group)
        found.append(merged.argmin(axis=1)[group])
        return float(merged.min(axis=1).sum())

    def _cheapest_diagram(
        self, cost: np.ndarray, usable: np.ndarray, size: int, cutoff: float
    ) -> float:
        # An interrupted search is dropped, as its caches may be half written.
        plain, self._plain = self._plain, None
        if not (plain and np.array_equal(plain[0], cost) and np.array_equal(plain[1], usable)):
            plain = cost, usable, ExactSearch(self._problem, self._counted, cost, usable)
        least = max(cutoff, plain[2].forced)
        for least, diagram in plain[2].improvements(size, cutoff):  # noqa: B007
            self._offer(diagram)
            self.remember(diagram)
        self._plain = plain
        return least

    def _weights(self, rows: Demands, excesses: list[np.ndarray]) -> tuple[np.ndarray, float]:
        """The weights under which the least of these weighted excesses is greatest, and that."""
        weights = np.zeros(len(rows))
        weights[: rows.pieces] = 1 / rows.pieces
        if not excesses:
            return weights, math.inf
        table = np.array(excesses)
        self._counted(10 * len(table) * (rows.predicts.nnz + rows.predicts.shape[1]))
        best = table[:, 0].argmin()
        unpriced = rows.pieces == 1 and (
            table[best, 0] > 0 or all(table[best, rows.priced[1:]] <= 0)
        )
        if not unpriced:
            self._counted(_LINEAR_PROGRAM + 200 * len(table) * len(rows.priced))
            weights = _maximin(rows, table, weights)
        return weights, float((table @ weights).min())

    def multipliers(
        self, rows: Demands, level: float, node_costs: np.ndarray, best: Diagram
    ) -> np.ndarray:
        """By how much the objective falls per unit of room in each rule row, as far as is known."""
        upper = rows.upper(level) - rows.least_structure(range(1, len(node_costs)))
        known = [*self._known, (len(best.nodes), self._problem.route(best).predicted)]
        table = np.array([rows.activity(predicted) - upper for _, predicted in known])
        table[:, : rows.pieces] += np.outer(node_costs[[size for size, _ in known]], rows.slope)
        weights = _maximin(rows, table, np.eye(1, len(rows))[0])
        return weights[rows.pieces :] / (weights[: rows.pieces] @ rows.slope)


def _maximin(rows: Demands, excesses: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    """Kelley's master problem. Any weights give a valid bound, so its accuracy is no concern."""
    priced, pieces = rows.priced, rows.pieces
    unit = rows.spread[:pieces].max() or 1.0
    scale = np.where((priced < pieces) | (rows.spread[priced] == 0), unit, rows.spread[priced])
    is_piece = np.append(priced < pieces, False)
    solved = linprog(
        np.append(1e-7 * (priced >= pieces), -1),  # of equally good weights, the lightest
        np.column_stack([-excesses[:, priced] / scale, np.ones(len(excesses))]),
        np.zeros(len(excesses)),
        is_piece[None].astype(float),
        [1.0],
        bounds=[*[(0, _HEAVIEST)] * len(priced), (None, None)],
    )
    if solved.status != 0:
        return fallback
    weights = np.zeros(len(rows))
    weights[priced] = np.maximum(solved.x[:-1], 0) * unit / scale
    return weights / weights[:pieces].sum()


def _bound(rows: Demands, level: float, weights: np.ndarray, excess: float) -> float:
    """The least value of a diagram that meets the rules, if none has a lower weighted excess."""
    if excess > 0:
        return level
    own = weights[: rows.pieces]
    rounding = (rows.upper(level, rounded=False) - rows.upper(level))[: rows.pieces]
    return level + (excess - own @ rounding) / (own @ rows.slope)
