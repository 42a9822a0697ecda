"""
Finding where many samples leave a diagram, without recording the way.

Samples go in blocks that fit the processor's cache. This is the fast way to what `send_through`
defines.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oddmodels.core.graph import Graph, send_through
from oddmodels.core.node import Leaf, Target

_BLOCK = 16384
#: Testing every sample at every node is cheapest until layers are about this wide.
_NARROW = 4


def exits(diagram: Graph) -> dict[tuple[int, int], int]:
    """The arcs that end at a leaf, each with its class. A bare leaf has the one arc (-1, 0)."""
    if isinstance(diagram.root, Leaf):
        return {(-1, 0): diagram.root.index}
    return {
        (u, side): target.index
        for u, node in diagram.nodes.items()
        for side, target in enumerate(node.targets)
        if isinstance(target, Leaf)
    }


def exit_taken(diagram: Graph, X: np.ndarray) -> np.ndarray:
    """For each row of the encoded matrix, the position in `exits` of the arc that it leaves by."""
    taken = np.zeros(len(X), dtype=np.intp)
    if not diagram.nodes:
        return taken
    if not X.flags.forc:
        X = np.ascontiguousarray(X)
    size = _BLOCK if X.flags.f_contiguous or X.shape[1] <= 8 else _BLOCK // 4
    if any(len(n.split.features) > 0 and not n.split.is_axis for n in diagram.nodes.values()):
        method = _by_partition(diagram, X)
    elif len(diagram.nodes) <= _NARROW * diagram.depth:
        method = _by_masks(diagram, X)
    else:
        # Later layers read only the samples that are left, so larger blocks still fit.
        method, size = _by_layers(diagram, X), max(size, _BLOCK // 2)
    for start in range(0, len(X), size):
        block = slice(start, min(start + size, len(X)))
        taken[block] = method(block)
    return taken


def _by_masks(diagram: Graph, matrix: np.ndarray) -> Callable[[slice], np.ndarray]:
    """Carry a mask of the samples present down each arc."""
    number = {arc: k for k, arc in enumerate(exits(diagram))}
    dtype = np.min_scalar_type(len(number))

    def method(block: slice) -> np.ndarray:
        X = matrix[block]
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


def _by_layers(diagram: Graph, matrix: np.ndarray) -> Callable[[slice], np.ndarray]:
    """Move every sample one arc at a time through tables, in which the exits lead to themselves."""
    arcs = list(exits(diagram))
    # States are even, so that adding a sample's side gives its place in `following`.
    state = {key: 2 * s for s, key in enumerate([*arcs, *diagram.nodes])}
    root = 2 * len(arcs)
    feature = np.zeros(2 * len(state), dtype=np.intp)
    threshold = np.zeros(2 * len(state))
    following = np.repeat(list(state.values()), 2)
    for u, node in diagram.nodes.items():
        s, split = state[u], node.split
        if split.is_constant:
            threshold[s] = -np.inf if split.constant_side else np.inf
        else:
            feature[s], threshold[s] = split.features[0], split.threshold
        for side, v in enumerate(node.targets):
            following[s + side] = state[(u, side) if isinstance(v, Leaf) else v]

    flat = matrix.ravel("K")
    row_step, column_step = (1, len(matrix)) if matrix.flags.f_contiguous else (matrix.shape[1], 1)
    offset, depth = feature * column_step, diagram.depth

    def descend(first: np.ndarray, at: np.ndarray, layers: int) -> np.ndarray:
        """`first` holds the place in `flat` of each sample's first cell."""
        for left in reversed(range(layers)):
            cell = offset.take(at, mode="wrap")  # "wrap" is cheapest; no index wraps
            cell += first
            at += flat.take(cell, mode="wrap") >= threshold.take(at, mode="wrap")
            at = following.take(at, mode="wrap")
            if left > 1 and left % 2 == 0 and np.count_nonzero(at >= root) < 0.6 * len(at):
                rows = np.flatnonzero(at >= root)  # enough have left to pay for dropping them
                if len(rows):
                    at[rows] = descend(first.take(rows), at.take(rows), left)
                break
        return at

    def method(block: slice) -> np.ndarray:
        first = np.arange(block.start * row_step, block.stop * row_step, row_step)
        at = root + (matrix[block, feature[root]] >= threshold[root])
        return descend(first, following.take(at, mode="wrap"), depth - 1) >> 1

    return method


def _by_partition(diagram: Graph, matrix: np.ndarray) -> Callable[[slice], np.ndarray]:
    """Compute each weighted sum only for the samples that need it."""
    arcs = list(exits(diagram))

    def method(block: slice) -> np.ndarray:
        X = matrix[block]
        taken = np.empty(len(X), dtype=np.intp)
        rows = send_through(diagram, X).rows
        for k, arc in enumerate(arcs):
            taken[rows[arc]] = k
        return taken

    return method
