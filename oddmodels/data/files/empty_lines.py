"""Lines without a value in a file to predict: spacing, or samples of which nothing is known."""

from __future__ import annotations

from oddmodels.core import Schema
from oddmodels.data.files.grid import CellGrid, some_lines


def restore_empty_samples(grid: CellGrid, model: Schema, last_filled: int) -> None:
    """
    Give a line of empty cells its place among the samples, where it may be one.

    It may if the file has only the model's columns, and each had gaps in training or is the only
    one. Leaving it out would move every later label up by one.
    """
    if not grid.lines:
        return
    has_footer = last_filled > grid.lines[-1]
    empty = [
        line
        for line in grid.empty_lines
        if line > grid.header_line and (line < grid.lines[-1] or not has_footer)
    ]
    width, columns = len(grid.names), model.encoding
    if width == len(columns) and (width == 1 or all(column.marks_missing for column in columns)):
        rows = dict(zip(grid.lines, grid.rows)) | {line: [""] * width for line in empty}
        grid.lines = sorted(rows)
        grid.rows = [rows[line] for line in grid.lines]
    elif between := [line for line in empty if grid.lines[0] < line < grid.lines[-1]]:
        grid.notes.append(f"Skipped the empty {some_lines(between)}.")
