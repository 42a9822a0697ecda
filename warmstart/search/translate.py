"""Between a `Diagram` and the search's table of nodes, whose rows here begin at the entry."""

from __future__ import annotations

import math
import sys
from bisect import bisect_left

import numpy as np

from formulations.core import Diagram, Leaf, Node, Problem, Split, Target
from formulations.core.node import NEGATIVE, POSITIVE, between
from warmstart.search.state import COLUMNS, CUT, FEATURE, HIGH, LOW, SEAT, TARGET


def to_table(problem: Problem, order: np.ndarray, diagram: Diagram) -> np.ndarray:
    """The table of a legal diagram."""
    entry, skeleton = len(problem.classes), problem.skeleton
    numbers = {u: entry + 1 + at for at, u in enumerate(diagram.nodes)}

    def number(target: Target) -> int:
        return target.index if isinstance(target, Leaf) else numbers[target]

    table = np.zeros((len(numbers) + 1, COLUMNS), dtype=np.int64)
    table[0, TARGET] = number(diagram.root)
    for row, (u, node) in zip(table[1:], diagram.nodes.items()):
        row[TARGET : TARGET + 2] = [number(target) for target in node.targets]
        row[SEAT] = u - skeleton.layers[skeleton.layer_of[u]].start
        if node.split.is_constant:
            row[[FEATURE, CUT]] = -1, 0 if node.split.constant_side else len(problem.X)
        else:
            (j,) = node.split.features
            cut = bisect_left(order[j], node.split.threshold, key=lambda i: problem.X[i, j])
            row[[FEATURE, CUT]] = j, cut
    return table


def to_diagram(
    problem: Problem, order: np.ndarray, table: np.ndarray, holder: np.ndarray | None
) -> Diagram:
    """The legal diagram of a table. `holder` fixes the places, where rules depend on them."""
    entry, rows = len(problem.classes), table.tolist()

    def target(v: int) -> Target:
        return Leaf(v) if v < entry else v

    nodes: dict[int, Node] = {}
    stack = [rows[0][TARGET]]
    while stack:
        if (v := stack.pop()) > entry and v not in nodes:
            row = rows[v - entry]
            stack += row[TARGET : TARGET + 2]
            nodes[v] = Node(_split(problem.X, order, row), *map(target, stack[-2:]))
    diagram = problem.diagram(nodes, target(rows[0][TARGET]))
    if holder is None or not nodes:
        return problem.place(diagram)

    layer_of = problem.skeleton.layer_of
    places = {(layer_of[u], v): u for u, v in enumerate(holder.tolist()) if v}
    seated = {}
    for (layer, v), u in places.items():
        node = nodes[v] if diagram.layer_of[v] == layer else Node.passing_to(v)
        ends = (t if isinstance(t, Leaf) else places[layer + 1, t] for t in node.targets)
        seated[u] = Node(node.split, *ends)
    return problem.diagram(seated)


def _split(X: np.ndarray, order: np.ndarray, row: list[int]) -> Split:
    j, cut, low, high = row[FEATURE], row[CUT], row[LOW], row[HIGH]
    if j < 0:
        return Split.constant(NEGATIVE if cut else POSITIVE)
    if low < 0 or high == len(X):  # all the node's rows go one way
        low, high = cut - 1, cut
    if high == len(X):
        return Split.axis(j, math.nextafter(X[order[j, low], j], sys.float_info.max))
    above = X.item(order[j, high], j)
    return Split.axis(j, between(X.item(order[j, low], j), above) if cut else above)
