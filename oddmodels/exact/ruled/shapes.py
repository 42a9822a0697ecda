"""The ways in which a number of nodes can be wired, and put into a skeleton."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, chain, permutations

from oddmodels.core import Skeleton

#: In place of a child: a leaf, whose class is left open.
LEAF = -1


@dataclass(frozen=True)
class Wiring:
    """
    A diagram without its splits and classes. Nodes are numbered in the order of their first arcs.

    Attributes
    ----------
    children
        The two targets of each node, one node after another.
    widths
        The number of nodes in each layer.
    """

    children: tuple[int, ...]
    widths: tuple[int, ...]

    def placements(self, skeleton: Skeleton) -> Iterator[tuple[int, ...]]:
        """Each way to give the nodes places in the skeleton."""
        if not skeleton.is_tree:
            yield from self._from_layer(skeleton, 0)
            return
        places = [0]
        for arc, child in enumerate(self.children):
            if child != LEAF:
                places.append(2 * places[arc // 2] + 1 + arc % 2)
        yield tuple(places)

    def _from_layer(self, skeleton: Skeleton, depth: int) -> Iterator[tuple[int, ...]]:
        if depth == len(self.widths):
            yield ()
            return
        for places in permutations(skeleton.layers[depth], self.widths[depth]):
            for below in self._from_layer(skeleton, depth + 1):
                yield places + below


def wirings(skeleton: Skeleton, size: int) -> Iterator[Wiring]:
    """Every wiring of exactly `size` nodes, from 1 up, with no double arc to a node."""

    def most_below(depth: int, width: int) -> int:
        """How many nodes fit below a layer of this width."""
        return sum(width := min(2 * width, limit) for limit in skeleton.widths[depth + 1 :])

    def layers(widths: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        left, depth = size - sum(widths), len(widths)
        if left == 0:
            yield widths
        elif left <= most_below(depth - 1, widths[-1]):
            for width in range(min(left, 2 * widths[-1], skeleton.widths[depth]), 0, -1):
                yield from layers((*widths, width))

    def arcs(widths: tuple[int, ...], done: tuple[int, ...], opened: int) -> Iterator[Wiring]:
        if len(done) == 2 * size:
            yield Wiring(done, widths)
            return
        first = next(end for end in accumulate(widths) if end > len(done) // 2)
        end = next((end for end in accumulate(widths) if end > first), size)
        targets = [opened] if opened < end else []
        if 2 * first - len(done) > end - opened:  # the layer's other arcs can open the rest
            sibling = done[-1] if len(done) % 2 else LEAF
            shared = () if skeleton.is_tree else range(first, opened)
            targets += chain((v for v in shared if v != sibling), [LEAF])
        for target in targets:
            yield from arcs(widths, (*done, target), opened + (target == opened))

    for widths in layers((1,)):
        yield from arcs(widths, (), 1)
