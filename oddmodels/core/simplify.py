"""Removing the splits of a diagram that change nothing."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from oddmodels.core.graph import G, Graph, send_through
from oddmodels.core.node import NEGATIVE, POSITIVE, SIDES, Leaf, Node, Target

#: For some features, the interval [low, high) that holds every input arriving at a node.
Box = dict[int, tuple[float, float]]


def simplify(diagram: G, X: np.ndarray | None) -> G:
    """See `Diagram.simplify`; `X` is already encoded."""
    while True:
        smaller = _bypassed(diagram, _decided(diagram))
        if X is not None:
            smaller = _without_idle_splits(smaller, X)
        if smaller is diagram or smaller == diagram:
            return diagram
        diagram = smaller


def _bypassed(diagram: G, keep: Mapping[int, int]) -> G:
    """Replace each node in `keep` by its target on that side; drop double arcs and twins."""
    becomes: dict[Target, Target] = {}
    distinct: dict[Node, int] = {}
    for u, node in reversed(list(diagram.nodes.items())):
        negative, positive = (becomes.get(target, target) for target in node.targets)
        if u in keep or negative == positive:
            becomes[u] = positive if keep.get(u) else negative
        else:
            becomes[u] = distinct.setdefault(Node(node.split, negative, positive), u)
    if not keep and all(becomes[u] == u for u in diagram.nodes):
        return diagram
    nodes = {u: node for node, u in distinct.items()}
    return diagram.with_nodes(nodes, becomes.get(diagram.root, diagram.root))


def _decided(diagram: Graph) -> dict[int, int]:
    """The nodes whose outcome the tests above them already settle, with that outcome."""
    decided: dict[int, int] = {}
    boxes: dict[Target, Box] = {diagram.root: {}}
    for u, node in diagram.nodes.items():
        if u not in boxes:
            continue
        split, box = node.split, boxes[u]
        below = [box, box]
        if split.is_constant:
            decided[u] = split.constant_side
        elif split.is_axis:
            j, threshold = split.features[0], split.threshold
            low, high = box.get(j, (-math.inf, math.inf))
            if low < threshold < high:
                below = [box | {j: (low, threshold)}, box | {j: (threshold, high)}]
            else:
                decided[u] = POSITIVE if threshold <= low else NEGATIVE
        for side in [decided[u]] if u in decided else SIDES:
            new = below[side]
            old = boxes.get(node.targets[side], new)
            boxes[node.targets[side]] = {
                j: (min(old[j][0], new[j][0]), max(old[j][1], new[j][1])) for j in old if j in new
            }
    return decided


def _without_idle_splits(diagram: G, X: np.ndarray) -> G:
    """Bypass each node whose samples would get the same predictions if all took one side."""
    routing = send_through(diagram, X)
    for u in reversed(list(diagram.nodes)):
        if u not in diagram.nodes:
            continue
        targets = diagram.nodes[u].targets
        # Leaves first: ending at one removes the most.
        for side in sorted(SIDES, key=lambda side: not isinstance(targets[side], Leaf)):
            moved = routing.rows[u, 1 - side]
            if np.array_equal(
                send_through(diagram, X[moved], targets[side]).predicted, routing.predicted[moved]
            ):
                diagram = _bypassed(diagram, {u: side})
                routing = send_through(diagram, X)
                break
    return diagram
