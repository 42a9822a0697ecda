"""Telling a row of column names from a row of data."""

from __future__ import annotations

from collections import Counter

from oddmodels.core import Schema
from oddmodels.core.tables.column import Column
from oddmodels.data.files.grid import BLANK, CellGrid
from oddmodels.data.files.names import distinct, names_on
from oddmodels.data.files.numbers import is_missing, is_text, number
from oddmodels.errors import InputError


def unclear_header(grid: CellGrid) -> InputError:
    """The error for a first row that could be either."""
    return InputError(
        f"Line {grid.lines[0]} could be column names or data: {', '.join(grid.rows[0][:6])}. "
        "Say which with --header yes or --header no."
    )


def filled(row: list[str]) -> int:
    """The number of cells that are not empty."""
    return len(row) - row.count("")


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
    units = sum(map(is_text, numeric))
    only_units = units == sum(not is_missing(cell) for cell in row) == len(numeric) < len(row)
    return units > max(1, len(numeric) / 2) or (only_units and units > 0)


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

    unique = len(set(numbers)) == len(numbers)
    if over_numbers:
        # Numbers that name columns, such as years or wavelengths, are distinct and in order.
        values = [number(cell) or 0.0 for cell in numbers]
        jumbled = values not in (sorted(values), sorted(values, reverse=True))
        measured = (jumbled or _lie_within(first, body)) and not all(map(str.isdecimal, numbers))
        return None if numbers and (recurring or measured or not unique) else True
    if not numbers:
        words = [cell for cell in first if cell]
        if len(recurring) > len(novel) or len(set(words)) < len(words) or "?" in words:
            return False
        if predicting and not novel:
            return False
        return True if len(novel) > 2 * len(recurring) or not recurring else None
    if recurring or not unique:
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


def _lie_within(first: list[str], body: list[list[str]]) -> bool:
    """Whether each number of the first row is about as large as the numbers below it."""
    for cell, column in zip(first, zip(*body)):
        below = [value for value in map(number, column) if value is not None]
        if (value := number(cell)) is not None and below:
            slack = max(below) - min(below)
            if not min(below) - slack <= value <= max(below) + slack:
                return False
    return True


def line_naming(model: Schema, grid: CellGrid) -> int | None:
    """The line that holds the names of a model's columns, or most of them."""
    columns, rows = model.encoding, grid.rows[:200]
    names, first = {column.name.strip() for column in columns}, rows[0]
    if model.reading and model.reading.header:
        layout = list(model.layout)
        could_be = range(len(rows)) if any(map(is_text, layout)) else range(1)
        for i in could_be:
            if [name for name in rows[i] if name] == layout:
                return grid.lines[i]
    if any(map(is_text, names)):
        full = (i for i in range(len(rows)) if names <= set(distinct(names_on(rows, i))))
        most = 0 if 2 * len(names & set(first)) > len(names) else None
        return None if (at := next(full, most)) is None else grid.lines[at]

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


def is_sample_as_in_training(row: list[str], model: Schema) -> bool:
    """Whether a first row suits a model whose own file began with a sample."""
    if not model.reading or model.reading.header or len(row) != len(model.layout):
        return False
    cells = dict(zip(model.layout, row))
    return all(
        cell in column.categories
        or cell in model.reading.missing
        or is_missing(cell)
        or (not column.categories and _could_measure(column, cell))
        for column in model.encoding
        for cell in [cells.get(column.name, "")]
    )


def _could_measure(column: Column, cell: str) -> bool:
    values = [value for mark in ".," if (value := number(cell, mark)) is not None]
    return any(column.low <= value <= column.high for value in values)
