"""A scene on Matplotlib axes, which is also the way to PNG and PDF."""

from __future__ import annotations

from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, Patch, PathPatch
from matplotlib.path import Path
from matplotlib.text import Text

from oddmodels.plotting.painting.axes import VERBATIM, font_families
from oddmodels.plotting.painting.colours import PAPER
from oddmodels.plotting.painting.scene import scene_of
from oddmodels.plotting.painting.shapes import Curve, Label, Rect, Scene

PIXELS_PER_INCH = 96
_LONGEST_PAGE = 200  # inches; PDF viewers refuse more


def plot_diagram(
    diagram: Any,
    ax: Axes | None = None,
    *,
    leaves: str = "auto",
    row: Any = None,
    legend: bool = True,
) -> Axes:
    """
    Draw a diagram on Matplotlib axes, or on a new figure of its natural size.

    The picture fills the axes, and its text and lines scale with it. The options are those of
    `to_svg`.
    """
    scene = scene_of(diagram, leaves, row, legend)
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure(figsize=_inches(scene, 40), layout="none").add_axes((0, 0, 1, 1))
    _draw(scene, ax)
    return ax


def figure_of(scene: Scene) -> Figure:
    """A figure that holds just the scene. pyplot never sees it, so any thread may make one."""
    figure = Figure(figsize=_inches(scene, _LONGEST_PAGE), facecolor=PAPER)
    figure.set_layout_engine("none")
    _draw(scene, figure.add_axes((0, 0, 1, 1)))
    return figure


def _inches(scene: Scene, longest: float) -> tuple[float, float]:
    _, _, width, height = scene.box
    scale = min(1 / PIXELS_PER_INCH, longest / max(width, height))
    return width * scale, height * scale


def _draw(scene: Scene, ax: Axes) -> None:
    x, y, width, height = scene.box
    ax.set(xlim=(x, x + width), ylim=(y + height, y), aspect="equal")
    ax.set_axis_off()
    families = font_families(label.text for label in scene.labels())
    scaler = _Scaler()
    ax.add_artist(scaler)
    for group in scene.groups:
        for shape in group.shapes:
            artist = _artist(shape, families)
            artist.set(zorder=2, clip_on=False, in_layout=False)
            ax.add_artist(artist)
            scaler.sizes.append(
                (artist, shape.size if isinstance(shape, Label) else shape.line_width)
            )


def _artist(shape: Rect | Label | Curve, families: list[str]) -> Text | Patch:
    if isinstance(shape, Label):
        return Text(
            shape.x,
            shape.y,
            shape.text,
            color=shape.colour,
            fontfamily=families,
            fontweight="bold" if shape.bold else "normal",
            horizontalalignment="center" if shape.centred else "left",
            verticalalignment="baseline",
            **VERBATIM,
        )
    if isinstance(shape, Curve):
        path = Path(shape.points, [Path.MOVETO] + [Path.CURVE4] * (len(shape.points) - 1))
        dashes = (0, (4 / shape.line_width, 3 / shape.line_width)) if shape.dashed else "solid"
        return PathPatch(path, fill=False, edgecolor=shape.colour, linestyle=dashes, snap=False)
    return FancyBboxPatch(
        (shape.x, shape.y),
        shape.width,
        shape.height,
        f"round,pad=0,rounding_size={shape.radius}" if shape.radius else "square,pad=0",
        facecolor=shape.fill,
        edgecolor=shape.stroke or "none",
        snap=False,
    )


class _Scaler(Artist):
    """Matplotlib sizes text and lines in points. Drawn first, this makes them follow the axes."""

    zorder = -1

    def __init__(self) -> None:
        super().__init__()
        self.sizes: list[tuple[Text | Patch, float]] = []
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        (x0, _), (x1, _) = self.get_transform().transform([(0, 0), (1, 0)])
        points = abs(x1 - x0) / renderer.points_to_pixels(1.0)
        for artist, size in self.sizes:
            if isinstance(artist, Text):
                # Matplotlib would enlarge smaller text to one point, and so out of its box.
                artist.set_visible(size * points >= 1)
                artist.set_fontsize(max(1, size * points))
            else:
                artist.set_linewidth(size * points)
