"""The one way from a file to typed columns, which training and prediction share."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import pandas as pd

from oddmodels.core import Schema
from oddmodels.core.tables.reading import Reading
from oddmodels.data.files.cells import typed_frame
from oddmodels.data.files.dates import record_orders
from oddmodels.data.files.decimals import settle_decimals
from oddmodels.data.files.formats import open_file
from oddmodels.data.files.grid import CellGrid, reading_of_model, some_lines
from oddmodels.data.files.layout import find_table
from oddmodels.data.files.marks import Marks, separate_marks
from oddmodels.data.files.options import ReaderOptions, positions
from oddmodels.data.files.totals import SUM_WORD, summary_rows
from oddmodels.data.files.units import take_unit
from oddmodels.data.files.unpacking import Source, content_of
from oddmodels.errors import InputError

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


class Table:
    """
    A file's samples under their names. Call `settle` and then `typed` to get a DataFrame.

    Attributes
    ----------
    cells
        Text, or a DataFrame if the format stores types.
    notes
        What has been inferred so far.
    model
        When predicting, the model's schema. Its reading settles what the file leaves open.
    marks
        The user's marks for no value, with those of the model.
    """

    def __init__(
        self, cells: CellGrid | pd.DataFrame, options: ReaderOptions, model: Schema | None = None
    ) -> None:
        self.cells, self.options, self.model = cells, options, model
        self.notes = cells.notes if isinstance(cells, CellGrid) else []
        trained = reading_of_model(model)
        self.marks = Marks(trained.missing, trained.missing_numbers)
        self._kinds: Mapping[int, str | None] = {}

    @classmethod
    def open(cls, source: Source, options: ReaderOptions, model: Schema | None = None) -> Table:
        """Find the table in a file. No cell is interpreted yet."""
        notes: list[str] = []
        cells = open_file(content_of(source, options.max_unpacked), options, notes, model)
        if isinstance(cells, CellGrid):
            cells.model = model
            given = separate_marks(options.missing, ())
            cells.marks = frozenset([*given, *reading_of_model(model).missing])
            find_table(cells, options.header)
        else:
            cells = _without_totals(cells, notes)
        table = cls(cells, options, model)
        table.notes = notes
        return table

    @property
    def names(self) -> list[str]:
        """The columns' names."""
        return self.cells.names if isinstance(self.cells, CellGrid) else list(self.cells.columns)

    @property
    def has_header(self) -> bool:
        """Whether the names come from the file."""
        return not isinstance(self.cells, CellGrid) or self.cells.has_header

    @property
    def is_libsvm(self) -> bool:
        """Whether the format says which column holds the labels, and omits columns of zeros."""
        return not isinstance(self.cells, CellGrid) and "libsvm" in self.cells.attrs

    @property
    def repeats(self) -> list[list[int]]:
        """The positions of the columns to which the file gives one name."""
        return self.cells.repeats if isinstance(self.cells, CellGrid) else []

    def __len__(self) -> int:
        return len(self.cells.rows if isinstance(self.cells, CellGrid) else self.cells)

    def are_equal(self, j: int, k: int) -> bool:
        """Whether two of the `repeats` hold the same cells."""
        return all(row[j] == row[k] for row in self.cells.rows)

    def kinds_without(self, dropped: Collection[int]) -> dict[int, str | None]:
        """The kinds that the file or the user declares for the other columns; else None."""
        declared = self.cells.kinds if isinstance(self.cells, CellGrid) else {}
        declared |= dict.fromkeys(positions(self.options.categorical, self.names), "category")
        return {j: declared.get(j) for j in range(len(self.names)) if j not in dropped}

    def settle(self, kinds: Mapping[int, str | None]) -> None:
        """Work out the conventions from the whole file, for reading these columns."""
        self._kinds, grid, given = kinds, self.cells, self.options.missing
        listed = isinstance(grid, CellGrid) and any("," in mark for mark in given)
        texts = separate_marks(given, {c for row in grid.rows for c in row} if listed else ())
        if not isinstance(grid, CellGrid):
            self.marks = self.marks.with_given(texts, self.options.decimal or ".")
            self.cells = self.marks.masked(grid)
            return
        missing = {*texts, *self.marks.texts}
        numeric = dict.fromkeys(j for j, kind in kinds.items() if kind in (None, "number"))
        for j in numeric:
            take_unit(grid, j, missing)
        record_orders(grid)
        settle_decimals(grid, numeric, self.options.decimal, missing)
        self.marks = self.marks.with_given(texts, grid.decimal or ".")

    def typed(self) -> pd.DataFrame:
        """The columns that were settled."""
        if isinstance(self.cells, CellGrid):
            return typed_frame(self.cells, self._kinds, self.marks, self.options.dates)
        codes = [self.names[j] for j, kind in self._kinds.items() if kind == "category"]
        frame = self.cells.iloc[:, list(self._kinds)]
        frame.attrs = {}
        return frame if self.model else frame.astype(dict.fromkeys(codes, "category"))

    def reading(self) -> Reading:
        """How the file was read, for a model to keep."""
        found = self.cells.reading() if isinstance(self.cells, CellGrid) else Reading()
        return replace(found, missing=self.marks.texts, missing_numbers=self.marks.numbers)


def _without_totals(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """A typed table without its index, and without a last line that is named as its total."""
    last = [*frame.index[-1:], *frame.iloc[-1:, :3].to_numpy().flat]
    if any(isinstance(cell, str) and SUM_WORD.fullmatch(cell) for cell in last):
        texts = frame.astype(str).mask(frame.isna(), "").to_numpy().tolist()
        if totals := summary_rows([[str(i), *row] for i, row in zip(frame.index, texts)]):
            where = some_lines([i + 1 for i in totals]).replace("line", "row")
            notes.append(f"Skipped the totals in {where}.")
            frame = frame.reset_index(drop=True).drop(index=totals)
    return frame.reset_index(drop=True)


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
