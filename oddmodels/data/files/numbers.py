"""Numbers as people write them."""

from __future__ import annotations

import re
from collections.abc import Iterable

from formulations.errors import InputError
from oddmodels.data.files.grid import BLANK, CellGrid

#: Missing, in any case, among numbers, dates and truth values. Among text these are categories.
MISSING = BLANK | {"na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "<na>", "missing"}
MISSING |= {"-", "--", ".", "\u2013", "\u2014", "\\n", "#n/a", "#div/0!", "#value!", "#num!"}

_SIGNS = str.maketrans({"\u2212": "-", "\u2013": "-", "\u00a0": " ", "\u202f": " ", "\u2019": "'"})
_SIGNS |= {code: chr(code - 0xFEE0) for code in range(0xFF0B, 0xFF1A)}  # full-width digits
_ACCOUNTANTS_MINUS = re.compile(r"\((.+)\)|(.*[0-9])-")
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
_UNIT = re.compile(r"^([+-]?)[$€£¥] ?| ?[$€£¥%]$")
_PATTERNS = {
    decimal: re.compile(
        rf"[+-]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group} '][0-9]{{3}})+"
        rf"|[1-9][0-9]?(?:{re.escape(group)}[0-9]{{2}})+{re.escape(group)}[0-9]{{3}})"
        rf"(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    )
    for decimal, group in (".,", ",.")
}
_PLAIN = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def _read(cell: str, decimal: str) -> float | None:
    if cell.isdecimal():
        return float(cell)
    if not cell.isascii():
        cell = cell.translate(_SIGNS)
    text = _UNIT.sub(r"\1", cell).removeprefix("'")
    if negative := _ACCOUNTANTS_MINUS.fullmatch(text):
        text = "-" + _UNIT.sub(r"\1", negative[1] or negative[2])
    if _PATTERNS[decimal].fullmatch(text):
        return float(text.translate(_PLAIN[decimal]))
    return float(text) if _INFINITY.fullmatch(text) else None


def number(cell: str, decimal: str = ".") -> float | None:
    """The cell's value, or None. The decimal mark settles the cells that read both ways."""
    value = _read(cell, decimal)
    return _read(cell, "," if decimal == "." else ".") if value is None else value


def is_missing(cell: str) -> bool:
    """Whether the cell stands for no value, if it is among numbers."""
    return cell.lower() in MISSING


def decimal_mark(grid: CellGrid, columns: Iterable[int]) -> str:
    """The mark that the cells of these columns show, or an error if they could mean either."""
    cells = {j: grid.column(j) for j in columns}
    with_comma = [j for j, column in cells.items() if "," in "".join(column)]
    if not with_comma and grid.sep != ";":
        return "."

    shown: dict[int, set[str]] = {}
    doubtful: dict[int, str] = {}
    for j, column in cells.items():
        distinct = [cell for cell in dict.fromkeys(column) if not is_missing(cell)][:1000]
        readings = [(cell, _read(cell, "."), _read(cell, ",")) for cell in distinct]
        if sum(point is None and comma is None for _, point, comma in readings) > len(distinct) / 2:
            continue
        shown[j] = {
            "." if comma is None else ","
            for _, point, comma in readings
            if (point is None) != (comma is None)
        }
        both = [cell for cell, *values in readings if None not in values and values[0] != values[1]]
        # A column in which every value has three digits after a point is no list of thousands.
        if both and (j in with_comma or len(both) < len(distinct)):
            doubtful[j] = both[0]

    marks = set().union(*shown.values())
    if len(marks) == 1:
        return marks.pop()
    own = set().union(*(shown[j] or {".", ","} for j in doubtful))
    if len(own) <= 1:
        return own.pop() if own else "."
    j, cell = next(iter(doubtful.items()))
    raise InputError(
        f"Line {grid.lines[cells[j].index(cell)]}: {cell!r} in column {grid.names[j]!r} could be "
        f"{number(cell, '.'):.15g} or {number(cell, ','):.15g}. Give the decimal mark with "
        "--decimal . or --decimal ,"
    )
