"""A diagram and its layout, turned into shapes."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from oddmodels.core import Diagram, Leaf, Target
from oddmodels.plotting.flows import SIDE_NAMES, as_diagram
from oddmodels.plotting.layout.cards import (
    BAR,
    COUNT_LINE,
    COUNT_SIZE,
    TITLE_LINE,
    TITLE_SIZE,
    Card,
    lists_every_class,
)
from oddmodels.plotting.layout.places import Box, Layout, OwnLeaf, cards_of, lay_out
from oddmodels.plotting.lettering import GLUE, printable, width_of, wrap
from oddmodels.plotting.painting import colours
from oddmodels.plotting.painting.shapes import Group, Label, Rect, Scene
from oddmodels.plotting.painting.wiring import Arc, wire
from oddmodels.plotting.words import explain, name_of, tally

_MARGIN, _TAG_SIZE = 14.0, 9.0
Frame = tuple[float, float, float, float]


def scene_of(source: Any, leaves: str = "auto", row: Any = None, legend: bool = True) -> Scene:
    """The picture of one diagram; see `to_svg`."""
    diagram = as_diagram(source)
    focus = None if row is None else explain(diagram, row).path
    return compose(diagram, lay_out(diagram, leaves), focus=focus, legend=legend)


def key_of(target: Target) -> str:
    """The `data-key` of a box in SVG."""
    return f"leaf-{target.index}" if isinstance(target, Leaf) else f"node-{target}"


def compose(
    diagram: Diagram,
    layout: Layout,
    *,
    marked: Collection[Target] = (),
    marked_arcs: Collection[Arc] = (),
    focus: Collection[Arc] | None = None,
    legend: bool = True,
) -> Scene:
    """
    Draw a diagram in a layout that has room for it.

    Parameters
    ----------
    marked, marked_arcs
        The boxes and the (node, side) pairs that should stand out. A marked node that the
        diagram lacks is shown as removed.
    focus
        If given, all but these (node, side) pairs and their ends fades.
    legend
        Whether to add the key to the classes.
    """
    cards = cards_of(diagram, layout.shared_leaves)
    groups, exits = wire(diagram, layout, marked_arcs, focus)
    routes = layout.routes(diagram)
    lit = {diagram.root, *(routes[arc][-1] for arc in focus or ())}
    for box, card in cards.items():
        target = diagram.nodes[box.node].targets[box.side] if isinstance(box, OwnLeaf) else box
        frame = layout.frame(box)
        shapes = _box(card, frame, target, target in marked)
        if not isinstance(target, Leaf):
            shapes += _tags(diagram, target, frame, exits)
        tip = name_of(diagram, target)
        tip += "" if card.is_leaf else f": {card.full_text.replace(GLUE, ' ')}"
        tip += "" if card.counts is None else f"\n{tally(diagram, card.counts)}"
        kind = ("leaf" if card.is_leaf else "node") + " changed" * (target in marked)
        group = Group(kind, tuple(shapes), key_of(target), tip)
        groups.append(group if focus is None or box in lit else group.faded())
    gone = [u for u in marked if isinstance(u, int) and u not in diagram.nodes]
    groups += [_vacancy(u, layout.frame(u)) for u in sorted(gone)]

    bottom, width = layout.bands[-1][1], layout.width
    below = max(width, 340.0)
    left = (width - below) / 2
    extras = []
    if legend and diagram.counts is not None and diagram.task == "classes":
        shapes, bottom = _legend(diagram, left, bottom + 16, below)
        extras.append(Group("legend", tuple(shapes)))
    if any(card.in_note for card in cards.values()):
        shapes, bottom = _notes(cards, left, bottom + 10, below)
        extras.append(Group("notes", tuple(shapes)))
    spans = [(0.0, width), *(_span(shape) for group in extras for shape in group.shapes)]
    x0, x1 = min(span[0] for span in spans) - _MARGIN / 2, max(s[1] for s in spans) + _MARGIN / 2
    summary = f"Decision diagram: {len(diagram.nodes)} nodes, {len(diagram.classes)} {diagram.task}"
    return Scene((x0, -_MARGIN, x1 - x0, bottom + 2 * _MARGIN), (*groups, *extras), summary)


def _vacancy(u: int, frame: Frame) -> Group:
    x, y, width, height = frame
    fill, outline = (colours.tint(colours.ACCENT, strength) for strength in (0.05, 0.4))
    lines = [(f"node {u}", -3), ("removed", 11)]
    labels = (Label(x + width / 2, y + height / 2 + dy, t, 11, colours.ACCENT) for t, dy in lines)
    return Group("removed", (Rect(*frame, fill, outline, radius=5), *labels))


def _span(shape: Any) -> tuple[float, float]:
    width = shape.width if isinstance(shape, Rect) else width_of(shape.text, shape.size)
    return shape.x, shape.x + width


def _box(card: Card, frame: Frame, target: Target, marked: bool) -> list[Rect | Label]:
    x, y, width, height = frame
    if isinstance(target, Leaf):
        fill = colours.class_colour(target.index)
        outline, ink, radius = colours.shade(fill), colours.ink_on(fill), 11.0
    else:
        fill, outline, ink, radius = colours.node_colour(card.mix), "#6b7686", colours.INK, 5.0
    shapes: list[Rect | Label] = []
    if marked:
        glow = colours.tint(colours.ACCENT, 0.3)
        shapes.append(Rect(x - 4, y - 4, width + 8, height + 8, glow, radius=radius + 4))
        outline = colours.ACCENT
    shapes.append(Rect(x, y, width, height, fill, outline, 2.0 if marked else 1.0, radius))

    middle = x + width / 2
    top = y + (height - card.text_height) / 2 - (0 if card.is_leaf else 2)
    for line in card.title:
        top += TITLE_LINE
        shapes.append(Label(middle, top - 3.5, line, TITLE_SIZE, ink, bold=card.is_leaf))
    for line in card.figures:
        top += COUNT_LINE
        shapes.append(Label(middle, top - 2.5, line, COUNT_SIZE, ink))
    if card.has_bar and card.counts:
        start, room = x + 10, width - 20
        shapes.append(Rect(start - 0.75, top + 2.75, room + 1.5, BAR + 1.5, colours.PAPER))
        for k, count in enumerate(card.counts):
            if share := room * count / sum(card.counts):
                shapes.append(Rect(start, top + 3.5, share, BAR, colours.class_colour(k)))
                start += share
    return shapes


def _tags(diagram: Diagram, u: int, frame: Frame, exits: Mapping[Arc, float]) -> list[Rect | Label]:
    """The node's number on its corner, and each side's name where its arc leaves."""
    x, y, _, height = frame

    def tag(text: str, middle: float, level: float, fill: str, ink: str) -> list[Rect | Label]:
        width = max(13.0, width_of(text, _TAG_SIZE) + 7)
        outline = "#6b7686" if fill == colours.PAPER else None
        return [
            Rect(middle - width / 2, level - 6.5, width, 13, fill, outline, 0.7, 6.5),
            Label(middle, level + 3.1 - 0.5 * text.isalpha(), text, _TAG_SIZE, ink),
        ]

    shapes = tag(str(u), x + 2, y + 1, colours.MUTED, colours.PAPER)
    split = diagram.nodes[u].split
    for side, name in enumerate(SIDE_NAMES):
        if split.is_constant:
            name = "all" if side == split.constant_side else "none"
        if (u, side) in exits:
            shapes += tag(name, exits[u, side], y + height + 1, colours.PAPER, colours.INK)
    return shapes


def _legend(
    diagram: Diagram, left: float, top: float, width: float
) -> tuple[list[Rect | Label], float]:
    """The classes in the order of the counts, in centred rows; and where they end."""
    caption = (
        "samples [by class]:" if lists_every_class(diagram) else "samples (largest class's share):"
    )
    entries: list[tuple[str | None, tuple[str, ...]]] = [(None, (caption,))]
    for k, label in enumerate(diagram.classes):
        entries.append((colours.class_colour(k), wrap(printable(label), COUNT_SIZE, width - 30)))
    spans = [14 * bool(c) + max(width_of(t, COUNT_SIZE) for t in text) + 12 for c, text in entries]
    rows: list[list[int]] = [[]]
    for i, span in enumerate(spans):
        if rows[-1] and sum(spans[j] for j in rows[-1]) + span > width:
            rows.append([])
        rows[-1].append(i)
    shapes: list[Rect | Label] = []
    for row in rows:
        x = left + (width - sum(spans[i] for i in row) + 12) / 2
        for i in row:
            colour, lines = entries[i]
            if colour:
                shapes.append(Rect(x, top + 1.5, 10, 10, colour, radius=2))
            for n, line in enumerate(lines):
                at = x + 14 * bool(colour), top + 10 + n * COUNT_LINE
                shapes.append(Label(*at, line, COUNT_SIZE, colours.MUTED, centred=False))
            x += spans[i]
        top += 3 + COUNT_LINE * max(len(entries[i][1]) for i in row)
    return shapes, top - 3


def _notes(
    cards: Mapping[Box, Card], left: float, top: float, width: float
) -> tuple[list[Rect | Label], float]:
    """The tests that are too long for their boxes, in full; and where they end."""
    noted = sorted((u, card) for u, card in cards.items() if isinstance(u, int) and card.in_note)
    indent = max(width_of(f"Note {u}", COUNT_SIZE, bold=True) for u, _ in noted) + 8
    shapes: list[Rect | Label] = []
    for u, card in noted:
        top += 5
        shapes.append(Label(left, top + 10, f"Note {u}", COUNT_SIZE, colours.INK, True, False))
        for line in wrap(card.full_text, COUNT_SIZE, width - indent):
            top += COUNT_LINE
            at = left + indent, top - 2.5
            shapes.append(Label(*at, line, COUNT_SIZE, colours.INK, centred=False))
    return shapes, top
