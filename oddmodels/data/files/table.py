"""The steps that every reading shares: opening a table, and giving its columns types."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

import pandas as pd

from formulations.core.tables.column import Column
from formulations.errors import InputError
from oddmodels.data.files.cells import typed_frame
from oddmodels.data.files.formats import Source, open_file
from oddmodels.data.files.grid import CellGrid
from oddmodels.data.files.layout import find_table
from oddmodels.data.files.options import ReaderOptions, positions

_ID_NAME = re.compile(r"(?i:^|.*[ _.-])(?i:id|index|no|nr|key|row)\.?|.*[a-z]I[dD]|#")


def name_of(source: Source, options: ReaderOptions) -> str:
    """What to call a source."""
    return options.name or ("data" if isinstance(source, bytes) else os.fspath(source))


@contextmanager
def naming(source: Source, options: ReaderOptions) -> Iterator[None]:
    """Put the file's name before any complaint about it."""
    if not isinstance(source, str | os.PathLike | bytes):
        raise InputError(f"Give a path or a file's bytes, not {type(source).__name__}.")
    try:
        yield
    except InputError as error:
        raise InputError(f"{name_of(source, options)}: {error}") from error.__cause__


def open_table(
    content: bytes,
    options: ReaderOptions,
    notes: list[str],
    expected: Sequence[Column] | None = None,
) -> CellGrid | pd.DataFrame:
    """A file's table, with names but not yet with types, unless the format stores them."""
    table = open_file(content, options, notes)
    if isinstance(table, CellGrid):
        table.decimal = options.decimal or table.decimal
        find_table(table, options.header, expected)
    return table


def names_of(table: CellGrid | pd.DataFrame) -> list[str]:
    """The columns' names."""
    return table.names if isinstance(table, CellGrid) else list(table.columns)


def with_types(
    table: CellGrid | pd.DataFrame,
    dropped: Collection[int],
    options: ReaderOptions,
    target: int | None = None,
) -> pd.DataFrame:
    """The columns that are not dropped, as a DataFrame."""
    names = names_of(table)
    kept = [j for j in range(len(names)) if j not in dropped]
    categorical = positions(options.categorical, names) - {target, *dropped}
    if not isinstance(table, CellGrid):
        return table.iloc[:, kept].astype({names[j]: "category" for j in categorical})
    kinds: dict[int, str | None] = {j: table.kinds.get(j) for j in kept}
    kinds.update(dict.fromkeys(categorical, "category"))
    if target is not None:
        kinds[target] = "label"
    return typed_frame(table, kinds, options)


def id_warnings(frame: pd.DataFrame) -> list[str]:
    """Name the columns that tell rows apart and so invite a model to learn them by heart."""
    found = []
    for name, values in frame.items():
        named = bool(_ID_NAME.fullmatch(str(name)))
        if len(values) < (3 if named else 10) or values.dtype.kind in "fbM":
            continue
        try:
            distinct = values.nunique() / len(values)
        except TypeError:  # lists in cells, which the schema refuses by name
            continue
        if values.dtype.kind in "iu":
            counting = distinct == 1 and values.max() - values.min() == len(values) - 1
            suspect = counting or (named and distinct > 0.9)
        else:
            suspect = distinct > 0.9
        if suspect:
            found.append(
                f"Warning: column {name!r} looks like an id, which a model can only learn by "
                "heart. Leave it out with --drop."
            )
    return found
