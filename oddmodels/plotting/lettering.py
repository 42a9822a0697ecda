"""Measuring and wrapping text, in the font that ships with Matplotlib."""

from __future__ import annotations

import re
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

FONT = "DejaVu Sans"
#: A viewer without the font falls back on ones that are no wider, so the text still fits.
FONT_STACK = f"'{FONT}', Verdana, Helvetica, Arial, sans-serif"
#: Joins words that should stay on one line. `wrap` turns it back into a space.
GLUE = "\x00"


def printable(text: object) -> str:
    """Text on one line, without the control characters that XML forbids and terminals obey."""
    spaced = re.sub(r"[\t\n\r\x85\u2028\u2029]+", " ", str(text))
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", "\ufffd", spaced)


@cache
def _advances(bold: bool) -> dict[int, float]:
    """The width of each character of the font, in ems."""
    import matplotlib
    from fontTools.ttLib import TTFont

    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    with TTFont(Path(matplotlib.get_data_path(), "fonts", "ttf", name), lazy=True) as font:
        em, metrics = font["head"].unitsPerEm, font["hmtx"]
        widths = {code: metrics[glyph][0] / em for code, glyph in font.getBestCmap().items()}
    return widths | {ord(GLUE): widths[ord(" ")]}


@lru_cache(maxsize=8192)
def width_of(text: str, size: float, bold: bool = False) -> float:
    """The width of one line. A character that the font lacks counts generously."""
    advances = _advances(bold)
    return size * sum(advances.get(ord(character), 1.15) for character in text)


def has_foreign_letters(text: str) -> bool:
    """Whether the text needs a font other than the bundled one."""
    return any(ord(character) not in _advances(False) for character in text)


@lru_cache(maxsize=2048)
def wrap(text: str, size: float, width: float, bold: bool = False) -> tuple[str, ...]:
    """Break text into lines of about equal length, none wider than `width`. Nothing is dropped."""
    pieces = [
        (piece, width_of(piece.rstrip(" "), size, bold), width_of(piece, size, bold))
        for piece in _pieces(text, size, width, bold)
    ]
    lines = _fill(pieces, width)
    if 1 < len(lines) <= 6:
        for share in (0.6, 0.7, 0.8, 0.9):
            if len(even := _fill(pieces, share * width)) == len(lines):
                lines = even
                break
    return tuple(line.replace(GLUE, " ") for line in lines)


def _fill(pieces: list[tuple[str, float, float]], aim: float) -> list[str]:
    """Each piece comes with its width at the end of a line, and with its trailing space."""
    lines, used = [""], 0.0
    for piece, bare, spaced in pieces:
        if lines[-1] and used + bare > aim:
            lines.append("")
            used = 0.0
        lines[-1] += piece
        used += spaced
    return [line.rstrip(" " + GLUE) for line in lines]


_BREAKS = (r"(?<= )", f"(?<={GLUE})", r"(?<=[_/.,;:-])(?=\D)|(?<=[a-z])(?=[A-Z])")


def _pieces(text: str, size: float, limit: float, bold: bool, level: int = 0) -> list[str]:
    """Cut at spaces, and whatever is still too wide at ever less natural places."""
    if level == len(_BREAKS):
        letters: list[str] = []
        for character in text:
            if letters and unicodedata.combining(character):
                letters[-1] += character
            else:
                letters.append(character)
        return letters
    pieces: list[str] = []
    for piece in filter(None, re.split(_BREAKS[level], text)):
        fits = width_of(piece.rstrip(" "), size, bold) <= limit
        pieces += [piece] if fits else _pieces(piece, size, limit, bold, level + 1)
    return pieces
