"""Improving a tree by solving its lowest layers exactly."""

from __future__ import annotations

import math

import numpy as np

from formulations.core import Diagram, Leaf, Node, Target
from formulations.runtime.effort import Spend
from oddmodels.exact.search import ExactSearch

#: The effort of a visit to a node, and for each row on top of that.
_VISIT, _ROW = 200_000, 10


def regrown(
    search: ExactSearch, tree: Diagram, layers: int, spend: Spend, effort: float = math.inf
) -> tuple[Diagram, bool]:
    """
    Solve the subtrees in the skeleton's lowest `layers` layers, and grow higher leaves as deep.

    The search must have the problem's own costs and the price of its nodes. Gives a tree that is
    no worse, and whether the effort was enough for all its subtrees.
    """
    problem, end = search.problem, search.effort + effort
    routing, depth = problem.route(tree), problem.skeleton.depth
    nodes, price = dict(routing.diagram.nodes), float(problem.node_cost[-1])

    def size(target: Target) -> int:
        return 0 if isinstance(target, Leaf) else 1 + sum(map(size, nodes[target].targets))

    def improve(u: int, layer: int) -> None:
        """Go on with the subtrees below node `u`, whose roots are in `layer`."""
        targets = list(nodes[u].targets)
        for side, target in enumerate(targets):
            if search.effort >= end:
                break
            spend(_VISIT + _ROW * len(problem.X))
            if not isinstance(target, Leaf) and depth - layer > layers:
                improve(target, layer + 1)
                continue
            rows = np.zeros(len(problem.X), bool)
            rows[routing.rows[u, side]] = True
            cost = search.cost_of(routing.predicted, rows) + price * size(target)
            part = _best_part(search, rows, max(layer, depth - layers), cost, end)
            if part is not None:
                targets[side] = _graft(part, nodes)
        nodes[u] = Node(nodes[u].split, *targets)

    if nodes and depth > 1:
        improve(0, 1)
    return problem.place(tree.with_nodes(nodes, routing.diagram.root)), search.effort < end


def _best_part(
    search: ExactSearch, rows: np.ndarray, layer: int, cutoff: float, end: float
) -> Diagram | None:
    """The best subtree under the cutoff that is found before the search's effort reaches `end`."""
    parts: list[Diagram] = []
    if rows.any() and cutoff > search.forced + search.tie:
        search.search(
            len(search.problem.skeleton.nodes),
            lambda: cutoff,
            lambda _, part: parts.append(part),
            layer=layer,
            rows=rows,
            effort=end - search.effort,
        )
    return parts[-1] if parts else None


def _graft(part: Diagram, nodes: dict[int, Node]) -> Target:
    """Add a subtree under new numbers, and give its root."""
    shift = max(nodes) + 1

    def moved(target: Target) -> Target:
        return target if isinstance(target, Leaf) else target + shift

    nodes |= {v + shift: Node(n.split, *map(moved, n.targets)) for v, n in part.nodes.items()}
    return moved(part.root)
