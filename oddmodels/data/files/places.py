"""Finding a model's columns in a file to predict."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from oddmodels.core import Diagram
from oddmodels.core.schema import lacking
from oddmodels.core.tables.column import Column
from oddmodels.data.files.dates import is_date, is_time
from oddmodels.data.files.grid import CellGrid, reading_of_model
from oddmodels.data.files.layout import counts_rows
from oddmodels.data.files.numbers import is_missing, number
from oddmodels.data.files.table import Table
from oddmodels.data.files.units import amount_and_unit
from oddmodels.errors import InputError

_NO_NAME = "\0"


def places_of(diagram: Diagram, table: Table) -> list[int]:
    """Where each of the model's columns is in the table."""
    schema, names = diagram.schema, table.names
    if table.has_header:
        place = {name.strip(): j for j, name in enumerate(names)}
        absent = [name for name in schema.columns if name.strip() not in place]
        if not absent:
            places = [place[name.strip()] for name in schema.columns]
            _require_unambiguous(table, places, schema.layout)
            return places
        if schema.named and reading_of_model(schema).header:
            raise lacking("The file", absent, names)
    return _by_position(table.cells, diagram, len(names))


def _require_unambiguous(table: Table, places: list[int], layout: Sequence[str]) -> None:
    for first, *others in table.repeats:
        new = [j for j in others if table.names[j] not in layout]
        if first in places and not all(table.are_equal(first, j) for j in new):
            raise InputError(
                f"Two different columns are named {table.names[first]!r}. Rename or remove one."
            )


def _by_position(cells: CellGrid | pd.DataFrame, diagram: Diagram, width: int) -> list[int]:
    """Of the layouts that have this width, the one that the cells suit best."""
    if isinstance(cells, CellGrid):
        columns = [[row[j] for row in cells.rows[:200]] for j in range(width)]
    else:
        columns = [values.dropna().astype(str).tolist() for _, values in cells[:200].items()]
    layouts = _layouts(diagram, columns, isinstance(cells, CellGrid) and cells.sheet is not None)
    if not layouts:
        used = len(diagram.schema.columns)
        raise InputError(
            f"The file has {width} columns without the model's names, and the model needs "
            f"{used}, or {used + 1} with the target. Add a header, or correct the file."
        )
    best = layouts[0]
    if len(layouts) > 1:
        misfits = [_misfit(layout, columns, diagram) for layout in layouts]
        # The order of the layouts decides, unless the cells plainly do.
        best = next(it for it, misfit in zip(layouts, misfits) if misfit <= min(misfits) + 0.5)
    if isinstance(cells, CellGrid) and len(best) > width:
        cells.names += [f"x{j}" for j in range(width, len(best))]
        cells.rows = [row + [""] * (len(best) - width) for row in cells.rows]
    place = {name: j for j, name in enumerate(best)}
    return [place[name] for name in diagram.schema.columns]


def _layouts(diagram: Diagram, columns: list[list[str]], is_sheet: bool) -> list[tuple[str, ...]]:
    """The training file's columns, with or without the target or the unused; likeliest first."""
    schema, width = diagram.schema, len(columns)
    used, target = set(schema.columns), schema.target or _NO_NAME
    full = schema.layout if used <= {*schema.layout} else (*schema.columns, target)
    plain = [
        full,
        tuple(name for name in full if name in used or name == target),
        tuple(name for name in full if name != target),
        schema.columns,
    ]
    # A saved index may come first, unless the first column of training counted rows too.
    first = next((c for c in schema.encoding if c.name == full[0]), None)
    counter = full[0] != target and (first is None or (first.low, first.step) == (0, 1))
    indexed = [("", *layout) for layout in plain]
    if counts_rows(columns[0]):
        layouts = plain + indexed if counter else indexed
    else:
        short_index = len(columns[0]) > 1 and columns[0] == [*map(str, range(len(columns[0])))]
        layouts = plain + indexed * short_index

    # Empty columns at the edges may be a margin, or a separator at the end of each line.
    held = [j for j, cells in enumerate(columns) if any(cells)] or [0]
    left, right = ("",) * held[0], ("",) * (width - 1 - held[-1])
    for before, after in ((), right), (left, ()), (left, right):
        layouts = layouts + [(*before, *layout, *after) for layout in plain]
    fitting = [layout for layout in layouts if len(layout) == width]
    # A sheet does not show that its last columns are empty.
    cut = [layout for layout in plain if is_sheet and len(layout) > width and fitting]
    return list(dict.fromkeys(fitting + cut))


def _misfit(layout: Sequence[str], columns: list[list[str]], diagram: Diagram) -> float:
    """How unlike training the cells are, if they are laid out like this."""
    schema, cells = diagram.schema, dict(zip(layout, columns))
    marks, total = reading_of_model(schema).missing, 0.0
    for column in schema.encoding:
        own = [c for c in cells.get(column.name, ()) if not is_missing(c) and c not in marks]
        total += sum(_oddness(cell, column) for cell in own) / len(own) if own else 0.5
    if diagram.task != "values" and schema.target in cells:
        labels = {"", *marks, *map(str, diagram.classes)}
        own = [cell for cell in cells[schema.target] if not is_missing(cell)]
        total += sum(cell not in labels for cell in own) / max(1, len(own))
    return total


def _oddness(cell: str, column: Column) -> float:
    if column.categories:
        return cell not in column.categories
    if column.kind in ("date", "time"):
        return not (is_date(cell) or is_time(cell))
    if column.kind == "boolean":
        return len(cell) > 5
    values = [v for mark in ".," if (v := number(amount_and_unit(cell)[0], mark)) is not None]
    slack = (column.high - column.low) / 10
    return (
        2 if not values else not any(column.low - slack <= v <= column.high + slack for v in values)
    )
