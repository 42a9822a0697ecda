"""
Where the boxes and arcs of a diagram go.

An arc that skips a layer passes it in a lane, which takes a place in the layer like a box, so no
arc runs through a box. Arcs with the same target share their lanes. Several diagrams over one
skeleton can share a layout, in which each node keeps its place.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import pairwise

from oddmodels.core import Diagram, Leaf, Target
from oddmodels.errors import InputError, unknown
from oddmodels.plotting.flows import arcs, arriving, is_tree, leaving
from oddmodels.plotting.layout.cards import Card, leaf_card, node_card
from oddmodels.plotting.layout.ordering import order_layers
from oddmodels.plotting.layout.spacing import spread, straighten

WIDEST_ARC = 9.0
_BOX_GAP, _LEAF_GAP, _LANE_ROOM = 22.0, 10.0, 15.0


@dataclass(frozen=True)
class OwnLeaf:
    """The leaf of a single arc, drawn in the layer below its node."""

    node: int
    side: int


@dataclass(frozen=True)
class Lane:
    """Where the arcs into `target` pass a layer."""

    target: Target | OwnLeaf
    layer: int


Box = Target | OwnLeaf
Vertex = Box | Lane
Rows = list[list[Vertex]]
Sizes = dict[Vertex, tuple[float, float]]
Links = dict[tuple[Vertex, Vertex], float]


@dataclass(frozen=True)
class Layout:
    """
    Attributes
    ----------
    x, layer, size
        The horizontal centre and the layer of each box and lane, and the size of each box.
    bands
        The top and bottom of each layer.
    shared_leaves
        Whether each class has one leaf, or each arc its own.
    crossings
        How often arcs cross, weighted if there are several diagrams.
    """

    x: Mapping[Vertex, float]
    layer: Mapping[Vertex, int]
    size: Mapping[Vertex, tuple[float, float]]
    bands: tuple[tuple[float, float], ...]
    width: float
    shared_leaves: bool
    crossings: float

    def frame(self, v: Vertex) -> tuple[float, float, float, float]:
        """The left, top, width and height of a box or a lane."""
        top, bottom = self.bands[self.layer[v]]
        width, height = self.size.get(v, (0.0, bottom - top))
        return self.x[v] - width / 2, top, width, height

    def routes(self, diagram: Diagram) -> dict[tuple[int, int], list[Vertex]]:
        """For each (node, side), the node, the lanes that the arc passes, and its last box."""
        return _routes(_ends(diagram, self.shared_leaves), self.layer)


def cards_of(diagram: Diagram, shared_leaves: bool) -> dict[Box, Card]:
    """The boxes of a diagram, with their content."""
    cards: dict[Box, Card] = {u: node_card(diagram, u) for u in diagram.nodes}
    if isinstance(diagram.root, Leaf):
        cards[diagram.root] = leaf_card(diagram, diagram.root, arriving(diagram, diagram.root))
    for u, side, v in arcs(diagram):
        if isinstance(v, Leaf) and not shared_leaves:
            cards[OwnLeaf(u, side)] = leaf_card(diagram, v, leaving(diagram, [(u, side)]))
        elif isinstance(v, Leaf) and v not in cards:
            cards[v] = leaf_card(diagram, v, arriving(diagram, v))
    return cards


def lay_out(diagram: Diagram, leaves: str = "auto") -> Layout:
    """The layout of one diagram; see `to_svg` for `leaves`."""
    if leaves not in ("auto", "shared", "separate"):
        raise InputError(unknown("way to draw leaves", leaves, ["auto", "shared", "separate"]))
    if leaves == "separate" or (leaves == "auto" and is_tree(diagram)):
        return lay_out_together([diagram], shared_leaves=False)
    shared = lay_out_together([diagram])
    if leaves == "auto" and shared.crossings > 3:
        separate = lay_out_together([diagram], shared_leaves=False)
        if separate.crossings + 3 < shared.crossings:
            return separate
    return shared


def lay_out_together(
    diagrams: Sequence[Diagram], weights: Sequence[float] | None = None, shared_leaves: bool = True
) -> Layout:
    """
    One layout with room for each of the diagrams, which number their nodes by the same skeleton.

    The larger a diagram's weight, the more its crossings count.
    """
    size: Sizes = {}
    for diagram in diagrams:
        for box, card in cards_of(diagram, shared_leaves).items():
            (width, height), old = card.size, size.get(box, (0.0, 0.0))
            size[box] = max(width, old[0]), max(height, old[1])
    all_ends = [_ends(diagram, shared_leaves) for diagram in diagrams]
    layer = _layers(list(size), all_ends)

    links: Links = defaultdict(float)
    wishes: Links = defaultdict(float)
    for ends, weight in zip(all_ends, weights or [1.0] * len(diagrams)):
        routes = _routes(ends, layer)
        for link in dict.fromkeys(link for route in routes.values() for link in pairwise(route)):
            links[link] += weight
        for (u, side), route in routes.items():
            layer.update({v: v.layer for v in route if isinstance(v, Lane)})
            if side and (u, 0) in routes and routes[u, 0][1] != route[1]:
                wishes[routes[u, 0][1], route[1]] += 0.3 * weight  # "no" on the left

    rows, crossings = order_layers(_depth_first(layer, links), links, wishes)
    x, width = _across(rows, size, links)
    bands = _down(rows, size, links, x, layer)
    return Layout(x, layer, size, bands, width, shared_leaves, crossings)


def _across(rows: Rows, size: Sizes, links: Links) -> tuple[dict[Vertex, float], float]:
    """The centre of each vertex, and the width of all."""
    room = {v: _LANE_ROOM for row in rows for v in row}
    room |= {v: w + (_BOX_GAP if isinstance(v, int) else _LEAF_GAP) for v, (w, _) in size.items()}
    # Pulling harder on lanes keeps long arcs straight.
    pull = {link: w * (4 if isinstance(link[0], Lane) else 1) for link, w in links.items()}
    x = spread(rows, room, pull)
    lanes = [v for row in rows for v in row if isinstance(v, Lane)]
    for target in dict.fromkeys(lane.target for lane in lanes):
        straighten(x, rows, room, [lane for lane in lanes if lane.target == target])
    left = min(x[v] - room[v] / 2 for v in x)
    x = {v: centre - left for v, centre in x.items()}
    return x, max(x[v] + room[v] / 2 for v in x)


def _down(
    rows: Rows, size: Sizes, links: Links, x: Mapping[Vertex, float], layer: Mapping[Vertex, int]
) -> tuple[tuple[float, float], ...]:
    """The top and bottom of each layer. It also evens out the heights in `size`."""
    # Arcs that travel far sideways need more height, or they would run together.
    slant, heaviest = [0.0] * len(rows), max(links.values(), default=0)
    for (start, end), weight in links.items():
        sideways = abs(x[start] - x[end]) * (1 if weight > heaviest / 4 else 0.6)
        slant[layer[start]] = max(slant[layer[start]], sideways)
    bands, top = [], 0.0
    for row, sideways in zip(rows, slant):
        for kind in (int, Leaf, OwnLeaf):
            # Like boxes that differ by a line or two look tidier at one height.
            alike = {v: size[v] for v in row if isinstance(v, kind)}
            tallest = max((height for _, height in alike.values()), default=0)
            size |= {v: (w, tallest) for v, (w, height) in alike.items() if height > tallest - 31}
        bottom = top + max(size[v][1] for v in row if v in size)
        bands.append((top, bottom))
        top = bottom + min(150, max(38, 22 + 0.13 * sideways))
    return tuple(bands)


def _ends(diagram: Diagram, shared_leaves: bool) -> dict[tuple[int, int], Box]:
    return {
        (u, side): OwnLeaf(u, side) if isinstance(v, Leaf) and not shared_leaves else v
        for u, side, v in arcs(diagram)
    }


def _routes(
    ends: Mapping[tuple[int, int], Box], layer: Mapping[Vertex, int]
) -> dict[tuple[int, int], list[Vertex]]:
    return {
        (u, side): [u, *(Lane(v, depth) for depth in range(layer[u] + 1, layer[v])), v]
        for (u, side), v in ends.items()
    }


def _layers(
    boxes: Sequence[Vertex], all_ends: Sequence[Mapping[tuple[int, int], Box]]
) -> dict[Vertex, int]:
    """The longest distance from the root, with shared leaves together at the bottom."""
    parents: dict[Vertex, list[Vertex]] = {box: [] for box in boxes}
    for ends in all_ends:
        for (u, _), v in ends.items():
            parents[v].append(u)
    layer: dict[Vertex, int] = {}
    for box in TopologicalSorter(parents).static_order():
        layer[box] = 1 + max((layer[u] for u in parents[box]), default=-1)
    last = 1 + max((depth for v, depth in layer.items() if isinstance(v, int)), default=-1)
    return {v: last if isinstance(v, Leaf) else depth for v, depth in layer.items()}


def _depth_first(layer: Mapping[Vertex, int], links: Links) -> Rows:
    """The vertices of each layer, in the order that a walk taking "no" first meets them."""
    below = defaultdict(list)
    for u, v in links:
        below[u].append(v)
    rows: Rows = [[] for _ in range(1 + max(layer.values()))]
    stack, seen = sorted(layer, key=lambda v: -layer[v]), set()
    while stack:
        if (v := stack.pop()) not in seen:
            seen.add(v)
            rows[layer[v]].append(v)
            stack += reversed(below[v])
    return rows
