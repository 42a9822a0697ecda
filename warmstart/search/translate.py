"""
Between a `Diagram` and the native annealer's graph.

With K classes, the graph's targets 0 to K - 1 are the leaves, K is the entry, whose negative arc
leads to the root, and the rest are nodes. A snapshot lists the entry and the nodes.
"""

from __future__ import annotations

import math
import sys
from bisect import bisect_left

import numpy as np

from oddmodels.core import Diagram, Leaf, Node, Problem, Split, Target
from oddmodels.core.node import NEGATIVE, POSITIVE, between
from oddmodels.native import annealing


def to_snapshot(problem: Problem, order: np.ndarray, diagram: Diagram) -> annealing.Snapshot:
    """The graph of a legal diagram."""
    entry, skeleton = len(problem.classes), problem.skeleton
    numbers = {u: entry + 1 + at for at, u in enumerate(diagram.nodes)}

    def number(target: Target) -> int:
        return target.index if isinstance(target, Leaf) else numbers[target]

    nodes = [annealing.Node(feature=0, cut=0, targets=[number(diagram.root), 0], seat=0)]
    for u, node in diagram.nodes.items():
        feature, cut = _feature_and_cut(problem.X, order, node.split)
        seat = u - skeleton.layers[skeleton.layer_of[u]].start
        nodes.append(annealing.Node(feature, cut, list(map(number, node.targets)), seat))
    return annealing.Snapshot(nodes)


def to_diagram(problem: Problem, order: np.ndarray, snapshot: annealing.Snapshot) -> Diagram:
    """The legal diagram of the annealer's best graph."""
    entry, graph = len(problem.classes), snapshot.nodes

    def target(v: int) -> Target:
        return Leaf(v) if v < entry else v

    root, as_cut = graph[0].targets[NEGATIVE], problem.rule_rows.read_thresholds
    nodes: dict[int, Node] = {}
    waiting = [root]
    while waiting:
        if (v := waiting.pop()) > entry and v not in nodes:
            node = graph[v - entry]
            nodes[v] = Node(_split(problem.X, order, node, as_cut), *map(target, node.targets))
            waiting += node.targets
    diagram = problem.diagram(nodes, target(root))
    if nodes and (occupants := snapshot.occupants):
        return _seated(problem, diagram, occupants)
    return problem.place(diagram)


def _seated(problem: Problem, diagram: Diagram, occupants: list[int]) -> Diagram:
    """The diagram with each node at the place for which the annealer has scored it."""
    layer_of = problem.skeleton.layer_of
    places = {(layer_of[u], v): u for u, v in enumerate(occupants) if v}
    seated = {}
    for (layer, v), u in places.items():
        node = diagram.nodes[v] if diagram.layer_of[v] == layer else Node.passing_to(v)
        ends = (t if isinstance(t, Leaf) else places[layer + 1, t] for t in node.targets)
        seated[u] = Node(node.split, *ends)
    return problem.diagram(seated)


def _feature_and_cut(X: np.ndarray, order: np.ndarray, split: Split) -> tuple[int, int]:
    """A cut is the number of samples on the negative side."""
    if split.is_constant:
        return annealing.NO_FEATURE, 0 if split.constant_side == POSITIVE else len(X)
    (j,) = split.features
    return j, bisect_left(order[j], split.threshold, key=lambda i: X[i, j])


def _split(X: np.ndarray, order: np.ndarray, node: annealing.Node, as_cut: bool) -> Split:
    """Midway between the node's own samples; or `as_cut`, where the rules were checked."""
    j, cut, low, high = node.feature, node.cut, node.low, node.high
    if j == annealing.NO_FEATURE:
        return Split.constant(NEGATIVE if cut else POSITIVE)
    if as_cut or low < 0 or high == len(X):  # the last two: its samples all go one way
        low, high = cut - 1, cut
    if high == len(X):
        return Split.axis(j, math.nextafter(X[order[j, low], j], sys.float_info.max))
    above = X.item(order[j, high], j)
    return Split.axis(j, between(X.item(order[j, low], j), above) if cut else above)
