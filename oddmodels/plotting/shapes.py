"""The few shapes that a picture is made of. Lengths are CSS pixels, and y grows downwards."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

Point = tuple[float, float]


@dataclass(frozen=True)
class Rect:
    """A rectangle with round corners."""

    x: float
    y: float
    width: float
    height: float
    fill: str | None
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
    faded: bool = False


@dataclass(frozen=True)
class Scene:
    """A whole picture, back to front. `box` is its left, top, width and height."""

    box: tuple[float, float, float, float]
    groups: tuple[Group, ...]
    summary: str

    def labels(self) -> Iterator[Label]:
        """All the text."""
        return (s for group in self.groups for s in group.shapes if isinstance(s, Label))


#: The opacity of what lies off the path in focus.
FADED = 0.25
