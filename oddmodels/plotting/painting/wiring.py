"""The arcs of a picture, as curves whose width shows the flow."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

from oddmodels.core import Diagram, Leaf
from oddmodels.plotting.flows import leaving, total_rows
from oddmodels.plotting.layout.places import WIDEST_ARC, Lane, Layout, Vertex
from oddmodels.plotting.painting import colours
from oddmodels.plotting.painting.shapes import Curve, Group, Point
from oddmodels.plotting.words import name_of

Arc = tuple[int, int]


@dataclass(frozen=True)
class _Stretch:
    """The part of one arc, or of several in one lane, from one layer to the next."""

    start: Vertex
    end: Vertex
    side: int | None


def wire(
    diagram: Diagram, layout: Layout, marked: Collection[Arc], focus: Collection[Arc] | None
) -> tuple[list[Group], dict[Arc, float]]:
    """The arcs, and the x at which each leaves its node."""
    routes = layout.routes(diagram)
    exits = _exits(layout, routes)
    carried: dict[_Stretch, list[Arc]] = defaultdict(list)
    for arc, route in routes.items():
        for start, end in pairwise(route):
            carried[_Stretch(start, end, None if isinstance(start, Lane) else arc[1])].append(arc)
    origin = {s: layout.x[s.start] if s.side is None else exits[a[0]] for s, a in carried.items()}
    entries = _entries(layout, origin)
    total = total_rows(diagram)

    def curve(stretch: _Stretch, some: list[Arc]) -> Curve:
        flow = sum(leaving(diagram, some) or ())
        target = diagram.nodes[some[0][0]].targets[some[0][1]]
        return Curve(
            _points(layout, stretch, origin[stretch], entries[stretch]),
            colours.class_colour(target.index) if isinstance(target, Leaf) else colours.LINE,
            1.2 + (WIDEST_ARC - 1.2) * flow / total if total else 1.8,
            dashed=bool(total) and not flow,
        )

    bundles: dict[Vertex, list[_Stretch]] = defaultdict(list)
    for stretch, some in carried.items():
        bundles[routes[some[0]][-1]].append(stretch)
    groups, on_top = [], []
    for stretches in bundles.values():
        curves = [curve(stretch, carried[stretch]) for stretch in stretches]
        # A white edge lets the eye follow an arc across others.
        edges = [Curve(c.points, colours.PAPER, c.line_width + 2.5) for c in curves]
        u, side = carried[stretches[0]][0]
        tip = f"to {name_of(diagram, diagram.nodes[u].targets[side])}"
        group = Group("arcs", (*edges, *curves), tip=tip)
        groups.append(group if focus is None else group.faded())
        kept = [(s, [arc for arc in carried[s] if arc in (focus or ())]) for s in stretches]
        if lit := tuple(curve(stretch, some) for stretch, some in kept if some):
            on_top.append(Group("arcs focus", lit, tip=tip))
        new = [c for s, c in zip(stretches, curves) if any(arc in marked for arc in carried[s])]
        if new:
            glow = colours.tint(colours.ACCENT, 0.3)
            halos = [
                replace(c, colour=glow, line_width=c.line_width + 6, dashed=False) for c in new
            ]
            on_top.append(Group("arcs changed", (*halos, *new), tip=tip))
    return groups + on_top, exits


def _exits(layout: Layout, routes: Mapping[Arc, list[Vertex]]) -> dict[Arc, float]:
    """Each side leaves from the half of its box that faces its target, so the two never cross."""
    exits = {}
    for (u, side), route in routes.items():
        offset = 0.0
        if other := routes.get((u, 1 - side)):
            on_the_right = (layout.x[route[1]], side) > (layout.x[other[1]], 1 - side)
            offset = min(34, layout.size[u][0] / 4) * (1 if on_the_right else -1)
        exits[u, side] = layout.x[u] + offset
    return exits


def _entries(layout: Layout, origin: Mapping[_Stretch, float]) -> dict[_Stretch, float]:
    """Arcs enter a box side by side, in the order they come from, and a lane as one."""
    into = defaultdict(list)
    for stretch in sorted(origin, key=origin.__getitem__):
        into[stretch.end].append(stretch)
    entries = {}
    for end, stretches in into.items():
        step = min(14, 0.6 * layout.frame(end)[2] / len(stretches))
        for i, stretch in enumerate(stretches):
            entries[stretch] = layout.x[end] + step * (i - (len(stretches) - 1) / 2)
    return entries


def _points(layout: Layout, stretch: _Stretch, x0: float, x1: float) -> tuple[Point, ...]:
    """Straight down to the foot of the layer, clear of taller boxes, then across to the next."""
    _, top, _, height = layout.frame(stretch.start)
    # Lanes overlap a little, or a hairline would show at each joint.
    y = top - 0.4 if stretch.side is None else top + height
    y0 = layout.bands[layout.layer[stretch.start]][1] + 5
    y1 = layout.frame(stretch.end)[1]
    bend = 0.55 * (y1 - y0)
    return (x0, y), (x0, y), (x0, y0), (x0, y0), (x0, y0 + bend), (x1, y1 - bend), (x1, y1)
