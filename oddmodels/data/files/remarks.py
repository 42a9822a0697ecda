"""Telling titles, rulers and footers from samples that lack most of their values."""

from __future__ import annotations

import re

from oddmodels.data.files.grid import CellGrid
from oddmodels.data.files.header import filled
from oddmodels.data.files.numbers import is_missing, is_text, number
from oddmodels.data.files.totals import SUM_WORD

SAMPLE = 2000
_RULER = re.compile(r"[-=_+:| ]*[-=_]{3}[-=_+:| ]*")
_CAPTION = re.compile(r"[^\W\d]+: ")
_DASHES = re.compile(r"[-=_]+")  # in place of a header's units


def skip_rulers(grid: CellGrid) -> None:
    """Leave out the lines that only draw a line."""
    starts = (i for i, row in enumerate(grid.rows) if row[0][:1] in "-=_+:|")
    drawn = (i for i in starts if all(_RULER.fullmatch(cell) for cell in grid.rows[i] if cell))
    if len(rulers := set(drawn)) < len(grid.rows):
        grid.skip(rulers, "the ruler")


def skip_remarks(grid: CellGrid, width: int) -> None:
    """Leave out footers, comments, and dashes under the header."""
    rows, end = grid.rows, len(grid.rows)
    while end > 1 and (is_remark(grid, end - 1, width) or _is_footer(grid, end - 1, width)):
        end -= 1
    remarks = {i for i in range(1, end) if len(rows[i]) != width and rows[i][0].startswith("#")}
    dashes = (i for i in range(1, min(end, 3)) if _DASHES.fullmatch("".join(rows[i])))
    remarks |= {i for i in dashes if _is_underline(grid, i)}
    remarks |= set(range(end, len(rows)))
    grid.remarks |= any(len(rows[i]) == width for i in remarks)
    grid.skip(remarks, "the remark")


def _is_underline(grid: CellGrid, i: int) -> bool:
    """Whether a line of dashes near the top is no sample that lacks every value."""
    if _is_no_sample(grid) or _RULER.match(max(grid.rows[i], key=len)):
        return True
    names = set(grid.model.columns if grid.model else ())
    return i == 1 and len(names) > 1 and names <= set(grid.rows[0]) and "-" not in grid.marks


def _is_no_sample(grid: CellGrid) -> bool:
    """What a doubtful line is. One to predict wants its answer, unless training had remarks."""
    return grid.model is None or grid.trained.remarks


def is_remark(grid: CellGrid, i: int, width: int) -> bool:
    """Whether a row is too sparse, and too wordy, to be part of a table this wide."""
    row = grid.rows[i]
    first = next(filter(None, row))
    if width == 1 or not is_text(first) or first in grid.marks:
        return False
    if len(row) != width:
        wordy = len(row) < width / 2 and all(map(is_text, filter(None, row)))
        return first.startswith("#") or filled(row) == 1 or wordy
    if filled(row) > 1 or _is_value(grid, row, first):
        return False
    prose = " " in first or ":" in first or SUM_WORD.fullmatch(first) or _follows_gap(grid, i)
    return _is_no_sample(grid) or (bool(prose) and _is_unlike_column(grid, i))


def _is_footer(grid: CellGrid, i: int, width: int) -> bool:
    """Whether a last row is a caption with its value, such as "Exported", "2024-05-01"."""
    row = grid.rows[i]
    first = next(filter(None, row))
    if _CAPTION.match(first) and (len(row) != width or _follows_gap(grid, i)):
        return _is_unlike_column(grid, i)  # a sentence, which its commas have split
    if filled(row) != 2 or width < 3 or not is_text(first) or _is_value(grid, row, first):
        return False
    captioned = first.endswith((":", "=")) or (len(row) < width and SUM_WORD.fullmatch(first))
    if captioned or _follows_gap(grid, i):
        return _is_unlike_column(grid, i)
    j = max(j for j, cell in enumerate(row) if cell)
    above = [other[j] for other in grid.rows[1 : min(i, SAMPLE)] if j < len(other)]
    among_numbers = not any(map(is_text, above)) and not all(map(is_missing, above))
    return among_numbers and is_text(row[j]) and row[j] not in grid.marks and _is_no_sample(grid)


def _is_value(grid: CellGrid, row: list[str], cell: str) -> bool:
    """Whether a row's cell is also in a sample, of this file or of training."""
    if grid.model and any(cell in column.categories for column in grid.model.encoding):
        return True
    others = (other for other in grid.rows[:SAMPLE] if other is not row)
    return any(cell in other and filled(other) > 1 for other in others)


def _follows_gap(grid: CellGrid, i: int) -> bool:
    """Whether the row is in a short last block, which the first empty line sets off."""
    return i >= _last_block(grid)


def _last_block(grid: CellGrid) -> int:
    lines = grid.lines
    last = range(max(3, len(lines) - 6), len(lines))
    gaps = (i for i in last if lines[i] - lines[i - 1] > 1 == lines[i - 1] - lines[i - 2])
    return next(gaps, len(lines))


def _is_unlike_column(grid: CellGrid, i: int) -> bool:
    """Whether a cell of the row has another pattern of letters and digits than its column."""
    above = grid.rows[1 : min(SAMPLE, _last_block(grid))]
    samples = [row for row in above if filled(row) > 1 and row is not grid.rows[i]]
    return any(
        _pattern(cell) not in {_pattern(row[j]) for row in samples if j < len(row)}
        for j, cell in enumerate(grid.rows[i])
        if not is_missing(cell)
    )


def _pattern(cell: str) -> str:
    if number(cell) is not None:
        return "0"
    kinds = (
        "0" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in cell
    )
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))
