"""A smaller problem that holds every better diagram, and the ways there and back."""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from oddmodels.core import Diagram, Problem, Skeleton
from oddmodels.core.ranks import summed
from oddmodels.core.terms import TERMS, term_shapes
from oddmodels.presolve.thresholds import DistinctThresholds

if TYPE_CHECKING:
    from formulations.formulation import Formulation


@dataclass(frozen=True, eq=False)
class Reduction:
    """
    What the solver gets. By default that is the problem itself.

    Attributes
    ----------
    outside
        No diagram that the model lacks has a lower objective than this.
    is_cutoff
        The model holds only diagrams that beat the incumbent, so it takes no start.
    """

    problem: Problem
    formulation: Formulation
    outside: float = math.inf
    is_cutoff: bool = False
    thresholds: DistinctThresholds | None = None

    def reduce(self, diagram: Diagram) -> Diagram:
        """A diagram of the user's problem as one of this; `InputError` if it does not fit."""
        return self.problem.place(self.thresholds.reduce(diagram) if self.thresholds else diagram)

    def restore(self, diagram: Diagram) -> Diagram:
        """A diagram of this problem on the user's features."""
        placed = self.problem.place(diagram)
        return self.thresholds.restore(placed) if self.thresholds else placed


def shrunk(skeleton: Skeleton, cap: int, narrow: bool) -> Skeleton:
    """The part of a skeleton that `cap` nodes can need; `narrow` may renumber them."""
    if skeleton.is_tree:
        return Skeleton.tree(min(skeleton.depth, cap))

    def with_ancestors(width: int, layer: int) -> int:
        return sum(math.ceil(width / 2**up) for up in range(layer + 1))

    widths = list(skeleton.widths[:cap])
    for layer in range(1, len(widths) if narrow else 0):
        widths[layer] = min(widths[layer], 2 * widths[layer - 1])
        while with_ancestors(widths[layer], layer) > cap:
            widths[layer] -= 1
    return Skeleton.layered(widths)


def reduced_problem(
    problem: Problem, X: np.ndarray, group: np.ndarray, skeleton: Skeleton
) -> Problem:
    """
    The problem with sample i merged into sample ``group[i]`` of `X`, on a part of its skeleton.

    Identical samples take the same path, so their costs and their coefficients in rules add up.
    Dropped nodes are unused, so their terms vanish.
    """
    small = copy.copy(problem)
    small.X, small.skeleton, small.cost = X, skeleton, summed(problem.cost, group)
    is_default = problem.cost is problem.default_cost
    small.default_cost = small.cost if is_default else summed(problem.default_cost, group)
    small.y, small.large_offset = small.cost.argmin(axis=1), None
    small.sample_weight = np.bincount(group, problem.sample_weight)
    kept = [v for layer, w in zip(problem.skeleton.layers, skeleton.widths) for v in layer[:w]]
    small.node_cost = problem.node_cost[kept]

    new_node = np.full(len(problem.skeleton.nodes), -1)
    new_node[kept] = range(len(kept))
    new_vertex = np.append(new_node, len(kept) + np.arange(len(problem.classes)))
    renumber = {"row": group, "node": new_node, "vertex": new_vertex}
    old_shapes, new_shapes = term_shapes(problem), term_shapes(small)

    def move(term: str, matrix: sparse.csr_array) -> sparse.csr_array:
        entries = matrix.tocoo()
        old = zip(TERMS[term].axes, np.unravel_index(entries.col, old_shapes[term]))
        index = np.array([renumber[axis][at] if axis in renumber else at for axis, at in old])
        alive = (index >= 0).all(axis=0)
        columns = np.ravel_multi_index(tuple(index[:, alive]), new_shapes[term])
        shape = (matrix.shape[0], math.prod(new_shapes[term]))
        return sparse.csr_array((entries.data[alive], (entries.row[alive], columns)), shape)

    rows, pieces = problem.rule_rows, problem.pieces
    small.rule_rows = replace(rows, matrices=rows.forms.moved(move).matrices)
    if pieces:
        above, below = pieces.numerators.moved(move), pieces.denominators.moved(move)
        small.pieces = replace(pieces, numerators=above, denominators=below)
    return small
