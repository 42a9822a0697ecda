"""How much of a skeleton a part of a diagram can use."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from oddmodels.exact.compiled.fronts import SIZES


@lru_cache(maxsize=32)
def rooms(widths: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """`Machine.reach` and `Machine.rooms` for these layers."""
    reach = [sum(_usable(widths[layer:], sum(widths))) for layer in range(len(widths))]
    numbers: dict[tuple[int, ...], int] = {}
    table = np.zeros((len(widths), SIZES), np.int64)
    for layer, most in enumerate(reach):
        for nodes in range(1, min(most + 1, SIZES)):
            table[layer, nodes] = numbers.setdefault(_usable(widths[layer:], nodes), len(numbers))
    return np.array(reach), table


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
