"""Telling a file's format from its content, and opening it."""

from __future__ import annotations

import datetime
import gzip
import io
import os
import warnings
import zlib
from pathlib import Path
from typing import Any

import pandas as pd

from formulations.errors import InputError, unknown
from oddmodels.data.files import arff, delimited, libsvm
from oddmodels.data.files.grid import CellGrid
from oddmodels.data.files.options import ReaderOptions

Source = str | os.PathLike[str] | bytes


def content_of(source: Source) -> bytes:
    """The bytes of a file, unpacked if they are gzipped."""
    try:
        content = source if isinstance(source, bytes) else Path(source).expanduser().read_bytes()
        return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read the file: {cause}. Check the path and the file.") from error


def open_file(content: bytes, options: ReaderOptions, notes: list[str]) -> CellGrid | pd.DataFrame:
    """A DataFrame for Parquet and LIBSVM, whose columns have types, and otherwise the cells."""
    if content.startswith(b"PAR1") and b"\x00" in content[:1000]:
        return _parquet(content, notes)
    if content.startswith(b"PK\x03\x04"):
        return _workbook(content, options.sheet, notes)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("This is an old or encrypted Excel file. Save it as xlsx or CSV.")
    text = delimited.decode(content, options.encoding, notes)
    if arff.is_arff(text):
        return arff.read_arff(text, notes)
    if options.sep is None and libsvm.is_libsvm(text):
        return libsvm.read_libsvm(text, notes)
    return delimited.split(text, options.sep, notes)


def _parquet(content: bytes, notes: list[str]) -> pd.DataFrame:
    try:
        frame = pd.read_parquet(io.BytesIO(content))
    except (OSError, ValueError, NotImplementedError) as error:
        raise InputError(f"The Parquet file is damaged ({error}). Save it again.") from error
    saved = [name for name in frame.columns if str(name).startswith("__index_level_")]
    if saved or not isinstance(frame.index, pd.RangeIndex):
        notes.append("Left out the saved row index.")
    return frame.drop(columns=saved).reset_index(drop=True).rename(columns=str)


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    if isinstance(value, datetime.datetime):
        return value.isoformat(sep=" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value).strip()


def _workbook(content: bytes, sheet: str | int | None, notes: list[str]) -> CellGrid:
    import openpyxl

    sheets: dict[str, CellGrid] = {}
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for page in book.worksheets:
                page.reset_dimensions()  # some writers state them wrongly
                if sheet is not None or page.sheet_state == "visible":
                    sheets[page.title] = _sheet(page, notes)
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(
            f"This is not a readable xlsx workbook ({error}). Unpack it if it is an archive, "
            "or save it as xlsx or CSV."
        ) from error

    titles = list(sheets)
    if sheet is not None:
        if str(sheet) in sheets:
            return sheets[str(sheet)]
        if str(sheet).isdecimal() and int(sheet) < len(titles):
            return sheets[titles[int(sheet)]]
        raise InputError(unknown("sheet", sheet, titles))
    tables = [t for t in titles if sum(sum(map(bool, row)) > 1 for row in sheets[t].rows) > 1]
    if len(tables) > 1:
        listed = ", ".join(map(repr, tables))
        raise InputError(f"Several sheets hold a table: {listed}. Choose one with --sheet.")
    if not titles:
        raise InputError("The workbook has no visible sheet. Choose one with --sheet.")
    title = tables[0] if tables else max(titles, key=lambda title: len(sheets[title].rows))
    if len(titles) > 1:
        notes.append(f"Read sheet {title!r}; --sheet overrides that.")
    return sheets[title]


def _sheet(page: Any, notes: list[str]) -> CellGrid:
    grid = CellGrid([], [], notes)
    numeric = False
    for line, values in enumerate(page.iter_rows(values_only=True), start=1):
        if any(row := [_text(value) for value in values]):
            grid.rows.append(row)
            grid.lines.append(line)
            numeric = numeric or any(isinstance(value, float) for value in values)
    width = max(map(len, grid.rows), default=0)
    grid.rows = [row + [""] * (width - len(row)) for row in grid.rows]
    grid.decimal = "." if numeric else None
    return grid
