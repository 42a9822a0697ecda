"""Reading the rows that a trained model is to label."""

from __future__ import annotations

from typing import Any

import pandas as pd

from oddmodels.core import Diagram, Schema
from oddmodels.core.tables.column import Column
from oddmodels.data.catalogue import check_dataset, is_named, load_dataset
from oddmodels.data.files import libsvm
from oddmodels.data.files.grid import CellGrid
from oddmodels.data.files.options import ReaderOptions
from oddmodels.data.files.places import places_of
from oddmodels.data.files.table import Table, naming
from oddmodels.data.files.unpacking import Source


def read_rows(
    source: Source, diagram: Diagram, **reader_options: Any
) -> tuple[pd.DataFrame, list[str]]:
    """
    The model's columns from a file or a named set, and notes on how they were read.

    The file may have the target or not, and a header or not. Each cell is read as the type that
    its column had in training, whatever the other cells of this file look like.
    """
    options, schema = ReaderOptions.given(**reader_options), diagram.schema
    if isinstance(source, str):
        check_dataset(source)
    with naming(source, options):
        if is_named(source):
            dataset = load_dataset(source)
            table = Table(dataset.X.join(dataset.y), options, schema)
        else:
            table = Table.open(source, options, schema)
        if table.is_libsvm:
            table.cells = libsvm.as_in_training(table.cells, schema, table.notes)
        places = places_of(diagram, table)
        if isinstance(table.cells, CellGrid):
            _rename(table.cells, places, schema)
        table.settle({j: _kind(column) for j, column in zip(places, schema.encoding)})
        frame = table.typed().set_axis(schema.columns, axis=1)
        if not isinstance(table.cells, CellGrid):
            _read_text_columns(frame, table)
    return frame, table.notes


def _kind(column: Column) -> str:
    return "category" if column.kind == "ordered" else column.kind


def _rename(grid: CellGrid, places: list[int], schema: Schema) -> None:
    """Give the columns their names from training, by which conventions are looked up."""
    if not grid.has_header:
        layout, width = list(schema.layout), len(grid.names)
        same = len(layout) == width and tuple(layout[j] for j in places) == schema.columns
        grid.names = layout if same else [""] * width
    for j, name in zip(places, schema.columns):
        grid.names[j] = name


def _read_text_columns(frame: pd.DataFrame, table: Table) -> None:
    """A format with types may still hold numbers or dates as text. Read that like any other."""
    columns = [
        column
        for column in (table.model.encoding if table.model else ())
        if frame[column.name].dtype.kind == "O"
        and pd.api.types.infer_dtype(frame[column.name].astype(object)) == "string"
    ]
    if names := [column.name for column in columns]:
        rows = frame[names].astype(object).fillna("").to_numpy().tolist()
        grid = CellGrid(rows, [*range(1, len(rows) + 1)], table.notes, names, model=table.model)
        texts = Table(grid, table.options, table.model)
        texts.settle({j: _kind(column) for j, column in enumerate(columns)})
        frame[names] = texts.typed()
