"""Oblique splits with big-M constraints."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pyomo.environ as pyo

from formulations.building.decoding import rows_by_side
from formulations.building.stock import stock
from formulations.odd.big_m import add_planes, follow_planes, one_way_offset, set_plane
from oddmodels.core import Problem, Skeleton, Split
from oddmodels.core.diagram import Routing
from oddmodels.core.families import OBLIQUE
from oddmodels.core.geometry.encoding import centre_and_spread, centred
from oddmodels.core.geometry.hyperplanes import dividing_split, split_for, widest_unit_plane
from oddmodels.errors import FormulationError, unknown

#: Ten times M times the loosest integrality tolerance among the solvers, 1e-5.
LEAST_MARGIN = 1e-4

NodeChoice = str | Sequence[int]


def chosen_nodes(choice: NodeChoice, skeleton: Skeleton) -> list[int]:
    """The nodes meant by a list, or by one of the words that `soct` describes."""
    last = skeleton.layers[-1]
    named = {
        "auto": [],
        "none": [],
        "root": [0],
        "last": last,
        "upper": range(last.start),
        "all": skeleton.nodes,
    }
    if isinstance(choice, str):
        if choice not in named:
            raise FormulationError(unknown("choice of nodes", choice, named))
        return list(named[choice])
    if not isinstance(choice, Sequence) or not all(isinstance(u, Integral) for u in choice):
        raise FormulationError(f"Choose nodes by a list of numbers or one of {', '.join(named)}.")
    return [u for u in skeleton.nodes if u in choice]


@stock
@dataclass(frozen=True)
class ObliqueSplits:
    """
    A plane (a, b) per node with ``sum(|a|) <= 1``; thesis 2-15 and 2-16.

    Samples on opposite sides are at least `gap` apart along it, on features scaled to a unit range.
    A bound therefore covers only splits with that margin. `at` chooses the nodes that get big-M
    constraints.
    """

    gap: float = 0.005
    at: NodeChoice = "all"
    needs = ("topology.used", "flow.side")
    provides = ("weight", "offset", "magnitude")

    def __post_init__(self) -> None:
        if not isinstance(self.gap, Real) or not LEAST_MARGIN <= self.gap <= 1:
            raise FormulationError(
                f"The margin must be from {LEAST_MARGIN} to 1, not {self.gap!r}: a smaller one "
                "drowns in the solvers' tolerances. For no margin use soct(big_m='none')."
            )

    def check(self, problem: Problem) -> None:
        chosen_nodes(self.at, problem.skeleton)
        if problem.family is not OBLIQUE:
            raise FormulationError(
                "its splits are oblique. Pass splits='oblique', or use odd, odd-threshold or oct."
            )

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        nodes, features = chosen_nodes(self.at, problem.skeleton), problem.features
        add_planes(b, nodes, len(features), self.gap)
        b.magnitude = pyo.Var(nodes, features, within=pyo.UnitInterval)

        @b.Constraint(nodes, features, (-1, 1))
        def absolute_value(b, u, j, sign):
            return sign * b.weight[u, j] <= b.magnitude[u, j]

        @b.Constraint(nodes)
        def unit_norm(b, u):
            return sum(b.magnitude[u, j] for j in features) <= model.topology.used[u]

        if nodes:
            follow_planes(b, self.takes(model), centred(problem.X), self.gap)

    def takes(self, model: pyo.ConcreteModel) -> dict[tuple[int, ...], Any]:
        """The variables that say that a sample takes a side of a node."""
        return dict(model.flow.side)

    def margin(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> float | None:
        return self.gap if len(b.offset) else None

    def can_flip(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> bool:
        return True

    def assign(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, routing: Routing
    ) -> None:
        points = centred(problem.X)
        for u in b.offset:
            negative, positive = (routing.rows.get((u, s), np.empty(0)) for s in (0, 1))
            if len(negative) and len(positive):
                own = list(routing.diagram.nodes[u].split.features)
                weights, offset, gap = widest_unit_plane(points, negative, positive, own)
                if gap < self.gap:  # other features may widen it enough
                    weights, offset, _ = widest_unit_plane(points, negative, positive)
            else:
                weights = np.zeros(len(problem.features))
                offset = one_way_offset(int(len(positive) > 0), self.gap)
            set_plane(b, u, weights.tolist(), offset)
            for j, weight in enumerate(weights.tolist()):
                b.magnitude[u, j].set_value(abs(weight), skip_validation=True)

    def read_split(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, u: int) -> Split:
        negative, positive = rows_by_side(model, problem, u)
        if u in b.offset and negative and positive:
            scaled = np.array([b.weight[u, j].value for j in problem.features])
            weights = np.where(np.abs(scaled) > 1e-9, scaled, 0) / centre_and_spread(problem.X)[1]
            if split := dividing_split(problem.X, weights, negative, positive):
                own = _with_offset(split, weights, b.offset[u].value, problem.X)
                sides = own.is_positive(problem.X)
                return own if sides[positive].all() and not sides[negative].any() else split
        return split_for(problem.X, negative, positive)

    def size(self, problem: Problem) -> tuple[int, int]:
        (rows, width), nodes = problem.X.shape, len(chosen_nodes(self.at, problem.skeleton))
        return nodes * (2 * rows + 4 * width), 2 * nodes * rows * (width + 2)


def _with_offset(split: Split, weights: np.ndarray, offset: float, X: np.ndarray) -> Split:
    """A split along `weights`, moved to where the model's `offset` puts it on centred features."""
    threshold = (offset + weights @ centre_and_spread(X)[0]) / np.abs(weights).max()
    return Split(split.features, split.weights, threshold)
