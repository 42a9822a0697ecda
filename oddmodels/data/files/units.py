"""Numbers that are written with their unit, such as 5 kg or 5%."""

from __future__ import annotations

import re
from collections.abc import Collection

from oddmodels.data.files.grid import CellGrid
from oddmodels.data.files.numbers import is_missing, number

_AMOUNT = r"[+-]?(?!0[0-9])[0-9][0-9.,]*"
#: Only these may come first, since other letters before a number make a code, such as ICD 250.
_CURRENCY = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|BRL|MXN|SEK|NOK|DKK|PLN|CZK|ZAR"
_WITH_UNIT = re.compile(rf"({_AMOUNT})\s?([^-+0-9.,\s][^0-9.,]{{0,7}})|({_CURRENCY})\s({_AMOUNT})")


def amount_and_unit(cell: str) -> tuple[str, str | None]:
    """A cell without its unit, and that unit if it has one."""
    if not (match := _WITH_UNIT.fullmatch(cell)):
        return cell, None
    return match[1] or match[4], match[2] or match[3]


def take_unit(grid: CellGrid, j: int, missing: Collection[str]) -> None:
    """Leave only the numbers in a column that has one unit throughout, or the unit of training."""
    present = (row[j] for row in grid.rows if not is_missing(row[j]) and row[j] not in missing)
    first, trained = next(present, "0"), grid.trained_column(j)
    if trained:
        unit = grid.trained.units.get(trained.name)
    else:
        unit = None if number(first) is not None else amount_and_unit(first)[1]
    if unit in (None, "%", "share"):
        return
    split = {cell: amount_and_unit(cell) for cell in {first, *present}}
    amounts = {
        c: text for c, (text, own) in split.items() if own == unit and number(text) is not None
    }
    # A few values, such as 36 months and 60 months, serve as well as categories.
    if trained or len(amounts) == len(split) > 10:
        for row in grid.rows:
            row[j] = amounts.get(row[j], row[j])
        grid.units[j] = str(unit)
        if not trained:
            grid.notes.append(f"Column {grid.names[j]!r} is read as numbers, in {unit}.")


def scale_of_training(grid: CellGrid, j: int) -> float:
    """What a column is divided by, where training had 0.05 for its 5%, or 5% for its 0.05."""
    column = grid.trained_column(j)
    if column is None or grid.model is None or grid.model.reading is None:
        return 1
    now, then = grid.units.get(j), grid.trained.units.get(column.name)
    shares = then == "share" or (then is None and 0 < max(-column.low, column.high) <= 1)
    if now == "%" and shares:
        return 100
    return 0.01 if (now, then) == ("share", "%") else 1
