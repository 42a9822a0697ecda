"""Numbers as people write them."""

from __future__ import annotations

import re
from string import ascii_lowercase

from oddmodels.data.files.grid import BLANK

#: Missing, in any case, among numbers, dates and truth values. Among text these are categories.
MISSING = BLANK | {"na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "<na>", "missing"}
MISSING |= {"-", "--", ".", "\u2013", "\u2014", "\\n", "#n/a", "#div/0!", "#value!", "#num!"}
MISSING |= {"#ref!", *(f".{letter}" for letter in ascii_lowercase)}  # Stata has .a to .z

_SIGNS = str.maketrans({"\u2212": "-", "\u2013": "-", "\u00a0": " ", "\u202f": " ", "\u2019": "'"})
_SIGNS |= {code: chr(code - 0xFEE0) for code in range(0xFF0B, 0xFF1A)}  # full-width digits
_ACCOUNTANTS_MINUS = re.compile(r"\((.+)\)|(.*[0-9])-")
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
_UNIT = re.compile(r"^([+-]?)[$€£¥] *| *[$€£¥%]$")
_ACCOUNTANTS_ZERO = re.compile(r"[$€£¥] *-|- +[$€£¥]")
_PATTERNS = {
    decimal: re.compile(
        rf"[+-]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group} '][0-9]{{3}})+"
        rf"|[1-9][0-9]?(?:{re.escape(group)}[0-9]{{2}})+{re.escape(group)}[0-9]{{3}})"
        rf"(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    )
    for decimal, group in (".,", ",.")
}
_PLAIN = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def read_number(cell: str, decimal: str) -> float | None:
    """The cell's value under this decimal mark, or None."""
    if cell.isdecimal():
        return float(cell)
    if not cell.isascii():
        cell = cell.translate(_SIGNS)
    if _ACCOUNTANTS_ZERO.fullmatch(cell):
        return 0.0
    text = _UNIT.sub(r"\1", cell).removeprefix("'")
    if negative := _ACCOUNTANTS_MINUS.fullmatch(text):
        text = "-" + _UNIT.sub(r"\1", negative[1] or negative[2])
    if _PATTERNS[decimal].fullmatch(text):
        return float(text.translate(_PLAIN[decimal]))
    return float(text) if _INFINITY.fullmatch(text) else None


def number(cell: str, decimal: str = ".") -> float | None:
    """The cell's value, or None. The decimal mark settles the cells that read both ways."""
    value = read_number(cell, decimal)
    return read_number(cell, "," if decimal == "." else ".") if value is None else value


def is_missing(cell: str) -> bool:
    """Whether the cell stands for no value, if it is among numbers."""
    return cell.lower() in MISSING


def is_text(cell: str) -> bool:
    """Whether a cell is neither a number nor a mark for a missing one."""
    return not is_missing(cell) and number(cell) is None
