"""The one colour scheme: a hue for each class, and saturation for purity."""

from __future__ import annotations

import colorsys
from collections.abc import Sequence

from matplotlib.colors import to_hex, to_rgb

INK, MUTED, LINE, PAPER = "#1b2430", "#4b5665", "#9aa5b4", "#ffffff"
ACCENT = "#d6204e"
INCUMBENT, BOUND = "#1f6fb5", "#d97a00"

# The first four stay apart under the common kinds of colour blindness.
_PALETTE = (
    "#2b7bba",
    "#f0a030",
    "#2fa98a",
    "#c9619f",
    "#d9532c",
    "#7a62c9",
    "#a8c23c",
    "#5cc8e6",
    "#96623d",
    "#ecd840",
    "#2f6b45",
    "#f4a3b0",
)
#: How much of its class's colour a pure node gets. More would drown the text.
_PURE = 0.55


def class_colour(index: int) -> str:
    """The colour of a class. It does not depend on how many classes there are."""
    if index < len(_PALETTE):
        return _PALETTE[index]
    # Steps of the golden angle keep neighbours apart however many follow.
    return to_hex(colorsys.hls_to_rgb(index * 0.381966 % 1, (0.42, 0.55, 0.68)[index % 3], 0.55))


def purity(counts: Sequence[float]) -> float:
    """The majority's share, rescaled so that an even mix is 0 and a single class is 1."""
    if not sum(counts):
        return 0.0
    even = 1 / len(counts)
    return (max(counts) / sum(counts) - even) / (1 - even) if even < 1 else 1.0


def node_colour(counts: Sequence[float] | None) -> str:
    """The majority class's colour, fading to white as the classes even out."""
    if not counts:
        return PAPER
    return tint(class_colour(list(counts).index(max(counts))), _PURE * purity(counts))


def tint(colour: str, strength: float) -> str:
    """A mix from white, at 0, to the colour, at 1."""
    red, green, blue = (1 - strength * (1 - part) for part in to_rgb(colour))
    return to_hex((red, green, blue))


def shade(colour: str) -> str:
    """A darker colour of the same hue, for outlines."""
    red, green, blue = (0.72 * part for part in to_rgb(colour))
    return to_hex((red, green, blue))


def ink_on(colour: str) -> str:
    """Dark or white text, whichever has more contrast with the colour."""
    luminance = sum(w * part**2.2 for w, part in zip((0.2126, 0.7152, 0.0722), to_rgb(colour)))
    return INK if luminance > 0.215 else PAPER
