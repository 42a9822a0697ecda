"""
Deciding whether 85.000 is 85 or 85,000.

The column's other cells decide, or else the rest of the file, or else the model's training file.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice

from oddmodels.core.tables.column import Column
from oddmodels.data.files.grid import CellGrid
from oddmodels.data.files.numbers import is_missing, number, read_number
from oddmodels.errors import InputError

_NAMES = {".": "a point", ",": "a comma"}


@dataclass(frozen=True)
class _Evidence:
    """The marks that a column's cells show, and some cells that read both ways."""

    shown: frozenset[str] = frozenset()
    doubtful: tuple[str, ...] = ()
    beside_whole_numbers: bool = False


def settle_decimals(
    grid: CellGrid, numeric: Collection[int], given: str | None, missing: Collection[str]
) -> None:
    """Find the file's mark, and that of each of the `numeric` columns, which are to be used."""
    grid.decimals = dict.fromkeys(grid.kept_as_numbers, ".")
    found = {
        j: _evidence(grid.column(j), missing, 0.5 if j in numeric else 0.9)
        for j in range(len(grid.names))
        if j not in grid.kept_as_numbers
    }
    # A column that is not used may hold codes such as 1.2, so it speaks only if no other does.
    others = [j for j in found if grid.names[j] not in grid.trained.other_decimal]
    shown = _shown(found[j] for j in numeric if j in found) or _shown(found[j] for j in others)
    grid.decimal = given or (min(shown) if len(shown) == 1 else None)
    if grid.decimal == "," and not given:
        grid.notes.append("The decimal mark is a comma; --decimal overrides that.")
    for j, evidence in found.items():
        own = min(evidence.shown) if len(evidence.shown) == 1 else None
        if grid.decimal and evidence.shown - {grid.decimal}:
            grid.other_decimal.append(grid.names[j])
        if mark := given or (own if j in numeric else None) or grid.decimal:
            grid.decimals[j] = mark
        elif j in numeric and evidence.doubtful:
            grid.decimals[j] = _as_in_training(grid, j, evidence) or _by_custom(grid, j, evidence)


def _shown(columns: Iterable[_Evidence]) -> set[str]:
    return {mark for evidence in columns for mark in evidence.shown}


def _evidence(cells: list[str], missing: Collection[str], least_share: float) -> _Evidence:
    joined = "".join(cells)
    signs = {sign for sign in ".," if sign in joined}
    if not signs:
        return _Evidence()
    distinct = dict.fromkeys(cells)
    present = (cell for cell in distinct if not is_missing(cell) and cell not in missing)
    first = list(islice(present, 20))
    if sum(number(cell) is not None for cell in first) < least_share * len(first):
        return _Evidence()

    shown, doubtful, whole = set(), [], False
    for cell in distinct:
        if "." not in cell and "," not in cell:
            whole = whole or cell.isdecimal()
        elif cell not in missing:
            point, comma = read_number(cell, "."), read_number(cell, ",")
            if (point is None) != (comma is None):
                shown.add("." if comma is None else ",")
                if len(signs) == 1 or point is None or "," in cell:
                    break  # the usual column is settled by its first cell
            elif point != comma:
                doubtful.append(cell)
    return _Evidence(frozenset(shown), tuple(doubtful[:100]), whole)


def _as_in_training(grid: CellGrid, j: int, evidence: _Evidence) -> str | None:
    """The model's mark, or the one that gives values like those of training."""
    if (column := grid.trained_column(j)) is None:
        return None
    mark: str | None = grid.trained.decimal
    # Commas and semicolons go with different marks, so a change from one to the other is a hint.
    changed = {grid.sep, grid.trained.sep} == {",", ";"}
    if mark is None or changed:
        point, comma = (_distance(evidence.doubtful, sign, column) for sign in ".,")
        if point != comma:
            mark = "." if point < comma else ","
        elif mark == grid.sep:
            raise _ambiguous(grid, j, evidence.doubtful[0])
    if mark:
        grid.notes.append(
            f"Took {_NAMES[mark]} as the decimal mark in {evidence.doubtful[0]!r}, which fits the "
            "training file; --decimal overrides that."
        )
    return mark


def _distance(cells: Iterable[str], mark: str, column: Column) -> float:
    """By what factors the cells' sizes lie outside those of training."""
    largest, least = max(-column.low, column.high), max(column.low, -column.high, 0)
    sizes = [abs(number(cell, mark) or 1) for cell in cells]
    return sum(max(least / size, size / largest, 1) for size in sizes) if largest else 0


def _by_custom(grid: CellGrid, j: int, evidence: _Evidence) -> str:
    """A point, where nothing suggests a file that groups thousands by points."""
    cell = next((cell for cell in evidence.doubtful if "," in cell), evidence.doubtful[0])
    hinted = evidence.beside_whole_numbers or "d.m.y" in grid.dates.values()
    if "," in cell or grid.sep == ";" or (grid.sep != "," and hinted):
        raise _ambiguous(grid, j, cell)
    if grid.sep != "," and not grid.decimal_by_custom:
        grid.notes.append(
            f"Took a point as the decimal mark in {cell!r}; --decimal overrides that."
        )
    grid.decimal_by_custom = True
    return "."


def _ambiguous(grid: CellGrid, j: int, cell: str) -> InputError:
    return InputError(
        f"Line {grid.line_of(j, cell)}: {cell!r} in column {grid.names[j]!r} could be "
        f"{number(cell, '.'):.15g} or {number(cell, ','):.15g}. Give the decimal mark with "
        "--decimal . or --decimal ,"
    )
