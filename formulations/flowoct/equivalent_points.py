"""Valid inequalities for samples of mixed class that few features tell apart."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.environ as pyo

from formulations.building.stock import stock
from formulations.threshold.subtrees import Subtrees
from oddmodels.core import SIDES, Problem
from oddmodels.errors import FormulationError

_MOST_GROUPS, _CUTS_PER_ROUND = 1000, 100


@stock
@dataclass(frozen=True)
class EquivalentPoints:
    """
    A group J of samples that agree outside two features ends in one leaf unless a test divides it::

        regret(J) >= (that of its best leaf) * (1 - parted[root])
        parted[u] = (u divides J) + sum(min(parted[child], u sends all of J there) for each child)

    `parted` is the paper's beta. It is projected out: a cut takes the lesser argument of each
    `min` at the current point. Identical samples need no test, and their inequalities are in the
    model.
    """

    needs = ("topology.used", "splits.at_most", "splits.always", "flow.gets")
    provides = ("groups",)
    root_rounds, node_rounds = 5, 0

    def check(self, problem: Problem) -> None:
        if not problem.skeleton.is_tree:
            raise FormulationError("'equivalent_points' needs a tree skeleton. Give a depth.")

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        subtrees = Subtrees.of(model)
        points, point_of = np.unique(problem.X, axis=0, return_inverse=True)
        point_of = point_of.ravel()
        regret = np.zeros((len(points), len(problem.classes)))
        np.add.at(regret, point_of, subtrees.regret)

        @b.Constraint(np.flatnonzero(regret.min(axis=1)).tolist())
        def identical(b, p):
            return subtrees.claimed(model.flow.gets, point_of == p) >= float(regret[p].min())

        b.groups = [np.isin(point_of, group) for group in _mixed_groups(points, regret)]

    def strengthen(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Iterator[Any]:
        subtrees, skeleton = Subtrees.of(model), problem.skeleton
        choices = subtrees.choices
        values = [choices.values(u) for u in skeleton.nodes]

        def parted(u: int, sends: list[Any]) -> tuple[float, list[tuple[int, np.ndarray]]]:
            """Its value, and by node the tests that it sums."""
            tests, total = ~(sends[0] | sends[1]), 0.0
            parts: list[tuple[int, np.ndarray]] = []
            for s in SIDES:
                for child in skeleton.children(u, s):
                    value, below = parted(child, sends)
                    if value <= values[u] @ sends[s]:
                        total, parts = total + value, parts + below
                    else:
                        tests |= sends[s]
            return total + values[u] @ tests, [(u, tests), *parts]

        found = []
        for rows in b.groups:
            positive = choices.positive(rows)
            value, parts = parted(0, [~positive.any(axis=0), positive.all(axis=0)])
            if value < 1:
                claimed = subtrees.claimed(model.flow.gets, rows)
                least = float(subtrees.regret[rows].sum(axis=0).min())
                found.append((pyo.value(claimed) - least * (1 - value), claimed, least, parts))
        for slack, claimed, least, parts in sorted(found, key=lambda f: f[0])[:_CUTS_PER_ROUND]:
            if slack < 0:
                yield claimed >= least * (1 - sum(choices.weighted(u, 1.0 * t) for u, t in parts))


def _mixed_groups(points: np.ndarray, regret: np.ndarray) -> list[tuple[int, ...]]:
    """Sets of points that agree outside one or two features, and gain by being divided."""
    groups: dict[tuple[int, ...], None] = {}
    for point in points[:: 1 + len(points) // _MOST_GROUPS]:
        differs = points != point
        near = np.flatnonzero(differs.sum(axis=1) <= 2)
        for features in differs[near]:
            group = near[~differs[near][:, ~features].any(axis=1)]
            if regret[group].sum(axis=0).min() > regret[group].min(axis=1).sum() + 1e-12:
                groups[tuple(group.tolist())] = None
        if len(groups) >= _MOST_GROUPS:
            break
    return list(groups)
