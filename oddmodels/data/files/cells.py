"""Giving each column of text its type."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd

from formulations.core.tables.matrix import merged
from formulations.errors import InputError
from oddmodels.data.files.grid import CellGrid
from oddmodels.data.files.numbers import MISSING, decimal_mark, is_missing, number
from oddmodels.data.files.options import ReaderOptions

_TRUTH = {"true": True, "false": False}
_TIME = r"(?:[T ]\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:Z|[+-]\d\d:?\d\d|[AP]M)?)?"
_YEAR_FIRST = re.compile(rf"\d{{4}}[-/]\d\d?[-/]\d\d?{_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2\d{{4}}{_TIME}")
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_MONTH_NAMED = re.compile(rf"(\d\d?[ -]{_MONTH}|{_MONTH} \d\d?),?[ -]\d{{4}}{_TIME}")
_WHOLE = re.compile(r"[+-]?[0-9]+")
_WITH_UNIT = re.compile(r"[+-]?[0-9][0-9.,]* ?([^0-9.,]{1,8})")


def _is_date(cell: str) -> bool:
    return any(form.fullmatch(cell) for form in (_YEAR_FIRST, _YEAR_LAST, _MONTH_NAMED))


def typed_frame(
    grid: CellGrid, kinds: Mapping[int, str | None], options: ReaderOptions
) -> pd.DataFrame:
    """
    The columns that `kinds` lists, each as a "number", "boolean", "date" or "category", or as
    the "label". A kind of None is inferred.
    """
    if grid.decimal is None:
        numeric = [j for j, kind in kinds.items() if kind in (None, "number")]
        grid.decimal = decimal_mark(grid, numeric)
        if grid.decimal == ",":
            grid.notes.append("The decimal mark is a comma; --decimal overrides that.")
    columns = {}
    for j, kind in kinds.items():
        cells = grid.column(j)
        if options.missing:
            cells = ["" if cell in options.missing else cell for cell in cells]
        columns[grid.names[j]] = _Cells(grid, grid.names[j], cells, options.dates).read(kind)
    return pd.DataFrame(columns, index=pd.RangeIndex(len(grid.rows)))


class _Cells:
    """One column. Each distinct cell is interpreted once."""

    def __init__(self, grid: CellGrid, name: str, cells: list[str], dates: str | None) -> None:
        self.grid, self.name, self.cells, self.dates = grid, name, cells, dates
        self.decimal = grid.decimal or "."

    def read(self, kind: str | None) -> pd.Series:
        if kind in (None, "number") and (plain := self._plain_numbers()) is not None:
            return self._finite(plain)
        self.counts = Counter(self.cells)
        self.present = [cell for cell in self.counts if not is_missing(cell)]
        readers = {
            "number": self._numbers,
            "boolean": self._booleans,
            "date": self._dates,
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
        if present and all(map(_is_date, present)):
            if not (doubtful := self._date_order()[1]):
                return "date"
            self.grid.notes.append(
                f"Warning: {doubtful!r} in column {self.name!r} could have the day or the month "
                "first, so the column is read as categories. For dates, give --dates dmy or "
                "--dates mdy."
            )
            return "category"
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
            units = {match and match[1] for match in map(_WITH_UNIT.fullmatch, words)}
            if len(units) <= 2 and None not in units:
                self.grid.notes.append(
                    f"Warning: column {self.name!r} holds text such as {words[0]!r}, so it is "
                    "read as categories. For numbers, move the unit to the header."
                )
        return "category"

    def _finite(self, values: np.ndarray) -> pd.Series:
        if np.isinf(values).any():
            cell = self.cells[int(np.isinf(values).argmax())]
            raise self._error(cell, "is infinite", "Correct it, or give it to --missing.")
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
            self.grid.notes.append(f"Column {self.name!r} is in per cent: 5% is read as 5.")
        return self._finite(self._mapped(values, np.float64).to_numpy())

    def _booleans(self) -> pd.Series:
        spellings = _TRUTH | {"1": True, "0": False, "1.0": True, "0.0": False}
        for cell in self.present:
            if cell.lower() not in spellings:
                raise self._error(cell, "is neither true nor false", "Correct it.")
        return self._mapped({cell: spellings[cell.lower()] for cell in self.present}, "boolean")

    def _date_order(self) -> tuple[bool, str | None]:
        """Whether the day comes first, and a cell that leaves it in doubt."""
        if self.dates:
            return self.dates == "dmy", None
        parts = [match for cell in self.present if (match := _YEAR_LAST.fullmatch(cell))]
        day_first = any(int(match[1]) > 12 or match[2] == "." for match in parts)
        month_first = any(int(match[3]) > 12 for match in parts)
        doubtful = (match[0] for match in parts if int(match[1]) != int(match[3]))
        return day_first, next(doubtful, None) if day_first == month_first else None

    def _dates(self) -> pd.Series:
        fix = "Write dates as 2024-12-31, or use --categorical or --drop for the column."
        if all(map(_YEAR_FIRST.fullmatch, self.present)):
            with suppress(ValueError):  # the slow way below names the cell at fault
                cells = pd.Series([None if is_missing(c) else c for c in self.cells], dtype=object)
                moments = pd.to_datetime(cells, format="ISO8601", utc=True)
                return moments.dt.tz_convert(None).astype("datetime64[us]")
        day_first, doubtful = self._date_order()
        if doubtful:
            fault = "could have the day or the month first"
            raise self._error(doubtful, fault, "Give --dates dmy or --dates mdy.")
        values = {}
        for cell in self.present:
            last = _YEAR_LAST.fullmatch(cell)
            try:
                # pandas would swap the day and the month where they do not fit.
                if not _is_date(cell) or (last and int(last[3 if day_first else 1]) > 12):
                    raise ValueError(cell)
                moment = pd.to_datetime(cell, dayfirst=day_first) if last else pd.Timestamp(cell)
            except ValueError:
                raise self._error(cell, "is not a date", fix) from None
            values[cell] = moment.tz_convert(None) if moment.tzinfo else moment
        return self._mapped(values, "datetime64[us]")

    def _texts(self) -> dict[str, str]:
        return {c: unicodedata.normalize("NFC", c) for c in self.counts if c not in self.grid.blank}

    def _categories(self) -> pd.Series:
        texts = self._texts()
        spellings: dict[str, str] = {}
        for text in texts.values():
            key = unicodedata.normalize("NFKC", text).casefold().rstrip(".")
            if (other := spellings.setdefault(key, text)) != text:
                self.grid.notes.append(
                    f"Warning: column {self.name!r} holds both {other!r} and {text!r}, which "
                    "count as different values."
                )
                break
        return self._mapped(texts)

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
