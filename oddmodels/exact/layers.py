"""How much of a skeleton a part of a diagram can use."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from oddmodels.core import Skeleton
from oddmodels.native import exact as native

#: Layered diagrams of more nodes are never searched: no such search would end.
MOST_LAYERED_NODES = native.SIZES - 1


@dataclass(frozen=True)
class Layers:
    """
    A skeleton as the native search wants it.

    Attributes
    ----------
    reach
        By layer, the most nodes that one node there can lead to, itself included. It is
        `native.ANY` at the root of a tree of any depth.
    shapes
        By layer and number of nodes, a number that is equal where the same diagrams fit.
    """

    is_tree: bool
    widths: np.ndarray
    reach: np.ndarray
    shapes: np.ndarray

    def below(self, layer: int) -> int:
        """The layer of a node's children. Those of a root of any depth are such roots too."""
        return layer if self.reach[layer] == native.ANY else layer + 1


@lru_cache(maxsize=32)
def layers_of(skeleton: Skeleton) -> Layers:
    """The layers of a skeleton, as far as a search can get."""
    widths = skeleton.widths[:MOST_LAYERED_NODES]
    reach = [sum(_usable(widths[layer:], sum(widths))) for layer in range(len(widths))]
    numbers: dict[tuple[int, ...], int] = {}
    shapes = np.zeros((len(widths), native.SIZES), np.int64)
    for layer, most in enumerate(reach):
        below = widths[layer:]
        if layer == 0 and skeleton.is_unlimited:
            reach[0], below = native.ANY, tuple(2**depth for depth in range(native.SIZES))
        for nodes in range(1, min(most + 1, native.SIZES)):
            shapes[layer, nodes] = numbers.setdefault(_usable(below, nodes), len(numbers))
    return Layers(skeleton.is_tree, np.array(widths, np.int64), np.array(reach, np.int64), shapes)


def _usable(widths: tuple[int, ...], nodes: int) -> tuple[int, ...]:
    """The widths that a diagram with one root and at most `nodes` nodes can fill."""
    usable: list[int] = []
    for depth, width in enumerate(widths[:nodes]):
        width = min(width, 2 * usable[-1] if usable else 1, nodes)
        while _nodes_to_reach(width, depth) > nodes:
            width -= 1
        usable.append(width)
    return tuple(usable)


def _nodes_to_reach(width: int, depth: int) -> int:
    """The fewest nodes of a diagram that has `width` nodes in layer `depth`."""
    return sum(-(-width >> above) for above in range(depth + 1))
