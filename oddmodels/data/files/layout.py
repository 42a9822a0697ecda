"""Finding the table among a file's rows: titles, the header, footers and a saved index."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence

from formulations.core.tables.column import Column
from formulations.errors import InputError
from oddmodels.data.files.grid import CellGrid, some_lines
from oddmodels.data.files.header import (
    filled,
    is_header,
    is_second_header,
    is_text,
    line_naming,
    names_numbers,
    unclear_header,
)

_SAMPLE = 2000
_RULER = re.compile(r"[-=_]+")  # under a header, or in place of its units
_INDEX_NAME = re.compile(r"|Unnamed: 0(\.\d+)?|index|level_0|__index_level_0__")


def find_table(
    grid: CellGrid, header: bool | int | None, expected: Sequence[Column] | None = None
) -> None:
    """
    Reduce the grid to rows of data, all of one width, under distinct names.

    When predicting, a row that names the `expected` columns is the header.
    """
    if not grid.rows:
        raise InputError("The file has no rows. Give a table with one row per sample.")
    if not grid.names:
        if header is None and expected:
            header = line_naming(expected, grid)
        _take_header(grid, header, predicting=expected is not None)
        _drop_unnamed(grid, None if expected is None else [c.name for c in expected])
    seen: Counter[str] = Counter()
    for j, name in enumerate(grid.names):
        name = grid.names[j] = name or f"x{j}"
        seen[name] += 1
        if seen[name] > 1:
            raise InputError(f"Two columns are named {name!r}. Rename or remove one.")


def _is_remark(row: list[str], rows: list[list[str]], width: int, predicting: bool) -> bool:
    """Whether a row is too sparse, and too wordy, to be part of a table this wide."""
    first = next(filter(None, row))
    # When predicting, a row that is empty but for one cell still wants its answer.
    if width == 1 or not is_text(first) or (predicting and len(row) == width):
        return False
    if len(row) != width and first.startswith("#"):
        return True
    if len(row) == width and any(first in other and filled(other) > 1 for other in rows[:_SAMPLE]):
        return False
    return filled(row) == 1 or (len(row) < width / 2 and all(map(is_text, filter(None, row))))


def _take_header(grid: CellGrid, header: bool | int | None, predicting: bool) -> None:
    rows = grid.rows
    if not isinstance(header, bool | None):
        if header not in grid.lines:
            raise InputError(f"Line {header} is empty or absent, so it cannot be the header.")
        start, header = grid.lines.index(header), True
    else:
        start = _table_start(grid, header, predicting)
    if start:
        grid.notes.append(f"Skipped {some_lines(grid.lines[:start])} above the table.")
        grid.keep_rows(range(start, len(rows)))

    _even_out(grid, predicting)
    first, body = grid.rows[0], [row for row in grid.rows[1:_SAMPLE] if row != grid.rows[0]]
    if header is None:
        header = is_header(first, body, predicting)
        if header is None:
            raise unclear_header(grid)
        if header and len(body) > 4 and is_second_header(body[0], body[1:]):
            raise InputError(
                f"Lines {grid.lines[0]} and {grid.lines[1]} both look like column names. Remove "
                f"one, or use --header {grid.lines[1]} to start at the second."
            )
        if not header:
            grid.notes.append("Found no header, so the columns are x0, x1, ...")

    grid.has_header = bool(header)
    if not header:
        grid.names = [""] * len(first)
        return
    grid.names = [re.sub(r"^# +", "", first[0]), *first[1:]]  # NumPy's savetxt writes "# "
    if again := [line for line, row in zip(grid.lines[1:], grid.rows[1:]) if row == first]:
        if not any(map(is_text, first)):
            again = []
        else:
            grid.notes.append(f"Skipped the repeated header on {some_lines(again)}.")
    skipped = {grid.lines[0], *again}
    grid.keep_rows([i for i, line in enumerate(grid.lines) if line not in skipped])


def _table_start(grid: CellGrid, header: bool | None, predicting: bool) -> int:
    """The first row after any titles."""
    rows = grid.rows[:_SAMPLE]
    widths = Counter(len(row) for row in rows if filled(row) > 1 and not row[0].startswith("# "))
    width = max(widths, key=lambda w: (widths[w], w), default=1)
    start = 0
    while start < len(rows) - 1 and _is_remark(rows[start], rows, width, predicting):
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


def _even_out(grid: CellGrid, predicting: bool) -> None:
    """Drop comments and footers, and give all rows one width or say which line is at fault."""
    rows = grid.rows
    counts = Counter(map(len, rows[1:] or rows))
    width = max(counts, key=lambda w: (counts[w], w == len(rows[0])))
    if len(rows[0]) == width - 1 and any(row[-1] for row in rows[1:] if len(row) == width):
        labels = [row[0] for row in rows[1:]]
        if len(set(labels)) == len(labels) > 1 and all(map(is_text, rows[0])):
            rows[0] = ["", *rows[0]]  # R writes no name above its row names
    width = len(rows[0]) if len(rows[0]) in counts else width

    end = len(rows)
    while end > 1 and _is_remark(rows[end - 1], rows, width, predicting):
        end -= 1
    remarks = {i for i in range(1, end) if len(rows[i]) != width and rows[i][0].startswith("#")}
    if not predicting:
        remarks |= {i for i in range(1, min(end, 3)) if _RULER.fullmatch("".join(rows[i]))}
    if remarks := remarks | set(range(end, len(rows))):
        lines = [grid.lines[i] for i in sorted(remarks)]
        grid.notes.append(f"Skipped the remark on {some_lines(lines)}.")
        grid.keep_rows([i for i in range(len(rows)) if i not in remarks])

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


def _drop_unnamed(grid: CellGrid, expected: Collection[str] | None) -> None:
    """Leave out empty columns without a name, and a row index that pandas or R saved."""
    kept = [j for j, name in enumerate(grid.names) if name or any(row[j] for row in grid.rows)]
    if not grid.has_header and kept:  # an empty column in between keeps the others in place
        kept = list(range(kept[0], kept[-1] + 1))
    while len(kept) > 1 and _is_index(grid, kept[0], len(kept)):
        if expected is not None and (not grid.has_header or grid.names[kept[0]] in expected):
            break  # the model may need it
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
