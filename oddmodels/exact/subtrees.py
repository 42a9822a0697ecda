"""Improving a tree by solving its lowest layers exactly."""

from __future__ import annotations

import math

import numpy as np

from oddmodels.core import Diagram, Leaf, Node, Target
from oddmodels.core.sink import Sink
from oddmodels.exact.class_table import ClassTable
from oddmodels.exact.search import ExactSearch
from oddmodels.runtime.effort import Spend
from oddmodels.runtime.scheduler import Scheduler, Task

#: The effort of a visit to a node, and for each sample on top of that.
_VISIT, _ROW = 200_000, 10


class SubtreeReoptimisation(Task):
    """Solves the incumbent tree's lowest layers again: three of them, and then ever more."""

    def __init__(self, search: ExactSearch, sink: Sink, spend: Spend) -> None:
        self._search, self._sink, self._spend = search, sink, spend
        self._tree: Diagram | None = None
        self._layers = 3

    def is_essential(self) -> bool:
        return False

    def advance(self, work: float, scheduler: Scheduler) -> None:
        """Spend up to this much on three layers, and a part of it on more."""
        search, sink, start = self._search, self._sink, self._search.effort
        while (tree := sink.diagram) is not None:
            if tree is not self._tree:
                self._tree, self._layers = tree, 3
            left = start + work * (1 if self._layers == 3 else 0.2) - search.effort
            depth = search.problem.skeleton.depth
            if left <= 0 or self._layers >= depth - 1 or tree.depth > depth:
                break
            better, is_complete = reoptimised(search, tree, self._layers, self._spend, left)
            if sink.offer(better):
                self._tree = sink.diagram
            else:
                self._layers += is_complete
        self.spent += search.effort - start


def reoptimised(
    search: ExactSearch, tree: Diagram, layers: int, spend: Spend, effort: float = math.inf
) -> tuple[Diagram, bool]:
    """
    Solve the subtrees in the skeleton's lowest `layers` layers, and grow higher leaves as deep.

    The search must have the problem's own costs and the price of its nodes. Gives a tree that is
    no worse, and whether the effort was enough for all its subtrees.
    """
    problem, table, end = search.problem, search.table, search.effort + effort
    assert isinstance(table, ClassTable)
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
            cost = table.cost_of(routing.predicted, rows) + price * size(target)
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
