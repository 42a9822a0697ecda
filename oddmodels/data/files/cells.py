"""Giving each column of text its type."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd

from oddmodels.core.tables.matrix import merged
from oddmodels.data.files import dates, spellings
from oddmodels.data.files.grid import CellGrid
from oddmodels.data.files.marks import Marks
from oddmodels.data.files.numbers import MISSING, is_missing, number
from oddmodels.data.files.units import amount_and_unit, scale_of_training
from oddmodels.errors import InputError

_TRUTH = {"true": True, "false": False}
_WHOLE = re.compile(r"[+-]?[0-9]+")


def typed_frame(
    grid: CellGrid, kinds: Mapping[int, str | None], marks: Marks, date_order: str | None
) -> pd.DataFrame:
    """
    The columns that `kinds` lists, each as a "number", "boolean", "date", "time" or "category",
    or as the "label". A kind of None is inferred.
    """
    columns = {
        grid.names[j]: _Cells(grid, j, marks, date_order).read(kind) for j, kind in kinds.items()
    }
    return pd.DataFrame(columns, index=pd.RangeIndex(len(grid.rows)))


class _Cells:
    """One column. Each distinct cell is interpreted once."""

    def __init__(self, grid: CellGrid, j: int, marks: Marks, date_order: str | None) -> None:
        self.grid, self.j, self.name, self.cells = grid, j, grid.names[j], grid.column(j)
        self.marks, self.date_order, self.decimal = marks, date_order, grid.decimals.get(j, ".")
        if marks.texts:
            self.cells = ["" if cell in marks.texts else cell for cell in self.cells]

    def read(self, kind: str | None) -> pd.Series:
        if kind in (None, "number") and (plain := self._plain_numbers()) is not None:
            return self._finite(plain)
        self.counts = Counter(self.cells)
        self.present = [cell for cell in self.counts if not is_missing(cell)]
        readers = {
            "number": self._numbers,
            "boolean": self._booleans,
            "date": self._dates,
            "time": self._times,
            "label": self._labels,
        }
        return readers.get(kind or self._kind(), self._categories)()

    def _error(self, cell: str, fault: str, fix: str) -> InputError:
        line = self.grid.lines[self.cells.index(cell)]
        return InputError(f"Line {line}: {cell[:60]!r} in column {self.name!r} {fault}. {fix}")

    def _mapped(self, values: Mapping[str, object], dtype: object = None) -> pd.Series:
        return pd.Series([values.get(cell) for cell in self.cells], dtype=dtype)

    def _plain_numbers(self) -> np.ndarray | None:
        """The quick way for the usual column."""
        cells, joined = self.cells, "".join(self.cells)
        if "_" in joined or (self.decimal == "," and "." in joined):
            return None
        if self.decimal == "," and "," in joined:
            cells = [cell.replace(",", ".") for cell in cells]
        try:
            return np.array(cells, dtype=np.float64)
        except ValueError:
            cells = ["nan" if cell.lower() in MISSING else cell for cell in cells]
        try:
            values = np.array(cells, dtype=np.float64)
        except ValueError:
            return None
        return None if np.isnan(values).all() else values  # which may be words such as None

    def _kind(self) -> str:
        present = self.present
        if present and all(cell.lower() in _TRUTH for cell in present):
            return "boolean"
        if present and all(map(dates.is_date, present)):
            return "date"
        if present and all(map(dates.is_time, present)):
            return "time"
        values = {cell: number(cell, self.decimal) for cell in present}
        words = [cell for cell, value in values.items() if value is None]
        if not words:
            return (
                "number" if present or len(self.counts.keys() - self.grid.blank) < 2 else "category"
            )

        # Measurements with a slip among them must not turn into categories unnoticed.
        numbers = [value for value in values.values() if value is not None]
        share = sum(self.counts[cell] for cell in words) / sum(self.counts[c] for c in present)
        measured = len(numbers) > 10 or any(not value.is_integer() for value in numbers)
        if measured and (share <= 0.1 or (len(words) <= 2 and len(numbers) > 2 * len(words))):
            return "number"
        if numbers and share < 0.5:
            self.grid.notes.append(
                f"Warning: column {self.name!r} mixes numbers with text such as {words[0]!r}, so "
                "it is read as categories. If that text means no value, give it to --missing."
            )
        elif len(words) > 10:
            units = {amount_and_unit(word)[1] for word in words}
            if len(units) <= 2 and None not in units:
                self.grid.notes.append(
                    f"Warning: column {self.name!r} holds text such as {words[0]!r}, so it is "
                    "read as categories. For numbers, write the whole column in one unit."
                )
        return "category"

    def _finite(self, values: np.ndarray) -> pd.Series:
        if np.isinf(values).any():
            cell = self.cells[int(np.isinf(values).argmax())]
            raise self._error(cell, "is infinite", "Correct it, or give it to --missing.")
        if self.marks.numbers:
            values = np.where(np.isin(values, self.marks.numbers), np.nan, values)
        if (scale := scale_of_training(self.grid, self.j)) != 1:
            values = values / scale
            self.grid.notes.append(f"The percentages of {self.name!r} are scaled as in training.")
        whole = (values == np.round(values)).all() and (np.abs(values) < 2**53).all()
        large = {self.cells[i]: values[i] for i in np.flatnonzero(np.abs(values) >= 2**53)}
        exact = {Decimal(cell): v for cell, v in large.items() if _WHOLE.fullmatch(cell)}
        if len(set(exact.values())) < len(exact):
            self.grid.notes.append(f"Warning: {merged(self.name)}")
        return pd.Series(values.astype(np.int64) if whole else values)

    def _numbers(self) -> pd.Series:
        values = {cell: number(cell, self.decimal) for cell in self.present}
        for cell, value in values.items():
            if value is None:
                fix = "Correct it, or use --missing for the text, or --categorical for the column."
                raise self._error(cell, "is not a number", fix)
        percent = [cell for cell in self.present if cell.endswith("%")]
        if 0 < len(percent) < len([cell for cell in self.present if values[cell]]):
            fix = "Write the whole column in one unit."
            raise self._error(percent[0], "is a percentage among plain numbers", fix)
        if percent:
            self.grid.units[self.j] = "%"
            if self.grid.model is None:
                self.grid.notes.append(f"Column {self.name!r} is in per cent: 5% is read as 5.")
        return self._finite(self._mapped(values, np.float64).to_numpy())

    def _booleans(self) -> pd.Series:
        truths = _TRUTH | {"1": True, "0": False, "1.0": True, "0.0": False}
        truths |= {"yes": True, "no": False, "t": True, "f": False}
        for cell in self.present:
            if cell.lower() not in truths:
                raise self._error(cell, "is neither true nor false", "Correct it.")
        return self._mapped({cell: truths[cell.lower()] for cell in self.present}, "boolean")

    def _dates(self) -> pd.Series:
        day_first = dates.day_comes_first(self.grid, self.j, self.present, self.date_order)
        if all(map(dates.YEAR_FIRST.fullmatch, self.present)):
            with suppress(ValueError):  # the slow way below names the cell at fault
                cells = pd.Series([None if is_missing(c) else c for c in self.cells], dtype=object)
                moments = pd.to_datetime(cells, format="ISO8601", utc=True)
                return moments.dt.tz_convert(None).astype("datetime64[us]")
        values = {}
        for cell in self.present:
            try:
                values[cell] = dates.moment_of(cell, day_first)
            except ValueError:
                fix = "Write dates as 2024-12-31, or use --categorical or --drop for the column."
                raise self._error(cell, "is not a date", fix) from None
        if cell := next(filter(dates.has_short_year, self.present), ""):
            self.grid.notes.append(
                f"The years of {self.name!r} are taken to be from 1950 to 2049, so {cell!r} is "
                f"{values[cell].date()}."
            )
        return self._mapped(values, "datetime64[us]")

    def _times(self) -> pd.Series:
        for cell in self.present:
            if not dates.is_time(cell):
                raise self._error(cell, "is not a time of day", "Write times as 17:30.")
        values = {cell: pd.Timestamp(f"2000-01-01 {cell}").time() for cell in self.present}
        return self._mapped(values, object)

    def _categories(self) -> pd.Series:
        # A code such as 007 is not the mark 7.
        marked = {c for c in self.counts if c[:1] != "0" and self.marks.hold(c, self.decimal)}
        held = {cell: count for cell, count in self.counts.items() if cell not in marked}
        if trained := self.grid.trained_column(self.j):
            return self._mapped(spellings.as_in_training(held, trained, self.decimal), object)
        counts = {cell: count for cell, count in held.items() if cell not in self.grid.blank}
        declared = self.grid.kinds.get(self.j) == "category"
        return self._mapped(spellings.unified(counts, self.name, declared, self.grid.notes))

    def _labels(self) -> pd.Series:
        """Numbers if they print back as they were written, and otherwise text."""
        values = {cell: number(cell, self.decimal) for cell in self.counts}
        numbers = {cell: v for cell, v in values.items() if v is not None and abs(v) < 2**53}
        if len(numbers) == len(values) and not any(re.match(r"0\d", cell) for cell in values):
            whole = all(value.is_integer() for value in numbers.values())
            if whole and all(str(int(value)) == cell for cell, value in numbers.items()):
                return self._mapped({cell: int(cell) for cell in numbers}, np.int64)
            if all(repr(value) == cell.replace(",", ".") for cell, value in numbers.items()):
                return self._mapped(numbers, np.float64)
            if whole and len(set(numbers.values())) < len(numbers):  # as with 1 and 1.0
                return self._mapped({cell: int(v) for cell, v in numbers.items()}, np.int64)
        return self._categories()
