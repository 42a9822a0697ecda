"""What every text-like format is reduced to: rows of cells that remember their lines."""

from __future__ import annotations

from dataclasses import dataclass, field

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
    notes
        What has been inferred so far.
    names
        The columns' names, once the header is taken out of `rows`.
    has_header
        Whether the names come from the file.
    kinds
        The kinds of column that the file declares, by position.
    sep, decimal
        The separator, and the decimal mark if it is known.
    blank
        The cells that mean no value in any column.
    weights
        The weights that the file gives to rows, by line.
    """

    rows: list[list[str]]
    lines: list[int]
    notes: list[str]
    names: list[str] = field(default_factory=list)
    has_header: bool = True
    kinds: dict[int, str] = field(default_factory=dict)
    sep: str | None = None
    decimal: str | None = None
    blank: frozenset[str] = BLANK
    weights: dict[int, float] = field(default_factory=dict)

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


def some_lines(lines: list[int]) -> str:
    """A few line numbers, in words."""
    more = f" and {len(lines) - 5:,} more" if len(lines) > 5 else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:5]))}{more}"
