"""Writing a picture to a file, in the format that its suffix names."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from oddmodels.errors import InputError, unknown
from oddmodels.plotting.dot import to_dot
from oddmodels.plotting.painting.scene import scene_of
from oddmodels.plotting.painting.shapes import Scene
from oddmodels.plotting.svg import to_svg
from oddmodels.plotting.words import to_text
from oddmodels.runtime.files import replacing

FORMATS = ("svg", "png", "pdf", "dot", "txt")
_MOST_PIXELS, _LONGEST_SIDE, _LEAST_DPI = 50e6, 32_000, 60


def picture_format(path: str | os.PathLike[str]) -> str:
    """The format of a path, or an error. Call it early, to refuse a bad name before a long run."""
    suffix = Path(path).suffix.lower()
    if suffix[1:] not in FORMATS:
        raise InputError(unknown("picture suffix", suffix, [f".{name}" for name in FORMATS]))
    return suffix[1:]


def save_picture(
    diagram: Any,
    path: str | os.PathLike[str],
    *,
    leaves: str = "auto",
    row: Any = None,
    legend: bool = True,
    dpi: float = 200,
) -> None:
    """
    Write a diagram as .svg, .png, .pdf, .dot or .txt. A failure leaves an existing file as it was.

    `leaves`, `row` and `legend` are those of `to_svg`, and apply to the first three formats.
    `dpi` is the resolution of a PNG; it is lowered to keep the image under 50 megapixels.
    """
    kind = picture_format(path)
    if kind in ("png", "pdf"):
        _save_figure(scene_of(diagram, leaves, row, legend), path, kind, dpi)
        return
    if kind == "svg":
        text = to_svg(diagram, leaves=leaves, row=row, legend=legend)
    else:
        text = to_dot(diagram) if kind == "dot" else to_text(diagram) + "\n"
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def _save_figure(scene: Scene, path: str | os.PathLike[str], kind: str, dpi: float) -> None:
    import matplotlib

    from oddmodels.plotting.figure import PIXELS_PER_INCH, figure_of

    if not dpi > 0:
        raise InputError(f"dpi must be positive, not {dpi!r}.")
    width, height = (length / PIXELS_PER_INCH for length in scene.box[2:])
    finest = min((_MOST_PIXELS / (width * height)) ** 0.5, _LONGEST_SIDE / max(width, height))
    if kind == "png" and finest < _LEAST_DPI:
        raise InputError("The diagram is too large to read in a PNG. Save it as .svg or .txt.")
    # Publishers refuse Matplotlib's default Type 3 fonts, and hinting would change text widths.
    settings: Any = {"pdf.fonttype": 42, "text.hinting": "none", "savefig.bbox": "standard"}
    with matplotlib.rc_context(settings), replacing(path) as scratch:
        figure = figure_of(scene)
        figure.savefig(
            scratch,
            format=kind,
            dpi=min(dpi, finest) * width / figure.get_figwidth(),
            metadata={"CreationDate": None} if kind == "pdf" else None,
        )
