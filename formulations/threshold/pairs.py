"""Valid inequalities that tie correct predictions to the splits that they need."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyomo.environ as pyo
from scipy.spatial.distance import cdist

from formulations.building.stock import stock
from formulations.threshold.splits import ranks_of
from oddmodels.core import Problem
from oddmodels.core.diagram import Routing
from oddmodels.core.geometry.encoding import centred


@stock
@dataclass(frozen=True)
class Pairs:
    """
    Two samples get different classes only if some node has a threshold between them::

        correct[i] + correct[m] <= 1 + sum(|tested[j, rank[i, j]] - tested[j, rank[m, j]]|)

    `correct` says that a sample gets its cheapest class, and ``tested[j, r]`` counts the nodes that
    test feature j at a threshold of at most r. The flow constraints alone let an LP classify every
    sample with no real split. Each sample is paired with its nearest `neighbours` of other classes.
    """

    neighbours: int = 8
    needs = ("splits.at_most", "flow.gets")
    provides = ("correct", "tested")

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        ranks, best = ranks_of(problem), problem.cost.argmin(axis=1)
        rows = np.flatnonzero(np.ptp(problem.cost, axis=1) > 0)
        rank, nodes, at_most = ranks.rank.tolist(), problem.skeleton.nodes, model.splits.at_most
        levels = [(j, r) for j, top in enumerate(ranks.top) for r in range(top + 1)]
        b.correct = pyo.Var(rows.tolist(), within=pyo.Binary)
        b.tested = pyo.Var(
            [(j, r) for j, r in levels if (0, j, r) in at_most],
            within=pyo.Integers,
            bounds=(0, len(nodes)),
        )
        tested = dict(b.tested)

        @b.Constraint(b.correct.index_set())
        def gets_its_class(b, i):
            return b.correct[i] == model.flow.gets[i, int(best[i])]

        @b.Constraint(b.tested.index_set())
        def counts_nodes(b, j, r):
            return tested[j, r] == sum(at_most[u, j, r] for u in nodes)

        @b.Constraint(_nearest_pairs(centred(ranks.rank), best, rows, self.neighbours))
        def apart(b, i, m):
            between = sum(
                tested[j, max(two)] - tested.get((j, min(two)), 0)
                for j, two in enumerate(zip(rank[i], rank[m]))
                if two[0] != two[1]
            )
            return b.correct[i] + b.correct[m] <= 1 + between

    def assign(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, routing: Routing
    ) -> None:
        best, at_most = problem.cost.argmin(axis=1), model.splits.at_most
        for i, correct in b.correct.items():
            correct.set_value(int(routing.predicted[i] == best[i]), skip_validation=True)
        for (j, r), tested in b.tested.items():
            values = [at_most[u, j, r].value for u in problem.skeleton.nodes]
            # The values are missing if the block of splits has no `assign`.
            tested.set_value(None if None in values else sum(values), skip_validation=True)

    def size(self, problem: Problem) -> tuple[int, int]:
        rows, width = problem.X.shape
        pairs = rows * min(self.neighbours, rows // 4)
        sample = problem.X[:200]
        differing = (sample != sample[::-1]).mean() * width
        return pairs + 2 * rows, int(pairs * (2 + 2 * differing))


def _nearest_pairs(
    points: np.ndarray, classes: np.ndarray, rows: np.ndarray, count: int
) -> list[tuple[int, int]]:
    """Each of `rows` with the nearest others of another class: few thresholds lie between them."""
    pairs: set[tuple[int, int]] = set()
    for i in rows.tolist():
        others = rows[classes[rows] != classes[i]]
        distance = cdist(points[[i]], points[others], "cityblock")[0]
        nearest = others[np.argsort(distance, kind="stable")[:count]]
        pairs.update((min(i, m), max(i, m)) for m in nearest.tolist())
    return sorted(pairs)
