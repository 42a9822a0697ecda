"""A scene as SVG, with real text and no script, style sheet or outside reference."""

from __future__ import annotations

from html import escape
from typing import Any

from oddmodels.plotting.lettering import FONT_STACK
from oddmodels.plotting.painting.colours import PAPER
from oddmodels.plotting.painting.scene import scene_of
from oddmodels.plotting.painting.shapes import Curve, Group, Label, Rect, Scene


def to_svg(diagram: Any, *, leaves: str = "auto", row: Any = None, legend: bool = True) -> str:
    """
    The picture of a diagram as SVG text.

    Parameters
    ----------
    diagram
        A `Diagram`, a `Result` or a fitted estimator.
    leaves
        "shared" draws one leaf for each class, at the bottom, and "separate" one for each arc.
        "auto" takes separate leaves for a tree, and wherever they save many crossings.
    row
        One sample, as for `explain`. All but its path fades.
    legend
        Whether to list the classes in the order of the counts.
    """
    return render(scene_of(diagram, leaves, row, legend))


def render(scene: Scene) -> str:
    """The SVG text of a scene."""
    x, y, width, height = scene.box
    # The two ignore classes stop a notebook from reading dollar signs as mathematics.
    head = (
        '<svg xmlns="http://www.w3.org/2000/svg" class="oddmodels tex2jax_ignore mathjax_ignore" '
        f'width="{_n(width)}" height="{_n(height)}" viewBox="{" ".join(map(_n, scene.box))}" '
        f'font-family="{FONT_STACK}" role="img" aria-label="{escape(scene.summary)}">'
    )
    paper = _shape(Rect(x, y, width, height, PAPER))
    return "\n".join([head, paper, *map(_group, scene.groups), "</svg>"]) + "\n"


def _n(number: float) -> str:
    return f"{number:.1f}".removesuffix(".0")


def _group(group: Group) -> str:
    key = f' data-key="{group.key}"' if group.key else ""
    tip = f"<title>{escape(group.tip)}</title>" if group.tip else ""
    return f'<g class="{group.kind}"{key}>{tip}{"".join(map(_shape, group.shapes))}</g>'


def _shape(shape: Rect | Label | Curve) -> str:
    if isinstance(shape, Label):
        extra = ' text-anchor="middle"' * shape.centred + ' font-weight="bold"' * shape.bold
        return (
            f'<text x="{_n(shape.x)}" y="{_n(shape.y)}" font-size="{_n(shape.size)}" '
            f'fill="{shape.colour}"{extra}>{escape(shape.text)}</text>'
        )
    if isinstance(shape, Curve):
        start, *rest = (f"{_n(x)},{_n(y)}" for x, y in shape.points)
        extra = ' stroke-dasharray="4 3"' * shape.dashed
        return (
            f'<path d="M{start}C{" ".join(rest)}" fill="none" stroke="{shape.colour}" '
            f'stroke-width="{_n(shape.line_width)}"{extra}/>'
        )
    extra = f' rx="{_n(shape.radius)}"' if shape.radius else ""
    if shape.stroke:
        extra += f' stroke="{shape.stroke}" stroke-width="{_n(shape.line_width)}"'
    return (
        f'<rect x="{_n(shape.x)}" y="{_n(shape.y)}" width="{_n(shape.width)}" '
        f'height="{_n(shape.height)}" fill="{shape.fill}"{extra}/>'
    )
