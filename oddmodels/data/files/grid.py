"""What every text-like format is reduced to: rows of cells that remember their lines."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from oddmodels.core import Schema
from oddmodels.core.tables.column import Column
from oddmodels.core.tables.reading import Reading

#: Missing in any column.
BLANK = frozenset({"", "?"})


@dataclass
class CellGrid:
    """
    A file's cells as text, on their way to becoming a table.

    Attributes
    ----------
    rows, lines
        The rows that hold anything, and the line on which each starts, from 1.
    empty_lines, header_line
        The lines whose cells are all empty, and the line of the header or else 0.
    notes
        What has been inferred so far.
    names
        The columns' names, once the header is taken out of `rows`.
    has_header
        Whether the names come from the file.
    kinds
        The kinds of column that the file declares, by position.
    kept_as_numbers
        The columns that the file stores as numbers, and that so have a decimal point here.
    sep, encoding, sheet, remarks, decimal, other_decimal, dates
        The conventions that have been found so far, as `Reading` describes them.
    decimal_by_custom
        Whether a point was taken as the decimal mark although no cell showed it.
    decimals, units
        The decimal mark and the unit of single columns, by position.
    repeats
        The positions of the columns that share a name.
    model
        When predicting, the model's columns and how its file was read.
    blank, marks
        The cells that mean no value in any column: by the format, and by the user or the model.
    weights
        The weights that the file gives to rows, by line.
    """

    rows: list[list[str]]
    lines: list[int]
    notes: list[str]
    names: list[str] = field(default_factory=list)
    empty_lines: list[int] = field(default_factory=list)
    header_line: int = 0
    has_header: bool = True
    kinds: dict[int, str] = field(default_factory=dict)
    kept_as_numbers: set[int] = field(default_factory=set)
    sep: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    remarks: bool = False
    decimal: str | None = None
    other_decimal: list[str] = field(default_factory=list)
    dates: dict[str, str] = field(default_factory=dict)
    decimal_by_custom: bool = False
    decimals: dict[int, str] = field(default_factory=dict)
    units: dict[int, str] = field(default_factory=dict)
    repeats: list[list[int]] = field(default_factory=list)
    model: Schema | None = None
    blank: frozenset[str] = BLANK
    marks: frozenset[str] = frozenset()
    weights: dict[int, float] = field(default_factory=dict)

    @property
    def trained(self) -> Reading:
        """How the model's file was read; nothing is known of it when training."""
        return reading_of_model(self.model)

    def trained_column(self, j: int) -> Column | None:
        """The model's column of the same name, if there is one."""
        return self._trained_columns.get(self.names[j])

    @cached_property
    def _trained_columns(self) -> dict[str, Column]:
        return {column.name: column for column in self.model.encoding} if self.model else {}

    def reading(self) -> Reading:
        """The conventions that have been found."""
        return Reading(
            sep=self.sep,
            encoding=self.encoding,
            sheet=self.sheet,
            header=self.has_header,
            remarks=self.remarks,
            decimal=self.decimal or ("." if self.decimal_by_custom else None),
            other_decimal=tuple(self.other_decimal),
            dates=self.dates,
            units={self.names[j]: unit for j, unit in self.units.items()},
        )

    def unmarked(self, row: list[str]) -> list[str]:
        """A row with a question mark for each of the user's marks, which are no words."""
        return ["?" if cell in self.marks else cell for cell in row] if self.marks else row

    def line_of(self, j: int, cell: str) -> int:
        """The first line on which a column holds this cell."""
        return self.lines[self.column(j).index(cell)]

    def skip(self, rows: Collection[int], what: str) -> None:
        """Leave out the rows at these positions, and note what they were."""
        if skipped := set(rows):
            lines = some_lines([self.lines[i] for i in sorted(skipped)])
            self.notes.append(f"Skipped {what} on {lines}.")
            self.keep_rows([i for i in range(len(self.rows)) if i not in skipped])

    def column(self, j: int) -> list[str]:
        """The cells of one column."""
        return [row[j] for row in self.rows]

    def keep_rows(self, kept: list[int] | range) -> None:
        """Leave out all other rows."""
        self.rows, self.lines = [self.rows[i] for i in kept], [self.lines[i] for i in kept]

    def keep_columns(self, kept: list[int]) -> None:
        """Leave out all other columns."""
        if len(kept) < len(self.names):
            self.rows = [[row[j] for j in kept] for row in self.rows]
            self.names = [self.names[j] for j in kept]
            self.kept_as_numbers = {k for k, j in enumerate(kept) if j in self.kept_as_numbers}
            self.units = {k: self.units[j] for k, j in enumerate(kept) if j in self.units}


def reading_of_model(model: Schema | None) -> Reading:
    """How a model's file was read. Without a model or a file, this settles nothing."""
    return (model and model.reading) or Reading()


def some_lines(lines: list[int]) -> str:
    """A few line numbers, in words."""
    more = f" and {len(lines) - 5:,} more" if len(lines) > 5 else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:5]))}{more}"
