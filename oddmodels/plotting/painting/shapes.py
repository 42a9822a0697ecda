"""The few shapes that a picture is made of. Lengths are CSS pixels, and y grows downwards."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from oddmodels.plotting.painting.colours import INK, tint

Point = tuple[float, float]


@dataclass(frozen=True)
class Rect:
    """A rectangle with round corners."""

    x: float
    y: float
    width: float
    height: float
    fill: str
    stroke: str | None = None
    line_width: float = 1.0
    radius: float = 0.0


@dataclass(frozen=True)
class Label:
    """One line of text on the baseline `y`, centred on `x` or starting there."""

    x: float
    y: float
    text: str
    size: float
    colour: str
    bold: bool = False
    centred: bool = True


@dataclass(frozen=True)
class Curve:
    """A chain of cubic Bézier curves: a start, then three points for each."""

    points: tuple[Point, ...]
    colour: str
    line_width: float
    dashed: bool = False


@dataclass(frozen=True)
class Group:
    """Shapes that belong together. SVG keeps `kind` as a class, and `key` and `tip` as given."""

    kind: str
    shapes: tuple[Rect | Label | Curve, ...]
    key: str = ""
    tip: str = ""

    def faded(self) -> Group:
        """The same in pale colours, which unlike transparency let nothing show through."""
        return replace(self, kind=f"{self.kind} faded", shapes=tuple(map(_pale, self.shapes)))


@dataclass(frozen=True)
class Scene:
    """A whole picture, back to front. `box` is its left, top, width and height."""

    box: tuple[float, float, float, float]
    groups: tuple[Group, ...]
    summary: str

    def labels(self) -> Iterator[Label]:
        """All the text."""
        return (s for group in self.groups for s in group.shapes if isinstance(s, Label))


def _pale(shape: Rect | Label | Curve) -> Rect | Label | Curve:
    if isinstance(shape, Rect):
        stroke = shape.stroke and tint(shape.stroke, 0.3)
        return replace(shape, fill=tint(shape.fill, 0.25), stroke=stroke)
    if isinstance(shape, Label):
        return replace(shape, colour=tint(INK, 0.42))
    return replace(shape, colour=tint(shape.colour, 0.25))
