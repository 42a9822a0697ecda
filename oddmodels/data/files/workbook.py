"""Excel workbooks: choosing the sheet, and its cells as text."""

from __future__ import annotations

import datetime
import io
import warnings
import zipfile
from typing import Any

from oddmodels.data.files.grid import CellGrid
from oddmodels.data.files.unpacking import check_archive, check_size
from oddmodels.errors import InputError, unknown


def read_workbook(
    content: bytes, sheet: str | int | None, trained_on: str | None, limit: int, notes: list[str]
) -> CellGrid:
    """The given sheet, or the only one with a table, or else the one named as in training."""
    sheets = _sheets(content, sheet is not None, limit, notes)
    titles = list(sheets)
    if sheet is not None:
        if str(sheet) in sheets:
            return sheets[str(sheet)]
        if str(sheet).isdecimal() and int(sheet) < len(titles):
            return sheets[titles[int(sheet)]]
        raise InputError(unknown("sheet", sheet, titles))
    tables = [t for t in titles if sum(sum(map(bool, row)) > 1 for row in sheets[t].rows) > 1]
    if trained_on in tables:
        tables = [trained_on]
    if len(tables) > 1:
        listed = ", ".join(map(repr, tables))
        raise InputError(f"Several sheets hold a table: {listed}. Choose one with --sheet.")
    if not titles:
        raise InputError("The workbook has no visible sheet. Choose one with --sheet.")
    title = tables[0] if tables else max(titles, key=lambda title: len(sheets[title].rows))
    if len(titles) > 1:
        notes.append(f"Read sheet {title!r}; --sheet overrides that.")
    return sheets[title]


def _sheets(content: bytes, hidden: bool, limit: int, notes: list[str]) -> dict[str, CellGrid]:
    import openpyxl

    sheets: dict[str, CellGrid] = {}
    size = 0
    try:
        check_archive(zipfile.ZipFile(io.BytesIO(content)), limit)
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for page in book.worksheets:
                if hidden or page.sheet_state == "visible":
                    grid = sheets[page.title] = CellGrid([], [], notes, sheet=page.title)
                    size = _fill(grid, page, size, limit)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(
            f"This is not a readable xlsx workbook ({error}). Save it again, as xlsx or CSV."
        ) from error
    return sheets


def _fill(grid: CellGrid, page: Any, size: int, limit: int) -> int:
    """Read a sheet, and add to `size` what it would take as CSV: gaps take no room in xlsx."""
    page.reset_dimensions()  # some writers state them wrongly
    for line, cells in enumerate(page.iter_rows(), start=1):
        row = [_text(cell.value) for cell in cells]
        check_size(size := size + 1 + len(row) + sum(map(len, row)), limit)
        while row and not row[-1]:
            row.pop()  # a cell that is only formatted
        if row:
            grid.rows.append(row)
            grid.lines.append(line)
        for j, cell in enumerate(cells):
            if isinstance(cell.value, float):
                grid.kept_as_numbers.add(j)
            if isinstance(cell.value, int | float) and cell.number_format.endswith("%"):
                grid.units[j] = "share"
    width = max(map(len, grid.rows), default=0)
    check_size(size := size + sum(width - len(row) for row in grid.rows), limit)
    grid.empty_lines = sorted({*range(1, max(grid.lines, default=0))} - {*grid.lines})
    grid.rows = [row + [""] * (width - len(row)) for row in grid.rows]
    return size


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    if isinstance(value, datetime.datetime):
        return value.isoformat(sep=" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value).strip()
