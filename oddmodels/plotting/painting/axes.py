"""What the Matplotlib plots share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from oddmodels.plotting.lettering import FONT, has_foreign_letters

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Text settings under which a user's `$` and backslashes stay what they are.
VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}

_WIDE_COVERAGE = (
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Arial Unicode MS",
    "Hiragino Sans",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Nirmala UI",
    "WenQuanYi Zen Hei",
    "Droid Sans Fallback",
)


def font_families(texts: Iterable[str]) -> list[str]:
    """The bundled font, followed by installed ones for the letters that it lacks."""
    if not any(map(has_foreign_letters, texts)):
        return [FONT]
    from matplotlib.font_manager import fontManager

    installed = set(fontManager.get_font_names())
    return [FONT, *(name for name in _WIDE_COVERAGE if name in installed)]


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (6.4, 4.0)) -> Axes:
    """The given axes, or those of a new pyplot figure."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    new = plt.subplots(figsize=size, layout="constrained")[1]
    new.spines[["top", "right"]].set_visible(False)
    return new
