"""The search of regression: splits for given values, and values for given splits, in turn."""

from __future__ import annotations

import contextlib
import itertools
import math
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from oddmodels.core import Diagram, Leaf, Node, Problem
from oddmodels.core.regression import RegressionProblem
from oddmodels.core.sink import Incumbent
from oddmodels.ledger import Ledger
from oddmodels.regression.clusters import Clusters
from oddmodels.regression.values import revalued
from oddmodels.runtime.effort import Spend, Stopped
from warmstart.driver import Driver

#: The effort of a first round for each sample, feature and node, its limits, and how rounds grow.
_EFFORT, _LEAST_EFFORT, _MOST_EFFORT, _GROWTH = 300, 1e6, 5e8, 1.15
#: The search has stagnated after this many successive restarts, and as many as came before them.
_PATIENCE = 12
#: The most values in a round that does not go on from a diagram, and the spares in one that does.
_MOST_VALUES, _SPARES = 12, 4
#: A start with more values is rounded to so many for the round; and the samples that suggest
#: values.
_MOST_KEPT, _MOST_ROWS = 32, 2000


class _RoundOver(Stopped):
    """Ends one search with fixed values."""


@dataclass
class Alternation:
    """
    Each round gives `heuristic` a problem of costs with fixed values, and then refits the values.

    Rounds go on from their own diagram while it improves. Restarts come in turn from the incumbent
    with other spare values, and from nothing but values. No round proves anything.

    Attributes
    ----------
    iterations
        The search ends with the round in which the heuristic has taken this many steps.
    """

    heuristic: Driver
    ledger: Ledger
    seed: int = 0
    iterations: int | None = None

    def run(self, problem: Problem, ledger: Ledger, spend: Spend) -> None:
        """As an engine. It returns when further gains look unlikely."""
        self._problem = problem = cast(RegressionProblem, problem)
        self._rng = np.random.default_rng(self.seed)
        effort: float = problem.X.size * _EFFORT * len(problem.node_cost)
        effort, last_gain = min(max(effort, _LEAST_EFFORT), _MOST_EFFORT + 500 * problem.X.size), 0
        for restart in itertools.count():
            before, objective = ledger.objective, math.inf
            diagram = None if restart % 2 else ledger.diagram
            while not self._is_over:
                diagram = self._round(diagram, effort, spend)
                former, objective = objective, problem.objective(diagram) if diagram else math.inf
                if not objective < former - 1e-5:
                    break
            last_gain = restart if ledger.objective < before - 1e-5 else last_gain
            if self._is_over or restart > 2 * last_gain + _PATIENCE:
                return
            effort *= _GROWTH if restart < 2 * _PATIENCE else 1

    @property
    def _is_over(self) -> bool:
        done = self.ledger.figures.search_iterations
        return self.ledger.within_gap or done >= (self.iterations or math.inf)

    def _round(self, start: Diagram | None, effort: float, spend: Spend) -> Diagram | None:
        """Search with fixed values. Gives the best diagram, with the best values for its splits."""
        problem, ledger, values = self._problem, self.ledger, self._values(start)
        fixed, left = problem.with_values(values), effort
        spend(30 * fixed.cost.size + 1e6)
        best = Incumbent(fixed)
        starts = [] if start is None else [_on(values, start, fixed)]
        for diagram in starts:
            best.offer(diagram)

        def metered(spent: float) -> None:
            nonlocal left
            spend(spent)
            left -= spent
            if left < 0:
                raise _RoundOver

        def tally(iterations: int) -> None:
            ledger.figures.search_iterations += max(iterations, 1)

        seed, found = int(self._rng.integers(2**31)), None
        try:
            with contextlib.suppress(_RoundOver):
                self.heuristic.search(
                    fixed,
                    best,
                    metered,
                    seed=seed,
                    threads=ledger.threads,
                    starts=starts,
                    reproducible=ledger.deadline.counts_work,
                    tally=tally,
                )
        finally:
            if best.diagram is not None:
                found = revalued(problem, best.diagram)
                is_ordered = bool(problem.rule_rows.monotone)
                if (not ledger.offer(found) and self._is_tied_to_leaves) or is_ordered:
                    ledger.offer(replace(best.diagram, classes=tuple(values.tolist())))
        return found

    @property
    def _is_tied_to_leaves(self) -> bool:
        """Whether compiled rules count on the number of leaves."""
        return bool(self._problem.terms & {"predicts", "arc"})

    def _values(self, start: Diagram | None) -> np.ndarray:
        """The values of a round, rising: those of the start, and spares; or else all new."""
        problem, rng = self._problem, self._rng
        most, own = len(problem.classes), np.unique(start.classes if start else [])
        if self._is_tied_to_leaves:
            count = most
        elif start is None:
            count = int(rng.integers(min(3, most), min(most, _MOST_VALUES) + 1))
        else:
            if len(own) > _MOST_KEPT:
                clusters = Clusters(problem.scaled(own), np.ones(len(own)), problem.loss)
                own = problem.centre + problem.scale * clusters.centres(_MOST_KEPT)
            count = len(own) + _SPARES
            count = count if most > len(problem.skeleton.nodes) else min(count, most)
        # Leaves average their samples, so useful values lie nearer to the middle than the samples
        # do.
        rows = rng.choice(len(problem.X), _MOST_ROWS, p=problem.weights)
        drawn = problem.scaled(problem.target[rows])
        if start is None:
            levels = Clusters(drawn, np.ones(len(drawn)), problem.loss).centres(count)
            own = problem.centre + problem.scale * levels * rng.uniform(0.6, 1.0)
        spares = drawn[: count - len(own)] if count <= len(drawn) else np.zeros(count - len(own))
        spares = problem.centre + problem.scale * spares * rng.uniform(0.5, 1.0, len(spares))
        return np.sort(np.append(own, spares)).clip(problem.target.min(), problem.target.max())


def _on(values: np.ndarray, diagram: Diagram, fixed: Problem) -> Diagram:
    """A diagram as one of the problem whose leaves have these values."""
    places = np.abs(np.subtract.outer(np.array(diagram.classes), values)).argmin(axis=1).tolist()

    def target(v: int | Leaf) -> int | Leaf:
        return Leaf(places[v.index]) if isinstance(v, Leaf) else v

    nodes = {u: Node(node.split, *map(target, node.targets)) for u, node in diagram.nodes.items()}
    return fixed.place(fixed.diagram(nodes, target(diagram.root)))
