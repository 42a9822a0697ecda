"""Measuring and wrapping text, in the font that ships with Matplotlib."""

from __future__ import annotations

import re
import unicodedata
from functools import cache, lru_cache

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
def _advance(character: str, bold: bool) -> float | None:
    """The width of a character in ems, or None if the font lacks it."""
    from matplotlib import ft2font, get_data_path

    font = ft2font.FT2Font(f"{get_data_path()}/fonts/ttf/DejaVuSans{'-Bold' * bold}.ttf")
    font.set_size(1, 72)
    glyph = font.get_char_index(ord(character.replace(GLUE, " ")))
    return font.load_glyph(glyph).linearHoriAdvance / 2**16 if glyph else None


@lru_cache(maxsize=8192)
def width_of(text: str, size: float, bold: bool = False) -> float:
    """The width of one line. A character that the font lacks counts generously."""
    advances = (_advance(character, bold) for character in text)
    return size * sum(1.15 if advance is None else advance for advance in advances)


def has_foreign_letters(text: str) -> bool:
    """Whether the text needs a font other than the bundled one."""
    return any(_advance(character, False) is None for character in text)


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
