"""Reading the rows that a trained model is to label."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from formulations.core import Diagram
from formulations.core.schema import lacking
from formulations.core.tables.column import Column, plain
from formulations.errors import InputError
from oddmodels.data.catalogue import check_dataset, is_named, load_dataset
from oddmodels.data.files import delimited, libsvm
from oddmodels.data.files.cells import typed_frame
from oddmodels.data.files.formats import content_of
from oddmodels.data.files.grid import CellGrid
from oddmodels.data.files.layout import counts_rows
from oddmodels.data.files.numbers import is_missing, number
from oddmodels.data.files.options import ReaderOptions
from oddmodels.data.files.table import names_of, naming, open_table


def read_rows(
    source: str, diagram: Diagram, **reader_options: Any
) -> tuple[pd.DataFrame, list[str]]:
    """
    The model's columns from a file or a named set, and notes on how they were read.

    The file may have the target or not, and a header or not. Each cell is read as the type that
    its column had in training, whatever the other cells of this file look like.
    """
    options = ReaderOptions.given(**reader_options)
    check_dataset(source)
    columns = diagram.schema.encoding
    notes: list[str] = []
    with naming(source, options):
        if is_named(source):
            dataset = load_dataset(source)
            table = dataset.X.join(dataset.y)
        else:
            content = content_of(source)
            if options.sep is None and _is_one_column(content, diagram):
                options = replace(options, sep=delimited.NO_SEPARATOR)
            table = open_table(content, options, notes, columns)
        if not isinstance(table, CellGrid) and table.attrs.get("libsvm"):
            return libsvm.as_in_training(table, diagram.schema, notes), notes
        places = _places(table, diagram)
        if not isinstance(table, CellGrid):
            return table.iloc[:, places].set_axis(diagram.schema.columns, axis=1), notes

        for j, column in zip(places, columns):
            table.names[j] = column.name
        kinds = {
            j: c.kind for j, c in zip(places, columns) if c.kind in ("number", "boolean", "date")
        }
        frame = typed_frame(table, kinds, options)
        texts = {
            column.name: _categories(table.column(j), column, options.missing, notes)
            for j, column in zip(places, columns)
            if j not in kinds
        }
        return pd.concat([frame, pd.DataFrame(texts, dtype=object)], axis=1), notes


def _is_one_column(content: bytes, diagram: Diagram) -> bool:
    """A lone column shows no separator, so that a comma or space in a cell would pass for one."""
    if len(diagram.schema.encoding) != 1 or b'"' in content:
        return False
    (column,) = diagram.schema.encoding
    first = content.partition(b"\n")[0].decode("utf-8-sig", errors="replace").strip()
    return first in (column.name, *column.categories)


def _places(table: CellGrid | pd.DataFrame, diagram: Diagram) -> list[int]:
    """Where each of the model's columns is in the table."""
    schema, names = diagram.schema, names_of(table)
    if not isinstance(table, CellGrid) or table.has_header:
        place = {name: j for j, name in enumerate(names)}
        absent = [name for name in schema.columns if name.strip() not in place]
        if not absent:
            return [place[name.strip()] for name in schema.columns]
        if schema.named:
            raise lacking("The file", absent, names)
    return _by_position(table, diagram)


def _by_position(table: CellGrid | pd.DataFrame, diagram: Diagram) -> list[int]:
    """The table may be laid out as in training, with or without the target or unused columns."""
    schema, names = diagram.schema, names_of(table)
    used, target = set(schema.columns), schema.target or "\0"  # a name that no column has
    needed = used if diagram.task == "decisions" else {*used, target}  # costs leave no target
    full = schema.layout if needed <= {*schema.layout} else (*schema.columns, target)
    layouts: list[Sequence[str]] = [
        full,
        [name for name in full if name in used or name == target],
        [name for name in full if name != target],
        schema.columns,
    ]
    # A saved index may come first, unless the first column of training counted rows too.
    first = next((c for c in schema.encoding if c.name == full[0]), None)
    counter = full[0] != target and (first is None or (first.low, first.step) == (0, 1))
    if isinstance(table, CellGrid) and counts_rows(table.column(0)):
        indexed = [("", *layout) for layout in layouts]
        layouts = layouts + indexed if counter else [*indexed]
    fitting = [list(layout) for layout in layouts if len(layout) == len(names)]
    if not fitting:
        raise InputError(
            f"The file has {len(names)} columns without the model's names, and the model needs "
            f"{len(used)}, or {len(used) + 1} with the target. Add a header, or correct the file."
        )
    if target in fitting[0] and target not in fitting[-1]:
        j = fitting[0].index(target)
        cells = table.column(j) if isinstance(table, CellGrid) else table.iloc[:, j].astype(str)
        if not set(cells) <= {"", "?", *map(str, diagram.classes)}:
            fitting.reverse()
    return [fitting[0].index(name) for name in schema.columns]


def _categories(
    cells: list[str], column: Column, missing: Collection[str], notes: list[str]
) -> list[str | None]:
    """Each cell as the category that it stands for, or None if it is missing."""
    known = {unicodedata.normalize("NFC", c.strip()): c for c in column.categories}
    known |= {category: category for category in column.categories}
    meaning: dict[str, str | None] = {}
    unseen = []
    for cell in dict.fromkeys(cells):
        text = cell if cell in known else unicodedata.normalize("NFC", cell.strip())
        if text not in known and (value := number(text)) is not None and plain(value) in known:
            text = plain(value)  # 2.0 for the category 2
        if cell in missing or not cell or (text not in known and is_missing(text)):
            meaning[cell] = None
        else:
            meaning[cell] = known.get(text, text)
            unseen += [cell] * (text not in known)
    if unseen:
        notes.append(
            f"Warning: column {column.name!r} holds values that training did not show: "
            f"{', '.join(map(repr, unseen[:5]))}{', ...' * (len(unseen) > 5)}."
        )
    return [meaning[cell] for cell in cells]
