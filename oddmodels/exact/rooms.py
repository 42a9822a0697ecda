"""How much of a skeleton a part of a diagram can use."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field

from oddmodels.exact.plan import Plan

Widths = tuple[int, ...]


@dataclass(eq=False, slots=True)
class Room:
    """
    The diagrams with one root, at most `nodes` nodes and at most these widths.

    Attributes
    ----------
    solved, bounds
        By set of rows: the least cost with its plan, or else a lower bound.
    recent
        The last sets searched, each with a lower bound, newest first.
    """

    nodes: int
    widths: Widths
    solved: dict[int, tuple[int, Plan | None]] = field(default_factory=dict)
    bounds: dict[int, int] = field(default_factory=dict)
    recent: deque[tuple[int, int]] = field(default_factory=lambda: deque(maxlen=32))


class Rooms(dict[tuple[Widths, int], Room]):
    """``rooms[widths, nodes]``. Requests that allow the same diagrams share one cache."""

    def __missing__(self, key: tuple[Widths, int]) -> Room:
        widths, nodes = key
        usable: list[int] = []
        for depth, width in enumerate(widths[:nodes]):
            width = min(width, 2 * usable[-1] if usable else 1, nodes)
            while _nodes_to_reach(width, depth) > nodes:
                width -= 1
            usable.append(width)
        tight = tuple(usable), min(nodes, sum(usable))
        self[key] = room = Room(tight[1], tight[0]) if tight == key else self[tight]
        return room


def _nodes_to_reach(width: int, depth: int) -> int:
    """The fewest nodes of a diagram that has `width` nodes in layer `depth`."""
    return sum(-(-width >> above) for above in range(depth + 1))
