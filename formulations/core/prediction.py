"""
Finding where many rows leave a diagram, without recording the way.

Rows go in blocks that fit the processor's cache. `route` defines the answer; this is the fast way.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from formulations.core.node import Leaf, Target
from formulations.core.routing import route

if TYPE_CHECKING:
    from formulations.core.diagram import Diagram

_BLOCK = 16384
#: Testing every row at every node is cheapest until layers are about this wide.
_NARROW = 4


def exits(diagram: Diagram) -> dict[tuple[int, int], int]:
    """The arcs that end at a leaf, each with its class. A bare leaf has the one arc (-1, 0)."""
    if isinstance(diagram.root, Leaf):
        return {(-1, 0): diagram.root.index}
    return {
        (u, side): target.index
        for u, node in diagram.nodes.items()
        for side, target in enumerate(node.targets)
        if isinstance(target, Leaf)
    }


def exit_taken(diagram: Diagram, X: np.ndarray) -> np.ndarray:
    """For each row of the encoded matrix, the position in `exits` of the arc that it leaves by."""
    taken = np.zeros(len(X), dtype=np.intp)
    if not diagram.nodes:
        return taken
    if any(len(n.split.features) > 0 and not n.split.is_axis for n in diagram.nodes.values()):
        method = _by_partition(diagram)
    elif len(diagram.nodes) <= _NARROW * diagram.depth:
        method = _by_masks(diagram)
    else:
        method = _by_layers(diagram)
    for start in range(0, len(X), _BLOCK):
        taken[start : start + _BLOCK] = method(X[start : start + _BLOCK])
    return taken


def _by_masks(diagram: Diagram) -> Callable[[np.ndarray], np.ndarray]:
    """Carry a mask of the rows present down each arc."""
    number = {arc: k for k, arc in enumerate(exits(diagram))}
    dtype = np.min_scalar_type(len(number))

    def method(X: np.ndarray) -> np.ndarray:
        taken = np.zeros(len(X), dtype=dtype)
        present: dict[Target, np.ndarray] = {diagram.root: np.ones(len(X), dtype=bool)}
        columns: dict[tuple[int, ...], np.ndarray] = {}
        for u, node in diagram.nodes.items():
            split, here = node.split, present.pop(u)
            if split.features not in columns:
                columns[split.features] = np.ascontiguousarray(split.score(X))
            positive = here & (columns[split.features] >= split.threshold)
            for side, rows in enumerate((here ^ positive, positive)):
                v = node.targets[side]
                if isinstance(v, Leaf):
                    taken += rows.view(np.uint8) * dtype.type(number[u, side])
                else:
                    present[v] = present[v] | rows if v in present else rows
        return taken

    return method


def _by_layers(diagram: Diagram) -> Callable[[np.ndarray], np.ndarray]:
    """Move every row one arc at a time through tables, in which the exits lead to themselves."""
    arcs = list(exits(diagram))
    state = {key: s for s, key in enumerate([*arcs, *diagram.nodes])}
    feature = np.zeros(len(state), dtype=np.intp)
    threshold = np.zeros(len(state))
    following = np.repeat(np.arange(len(state)), 2)
    for u, node in diagram.nodes.items():
        s, split = state[u], node.split
        if split.is_constant:
            threshold[s] = -np.inf if split.constant_side else np.inf
        else:
            feature[s], threshold[s] = split.features[0], split.threshold
        for side, v in enumerate(node.targets):
            following[2 * s + side] = state[(u, side) if isinstance(v, Leaf) else v]

    def method(X: np.ndarray) -> np.ndarray:
        if X.strides[0] == X.itemsize:
            flat, first, offset = X.ravel("F"), np.arange(len(X)), feature * len(X)
        else:
            flat, first, offset = X.ravel(), np.arange(len(X)) * X.shape[1], feature
        at = np.full(len(X), len(arcs))  # the root comes first among the nodes
        for _ in range(diagram.depth):
            cell = offset.take(at, mode="wrap")  # all indices are valid; "wrap" skips the checks
            cell += first
            positive = flat.take(cell, mode="wrap") >= threshold.take(at, mode="wrap")
            at += at
            at += positive
            at = following.take(at, mode="wrap")
        return at

    return method


def _by_partition(diagram: Diagram) -> Callable[[np.ndarray], np.ndarray]:
    """Compute each weighted sum only for the rows that need it."""
    arcs = list(exits(diagram))

    def method(X: np.ndarray) -> np.ndarray:
        taken = np.empty(len(X), dtype=np.intp)
        rows = route(diagram, X).rows
        for k, arc in enumerate(arcs):
            taken[rows[arc]] = k
        return taken

    return method
