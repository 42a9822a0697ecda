"""Telling a row of column names from a row of data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from formulations.core.tables.column import Column
from formulations.errors import InputError
from oddmodels.data.files.grid import BLANK, CellGrid
from oddmodels.data.files.numbers import is_missing, number


def unclear_header(grid: CellGrid) -> InputError:
    """The error for a first row that could be either."""
    return InputError(
        f"Line {grid.lines[0]} could be column names or data: {', '.join(grid.rows[0][:6])}. "
        "Say which with --header yes or --header no."
    )


def filled(row: list[str]) -> int:
    """The number of cells that are not empty."""
    return len(row) - row.count("")


def is_text(cell: str) -> bool:
    """Whether a cell is neither a number nor a mark for a missing one."""
    return not is_missing(cell) and number(cell) is None


def _is_numeric(cells: list[str]) -> bool:
    present = [cell for cell in cells[:200] if not is_missing(cell)]
    return sum(number(cell) is not None for cell in present) > 0.7 * len(present)


def names_numbers(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row is nearly full, and has text above numbers or only words that never recur."""
    below = [other for other in below[:200] if len(other) == len(row) and other != row]
    if not below or filled(row) <= len(row) / 2:
        return False
    pairs = [(cell, list(column)) for cell, column in zip(row, zip(*below)) if cell]
    numeric = [cell for cell, column in pairs if _is_numeric(column)]
    if numeric:
        return any(map(is_text, numeric))
    return len(below) > 5 and all(cell not in column for cell, column in pairs)


def is_second_header(row: list[str], below: list[list[str]]) -> bool:
    """Whether the row under a header has text above most numbers, as a row of units does."""
    numeric = [cell for cell, column in zip(row, zip(*below)) if _is_numeric(list(column))]
    return sum(map(is_text, numeric)) > max(1, len(numeric) / 2)


def is_header(first: list[str], body: list[list[str]], predicting: bool) -> bool | None:
    """Weigh the first row against the columns below it. None means that it could be either."""
    if not body:
        return not predicting and all(is_text(cell) for cell in first if cell)
    over_numbers, numbers, recurring, novel = [], [], [], []
    for cell, cells in zip(first, zip(*body)):
        column = list(cells)
        if cell in BLANK:
            continue
        if _is_numeric(column) and cell not in column and is_text(cell):
            over_numbers.append(cell)
        elif number(cell) is not None:
            numbers.append(cell)
        elif cell in column:
            recurring.append(cell)
        elif min(Counter(column).values()) > 1 and not is_missing(cell):
            novel.append(cell)  # the only value of its column that occurs once

    distinct = len(set(numbers)) == len(numbers)
    if over_numbers:
        # Numbers that name columns, such as years or wavelengths, are distinct and in order.
        values = [number(cell) or 0.0 for cell in numbers]
        jumbled = values not in (sorted(values), sorted(values, reverse=True))
        measured = jumbled and not all(map(str.isdecimal, numbers))
        return None if numbers and (recurring or measured or not distinct) else True
    if not numbers:
        words = [cell for cell in first if cell]
        if len(recurring) > len(novel) or len(set(words)) < len(words) or "?" in words:
            return False
        if predicting and not novel:
            return False
        return True if len(novel) > 2 * len(recurring) or not recurring else None
    if recurring or not distinct:
        return False

    # pandas names columns 0, 1, 2, ... when it is given no names.
    if len(numbers) > 1 and numbers == [str(j) for j in range(len(numbers))]:
        columns = [{row[first.index(cell)] for row in body} for cell in numbers]
        strangers = sum(cell not in column for cell, column in zip(numbers, columns))
        if novel or not first[0] or len(numbers) > 4 or (strangers > 1 and len(body) >= 10):
            return True
        return None if strangers and len(numbers) > 2 and len(body) >= 10 else False
    if not predicting and novel and len(body) >= 10 and all(map(str.isdecimal, numbers)):
        return None
    return False


def line_naming(columns: Sequence[Column], grid: CellGrid) -> int | None:
    """The line that holds the names of a model's columns, or most of them."""
    names, first = {column.name for column in columns}, grid.rows[0]
    if any(map(is_text, names)):
        full = (line for line, row in zip(grid.lines, grid.rows[:50]) if names <= set(row))
        return next(full, grid.lines[0] if 2 * len(names & set(first)) > len(names) else None)

    # Names that are numbers could also be a row of data, if few and if the columns held such.
    found = [cell for cell in first if cell in names]
    if sorted(found) != sorted(names):
        return None
    if len(names) > 5 or not all(map(_could_hold, columns, found)):
        return grid.lines[0]
    if any(map(is_text, first)):
        return None
    if len(names) > 2 and found == [column.name for column in columns]:
        grid.notes.append(f"Took line {grid.lines[0]} as the header; --header no overrides that.")
        return grid.lines[0]
    raise unclear_header(grid)


def _could_hold(column: Column, cell: str) -> bool:
    if column.kind != "number":
        return cell in column.categories
    return column.low <= (number(cell) or 0) <= column.high and column.step >= 1
