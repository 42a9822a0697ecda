"""Axis-parallel splits with big-M constraints."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.environ as pyo

from formulations.block import origin, set_ones
from formulations.building.decoding import rows_by_side
from formulations.building.stock import stock
from formulations.odd.big_m import add_planes, follow_planes, one_way_offset, set_plane
from oddmodels.core import NEGATIVE, POSITIVE, Problem, Split
from oddmodels.core.diagram import Routing
from oddmodels.core.families import AXIS
from oddmodels.core.geometry.encoding import centred
from oddmodels.core.ranks import Ranks
from oddmodels.errors import FormulationError


@stock
@dataclass(frozen=True)
class AxisSplits:
    """
    A plane (a, b) per node, of which `tests` (e) allows one weight; thesis 2-15 to 2-18.

    Features enter as dense ranks, so every threshold can be expressed and no margin is lost. In a
    tree, whose children have fixed sides, weights are not negative; nor are they if a rule or a
    block uses the term ``arc``.
    """

    needs = ("topology.used", "flow.side")
    provides = ("weight", "offset", "tests")

    def check(self, problem: Problem) -> None:
        if problem.family is not AXIS:
            raise FormulationError("its splits are axis-parallel. Use odd, soct or oct-h.")

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        nodes, features = problem.skeleton.nodes, problem.features
        points, gap = _points(problem)
        flips = self.can_flip(b, model, problem)
        add_planes(b, nodes, len(features), gap)
        b.tests = pyo.Var(nodes, features, within=pyo.Binary)

        @b.Constraint(nodes)
        def one_feature(b, u):
            return sum(b.tests[u, j] for j in features) <= model.topology.used[u]

        @b.Constraint(nodes, features)
        def weight_up_to(b, u, j):
            return b.weight[u, j] <= b.tests[u, j]

        @b.Constraint(nodes, features)
        def weight_down_to(b, u, j):
            return b.weight[u, j] >= (-b.tests[u, j] if flips else 0)

        follow_planes(b, self.takes(model), points, gap)

    def takes(self, model: pyo.ConcreteModel) -> dict[tuple[int, ...], Any]:
        """The variables that say that a sample takes a side of a node."""
        return dict(model.flow.side)

    def can_flip(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> bool:
        return not problem.skeleton.is_tree and "arc" not in origin(model).terms

    def assign(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, routing: Routing
    ) -> None:
        points, gap = _points(problem)
        splits = {u: node.split for u, node in routing.diagram.nodes.items()}
        set_ones(b.tests, ((u, j) for u, split in splits.items() for j in split.features))
        for u in problem.skeleton.nodes:
            split = splits.get(u, Split.constant(NEGATIVE))
            weights = np.zeros(len(problem.features))
            weights[list(split.features)] = np.sign(split.weights)
            positive, score = split.is_positive(problem.X), points @ weights
            if positive.all() or not positive.any():
                set_plane(b, u, weights, one_way_offset(int(positive[0]), gap))
            else:
                set_plane(b, u, weights, (score[~positive].max() + score[positive].min()) / 2)

    def read_split(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, u: int) -> Split:
        negative, positive = rows_by_side(model, problem, u)
        j = max(problem.features, key=lambda j: b.tests[u, j].value)
        if b.tests[u, j].value < 0.5:
            return Split.constant(POSITIVE if len(positive) > len(negative) else NEGATIVE)
        ranks = Ranks(problem.X)
        flipped = bool(negative and positive) and b.weight[u, j].value < -1e-9
        low, high = (positive, negative) if flipped else (negative, positive)
        least = ranks.rank[high, j].min() if high else ranks.top[j] + 1
        split = ranks.split(j, least if low else 0)
        return split.flipped() if flipped else split

    def tests(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Callable[..., Any]:
        return lambda v, j: b.tests[v, j]

    def size(self, problem: Problem) -> tuple[int, int]:
        (rows, width), nodes = problem.X.shape, len(problem.skeleton.nodes)
        return nodes * (2 * rows + 4 * width), 2 * nodes * rows * (width + 2)


def _points(problem: Problem) -> tuple[np.ndarray, float]:
    """The centred ranks, and the least step between two of them."""
    ranks = Ranks(problem.X)
    return centred(ranks.rank), 1 / max(1, *ranks.top)
