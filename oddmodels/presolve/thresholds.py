"""Merging thresholds that divide the samples in the same way."""

from __future__ import annotations

import numpy as np

from oddmodels.core import Diagram, Node, Split
from oddmodels.core.ranks import Ranks


class DistinctThresholds:
    """
    Recodes each feature as the number of its surviving thresholds that a sample reaches.

    Of the thresholds, on any features, that divide the samples alike, the first survives. With
    `mirrored`, so does only the first of two that divide them oppositely. Divisions are compared by
    128-bit random fingerprints.
    """

    def __init__(self, X: np.ndarray, mirrored: bool) -> None:
        self._ranks = ranks = Ranks(X)
        marks = np.random.default_rng(0).integers(2**64, size=(len(X), 2), dtype=np.uint64)
        everything = marks.sum(axis=0)
        survivors: dict[bytes, tuple[int, int, bool]] = {}
        self._kept: list[list[int]] = []
        self._stand_in: dict[tuple[int, int], tuple[int, int, bool]] = {}
        for j, top in enumerate(ranks.top):
            per_rank = np.zeros((top + 1, 2), dtype=np.uint64)
            np.add.at(per_rank, ranks.rank[:, j], marks)
            self._kept.append(kept := [])
            for r, below in enumerate(np.cumsum(per_rank, axis=0)[:-1], 1):
                if below.tobytes() not in survivors:
                    kept.append(r)
                    survivors[below.tobytes()] = (j, len(kept), False)
                    if mirrored:
                        survivors[(everything - below).tobytes()] = (j, len(kept), True)
                self._stand_in[j, r] = survivors[below.tobytes()]
        self.before, self.after = sum(ranks.top), sum(map(len, self._kept))
        self.X = np.column_stack(
            [np.searchsorted(kept, rank, "right") for kept, rank in zip(self._kept, ranks.rank.T)]
        ).astype(float)

    def reduce(self, diagram: Diagram) -> Diagram:
        """A diagram on the raw features as one on `X`."""
        nodes = dict(diagram.nodes)
        for u, node in diagram.nodes.items():
            if node.split.is_axis:
                key = node.split.features[0], self._ranks.threshold(node.split)
                if key in self._stand_in:
                    j, level, opposite = self._stand_in[key]
                    nodes[u] = Node(
                        Split.axis(j, level - 0.5), *node.targets[:: -1 if opposite else 1]
                    )
                else:
                    nodes[u] = Node(Split.constant(int(key[1] == 0)), *node.targets)
        return diagram.with_nodes(nodes, diagram.root)

    def restore(self, diagram: Diagram) -> Diagram:
        """A diagram on `X` as one on the raw features."""
        nodes = dict(diagram.nodes)
        for u, node in diagram.nodes.items():
            if node.split.is_axis:
                j, level = node.split.features[0], int(np.ceil(node.split.threshold))
                if 1 <= level <= len(self._kept[j]):
                    split = self._ranks.split(j, self._kept[j][level - 1])
                else:
                    split = Split.constant(int(level <= 0))
                nodes[u] = Node(split, *node.targets)
        return diagram.with_nodes(nodes, diagram.root)
