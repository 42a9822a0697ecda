"""Moving a diagram's planes until they leave a margin, at the least cost."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from oddmodels.core import SIDES, Diagram, Node, Problem, Split
from oddmodels.core.diagram import Routing
from oddmodels.core.geometry.encoding import centre_and_spread, centred
from oddmodels.core.geometry.hyperplanes import dividing_split, widest_unit_plane

_NEAREST = 8  # samples that may be let go, one after another, to open a gap


def leaves_margin(problem: Problem, routing: Routing, margins: Mapping[int, float]) -> bool:
    """Whether each of these nodes divides its samples as some plane with its margin would."""
    points = centred(problem.X) if margins else problem.X
    for u in margins.keys() & routing.diagram.nodes.keys():
        negative, positive = (routing.rows[u, side] for side in SIDES)
        divides = len(negative) and len(positive)
        if divides and widest_unit_plane(points, negative, positive)[2] < margins[u]:
            return False
    return True


def with_margin(problem: Problem, diagram: Diagram, margin: float, at: Sequence[int]) -> Diagram:
    """A like diagram whose splits at these nodes leave `margin`, as the big-M models measure it."""
    points, diagram = centred(problem.X), problem.place(diagram)
    for u in [u for u in diagram.nodes if u in at]:
        negative, positive = (problem.route(diagram).rows[u, side] for side in SIDES)
        if not len(negative) or not len(positive):
            continue
        if widest_unit_plane(points, negative, positive)[2] >= margin:
            continue
        node = diagram.nodes[u]
        splits = [*_wide_splits(problem.X, negative, positive, margin), *map(Split.constant, SIDES)]
        moved = [diagram.with_nodes({**diagram.nodes, u: Node(s, *node.targets)}) for s in splits]
        diagram = min(moved, key=lambda d: (not problem.meets_rules(d), problem.objective(d)))
    return diagram


def _wide_splits(
    X: np.ndarray, negative: np.ndarray, positive: np.ndarray, margin: float
) -> Iterator[Split]:
    """Drop the nearest samples in turn, and cut each direction at the wide gaps close by."""
    points, spread, rows = centred(X), centre_and_spread(X)[1], np.append(negative, positive)
    for dropping in SIDES:
        sides = [negative, positive]
        for _ in range(_NEAREST):
            weights, offset, _ = widest_unit_plane(points, sides[0], sides[1])
            order = rows[np.argsort(points[rows] @ weights)]
            score = points[order] @ weights
            wide = np.flatnonzero(np.diff(score) >= 1.001 * margin)
            for cut in wide[np.argsort(np.abs(score[wide] - offset))[:3]] + 1:
                if split := dividing_split(X, weights / spread, order[:cut], order[cut:]):
                    yield split
            if len(sides[dropping]) == 1:
                break
            nearest = np.abs(points[sides[dropping]] @ weights - offset).argmin()
            sides[dropping] = np.delete(sides[dropping], nearest)
