"""Finding the table among a file's rows: titles, the header, footers and a saved index."""

from __future__ import annotations

import re
from collections import Counter

from oddmodels.data.files.empty_lines import restore_empty_samples
from oddmodels.data.files.grid import CellGrid, some_lines
from oddmodels.data.files.header import (
    filled,
    is_header,
    is_sample_as_in_training,
    is_second_header,
    line_naming,
    names_numbers,
    unclear_header,
)
from oddmodels.data.files.names import distinct, names_on
from oddmodels.data.files.numbers import is_text
from oddmodels.data.files.remarks import SAMPLE, is_remark, skip_remarks, skip_rulers
from oddmodels.data.files.totals import summary_rows
from oddmodels.errors import InputError

_INDEX_NAME = re.compile(r"|Unnamed: 0(\.\d+)?|index|level_0|__index_level_0__")


def find_table(grid: CellGrid, header: bool | int | None) -> None:
    """
    Reduce the grid to its samples, all of one width, under distinct names.

    When predicting, a row that names the model's columns is the header.
    """
    if not grid.rows:
        raise InputError("The file has no rows. Give a table with one row per sample.")
    if not grid.names:
        last_filled = grid.lines[-1]
        skip_rulers(grid)
        # A sample to predict that has words for numbers is an error, and no line of units.
        may_have_units = header is not None or grid.model is None or grid.trained.remarks
        if header is None and grid.model and grid.model.encoding:
            header = line_naming(grid.model, grid)
        _take_header(grid, header, may_have_units)
        grid.skip(_totals(grid), "the totals")
        _drop_unnamed(grid)
        if grid.model:
            restore_empty_samples(grid, grid.model, last_filled)
    _name_apart(grid)


def _totals(grid: CellGrid) -> list[int]:
    """A spreadsheet adds a mark such as -999 to its sum, and a statistics program does not."""
    if (found := summary_rows(grid.rows)) or not grid.marks:
        return found
    return summary_rows([grid.unmarked(row) for row in grid.rows])


def _name_apart(grid: CellGrid) -> None:
    places: dict[str, list[int]] = {}
    for j, name in enumerate(grid.names):
        places.setdefault(name, []).append(j)
    grid.repeats = [some for name, some in places.items() if name and len(some) > 1]
    unnamed = (f"x{j}" + "_" * (f"x{j}" in places) for j in range(len(grid.names)))
    grid.names = distinct([name or other for name, other in zip(grid.names, unnamed)])


def _take_header(grid: CellGrid, header: bool | int | None, may_have_units: bool) -> None:
    rows = grid.rows
    if not isinstance(header, bool | None):
        if header not in grid.lines:
            raise InputError(f"Line {header} is empty or absent, so it cannot be the header.")
        start, header = grid.lines.index(header), True
    else:
        start = _table_start(grid, header)
    if start:
        grid.notes.append(f"Skipped {some_lines(grid.lines[:start])} above the table.")
        grid.keep_rows(range(start, len(rows)))

    _even_out(grid)
    first = grid.rows[0]
    body = [grid.unmarked(row) for row in grid.rows[1:SAMPLE] if row != first]
    second = may_have_units and len(body) > (4 if header is None else 1)
    second = second and is_second_header(body[0], body[1:])
    if header is None:
        header = _has_header(grid, grid.unmarked(first), body)
        if header and second:
            upper, lower = grid.lines[:2]
            raise InputError(
                f"Lines {upper} and {lower} both look like column names. Take the names from one "
                f"of them, with --header {upper} or --header {lower}."
            )

    grid.has_header = bool(header)
    if not header:
        grid.names = [""] * len(first)
        grid.remarks |= any(len(title) == len(first) for title in rows[:start])
        return
    grid.names, grid.header_line = names_on([*rows[:start], first], start), grid.lines[0]
    repeated = [first] * any(map(is_text, first))
    grid.keep_rows(range(1, len(grid.rows)))
    grid.skip([i for i, row in enumerate(grid.rows) if row in repeated], "the repeated header")
    if second:
        grid.remarks = True
        units = [i for i, row in enumerate(grid.rows) if row == grid.rows[0]]
        grid.skip(units, "the second header")


def _has_header(grid: CellGrid, first: list[str], body: list[list[str]]) -> bool:
    if grid.model and is_sample_as_in_training(first, grid.model):
        return False
    header = is_header(first, body, predicting=grid.model is not None)
    if header is None and grid.trained.header:
        raise unclear_header(grid)
    if not header:
        grid.notes.append("Found no header, so the columns are x0, x1, ...")
    return bool(header)


def _table_start(grid: CellGrid, header: bool | None) -> int:
    """The first row after any titles."""
    rows = grid.rows[:SAMPLE]
    widths = Counter(len(row) for row in rows if filled(row) > 1 and not row[0].startswith("# "))
    width = max(widths, key=lambda w: (widths[w], w), default=1)
    start = 0
    while start < len(rows) - 1 and is_remark(grid, start, width):
        start += 1
    if header is False:
        return start
    # Titles of several cells are told from a header or a damaged row by the full header below.
    for i in range(start + 1, min(start + 30, len(rows) - 1)):
        above = rows[i - 1]
        if len(above) == width and filled(above) > max(2, width / 2) - (width <= 3):
            break
        if len(rows[i]) == width and names_numbers(rows[i], rows[i + 1 :]):
            return i
    while start < len(rows) - 1 and len(rows[start]) < width - 1 and _is_prose(rows[start]):
        start += 1
    return start


def _is_prose(row: list[str]) -> bool:
    return is_text(row[0]) and any(" " in cell for cell in row)


def _even_out(grid: CellGrid) -> None:
    """Drop comments and footers, and give all rows one width or say which line is at fault."""
    rows = grid.rows
    counts = Counter(map(len, rows[1:] or rows))
    width = max(counts, key=lambda w: (counts[w], w == len(rows[0])))
    if len(rows[0]) == width - 1 and any(row[-1] for row in rows[1:] if len(row) == width):
        labels = [row[0] for row in rows[1:]]
        if len(set(labels)) == len(labels) > 1 and all(map(is_text, rows[0])):
            rows[0] = ["", *rows[0]]  # R writes no name above its row names
    width = len(rows[0]) if len(rows[0]) in counts else width
    skip_remarks(grid, width)

    # Separators at the end of a line add nothing, on the header or on any other row.
    first = grid.rows[0]
    needed = max(j + 1 for j, cell in enumerate(first) if cell)
    if any(len(row) != len(first) for row in grid.rows):
        width = needed if not any(any(row[needed:]) for row in grid.rows[:2]) else len(first)
        for line, row in zip(grid.lines, grid.rows):
            if len(row) < width or any(row[width:]):
                raise InputError(
                    f"Line {line} has {len(row)} cells, but line {grid.lines[0]} has {width}. "
                    "Correct that line, put quotes round cells that hold the separator, or give "
                    "--sep or --header."
                )
            del row[width:]


def _drop_unnamed(grid: CellGrid) -> None:
    """Leave out a row index that pandas or R saved, and the empty columns that a header omits."""
    if grid.model and not grid.has_header:
        return  # which column is which is for the model to say
    names, needed = grid.names, set(grid.model.columns if grid.model else ())
    wanted = {j for j, name in enumerate(names) if name in needed}
    if grid.model and grid.model.named:
        unnamed = needed - set(names)
        wanted |= {j for j, name in enumerate(names) if not name and f"x{j}" in unnamed}
    # Without a header, a column is known only by its place, so an empty one must keep it.
    kept = [
        j
        for j, name in enumerate(names)
        if name or j in wanted or not grid.has_header or any(row[j] for row in grid.rows)
    ]
    while len(kept) > 1 and kept[0] not in wanted and _is_index(grid, kept[0], len(kept)):
        grid.notes.append("Left out the first column, which is a saved row index.")
        kept.pop(0)
    grid.keep_columns(kept)


def counts_rows(cells: list[str]) -> bool:
    """Whether a column runs 0, 1, 2, ... for too long to be chance."""
    return len(cells) >= 20 and all(cell == str(i) for i, cell in enumerate(cells))


def _is_index(grid: CellGrid, j: int, width: int) -> bool:
    name = grid.names[j]
    if not _INDEX_NAME.fullmatch(name):
        return False
    cells = grid.column(j)
    if not grid.has_header:
        return width > 2 and counts_rows(cells)
    whole, unique = all(map(str.isdecimal, cells)), len(set(cells)) == len(cells)
    if name == "index":
        return whole and unique and width > 2 and "0" in cells
    return whole or unique
