"""
Dates as people write them.

Whether 09/03/2020 has the day first is decided by the column's other cells, or else by the rest of
the file, or else by the model's training file.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

import pandas as pd

from oddmodels.data.files.grid import CellGrid
from oddmodels.data.files.numbers import is_missing
from oddmodels.errors import InputError

_TIME = r"(?:[T ]\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:Z|[+-]\d\d:?\d\d|[AP]M)?)?"
YEAR_FIRST = re.compile(rf"\d{{4}}[-/]\d\d?[-/]\d\d?{_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2\d{{4}}{_TIME}")
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_MONTH_NAMED = re.compile(rf"(\d\d?[ -]{_MONTH}|{_MONTH} \d\d?),?[ -]\d{{4}}{_TIME}")
_D, _M = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0?[1-9]|1[0-2])"
# Strict, so that a version such as 1.2.10 or a ratio such as 40/30/30 is no date.
_SHORT_YEAR = re.compile(
    rf"({_D}/{_M}/|{_M}/{_D}/|(?=\d\d\.\d\d){_D}\.{_M}\.|{_D}-{_MONTH}-)(\d\d)({_TIME})"
)
_CLOCK = re.compile(
    r"([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?|(0?\d|1[0-2])(:[0-5]\d){1,2} ?[AP]M"
)


def is_time(cell: str) -> bool:
    """Whether a cell is a time of day."""
    return bool(_CLOCK.fullmatch(cell))


def has_short_year(cell: str) -> bool:
    """Whether a cell is a date that leaves out the century."""
    return bool(_SHORT_YEAR.fullmatch(cell))


def _in_full(cell: str) -> str:
    if short := _SHORT_YEAR.fullmatch(cell):
        return f"{short[1]}{20 if short[2] < '50' else 19}{short[2]}{short[3]}"
    return cell


def is_date(cell: str) -> bool:
    """Whether a cell has the form of a date."""
    return any(form.fullmatch(cell) for form in (YEAR_FIRST, _YEAR_LAST, _MONTH_NAMED, _SHORT_YEAR))


def moment_of(cell: str, day_first: bool) -> pd.Timestamp:
    """The date, in UTC if it has a zone, or a ValueError."""
    cell = _in_full(cell)
    last = _YEAR_LAST.fullmatch(cell)
    # pandas would swap the day and the month where they do not fit.
    if not is_date(cell) or (last and int(last[3 if day_first else 1]) > 12):
        raise ValueError(cell)
    moment = pd.to_datetime(cell, dayfirst=day_first) if last else pd.Timestamp(cell)
    return moment.tz_convert(None) if moment.tzinfo else moment


def day_comes_first(grid: CellGrid, j: int, cells: Collection[str], given: str | None) -> bool:
    """The order in a column of these distinct cells. It is recorded in the grid."""
    parts = _parts(cells)
    sign, trained = parts[0][2] if parts else "/", grid.trained.dates.get(grid.names[j], "")
    order = (given or "")[:1] or _shown(parts)
    if not order and sign == "." and trained[1:2] != ".":
        order = "d"
    order = order or _shown_elsewhere(grid, bool(trained)) or trained[:1]
    if order:
        grid.dates[grid.names[j]] = sign.join("dmy" if order == "d" else "mdy")
        return order == "d"
    for cell in cells:
        if (match := _YEAR_LAST.fullmatch(_in_full(cell))) and int(match[1]) != int(match[3]):
            raise InputError(
                f"Line {grid.line_of(j, cell)}: {cell!r} in column {grid.names[j]!r} could have "
                "the day or the month first. Give --dates dmy or --dates mdy."
            )
    return False


def record_orders(grid: CellGrid) -> None:
    """Record the order in each column that shows one, used or not."""
    for j, name in enumerate(grid.names):
        cells = (row[j] for row in grid.rows[:100] if not is_missing(row[j]))
        if _parts([next(cells, "")]) and (order := _shown(parts := _parts(set(grid.column(j))))):
            grid.dates[name] = parts[0][2].join("dmy" if order == "d" else "mdy")


def _parts(cells: Iterable[str]) -> list[re.Match[str]]:
    return [match for cell in cells if (match := _YEAR_LAST.fullmatch(_in_full(cell)))]


def _shown(parts: list[re.Match[str]]) -> str:
    """What comes first, by the first number above 12: "d", "m", or nothing."""
    telling = (match for match in parts if max(int(match[1]), int(match[3])) > 12)
    return next(("d" if int(match[1]) > 12 else "m" for match in telling), "")


def _shown_elsewhere(grid: CellGrid, only_changes: bool) -> str:
    """The order on which the other columns agree. One that is as in training is no news."""
    before = grid.trained.dates if only_changes else {}
    orders = {form[0] for name, form in grid.dates.items() if form[0] != before.get(name, " ")[0]}
    return orders.pop() if len(orders) == 1 else ""
