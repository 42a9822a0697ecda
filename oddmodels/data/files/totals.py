"""Finding the lines that sum up a table, and so are no samples."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from oddmodels.data.files.dates import is_date
from oddmodels.data.files.numbers import is_missing, is_text, number

_SUM = r"(?:grand |sub-?)?total[se]?|sum|summe|gesamt\w*|insgesamt|somme|suma|soma|totaal"
SUM_WORD = re.compile(rf"(?:{_SUM})\b.{{0,30}}|.{{1,40}} (?:{_SUM})", re.IGNORECASE)
_STATISTICS: dict[str, Callable[[Any], Any]] = {
    "mean|average|avg|mittelwert|durchschnitt|moyenne|promedio|media": np.mean,
    "median": np.median,
    "min|minimum": np.min,
    "max|maximum": np.max,
    "count|anzahl": len,
    "sd|std|stdev|std dev|standard deviation": lambda values: np.std(values, ddof=1),
}

Rows = Sequence[list[str]]


def summary_rows(rows: Rows) -> list[int]:
    """The positions of the totals at either end, of means and the like, and of subtotals."""
    end = len(rows)
    for start in range(max(2, end - 8), end):
        # Below the total may come that of the year before, or the budget.
        if _sums_up(rows[start], rows, start) and all(
            _sums_up(row, rows, start) or _dwarfs(row, rows[:start]) for row in rows[start + 1 :]
        ):
            end = start
            break
    if end == len(rows):
        # Subtotals come first, as a grand total does not count them.
        if len(subtotals := _subtotals(rows)) > 0:
            rest = [i for i in range(end) if i not in subtotals]
            return sorted([*subtotals, *(rest[i] for i in summary_rows([rows[i] for i in rest]))])
        if end > 2 and _named_sum(rows[0]) and _sums_up(rows[0], rows[1:], end - 1):
            return [0]
    return sorted([*_subtotals(rows[:end]), *range(end, len(rows))])


def _named_sum(row: list[str]) -> bool:
    return any(cell[-1:] > "9" and SUM_WORD.fullmatch(cell) for cell in row[:3])


def _subtotals(rows: Rows) -> set[int]:
    """The lines named as totals, if there are several and each sums those since the one before."""
    named = [i for i in range(len(rows) - 1) if _named_sum(rows[i])]
    if not named or not (len(named) > 1 or _named_sum(rows[-1])):
        return set()
    if _named_sum(rows[-1]) and named[-1] < len(rows) - 2:
        named.append(len(rows) - 1)
    for start, i in zip([0, *(i + 1 for i in named)], named):
        filled = _numeric(rows[i])
        hits = [j for j in filled if _equals(np.sum, rows[start:i], j, rows[i][j])]
        if 2 * len(hits) < len(filled) or not any(number(rows[i][j]) for j in hits):
            return set(named[:-1]) if i == len(rows) - 1 and len(named) > 2 else set()
    return set(named)


def _numeric(row: list[str]) -> list[int]:
    return [j for j, cell in enumerate(row) if number(cell) is not None]


def _sums_up(row: list[str], rows: Rows, count: int) -> bool:
    """Whether a line is worked out from the first `count` rows."""
    words = {j: cell for j, cell in enumerate(row[:3]) if number(cell) is None and cell}
    for j, word in words.items():
        formulas = (f for k, f in _STATISTICS.items() if re.fullmatch(rf"({k})\W*", word.lower()))
        formula = np.sum if SUM_WORD.fullmatch(word) else next(formulas, None)
        if formula and all(rows[i][j] != word for i in range(count)):
            return _is_named_summary(row, j, formula, rows[:count])
    return _is_bare_total(row, rows, count)


def _is_named_summary(row: list[str], word: int, formula: Any, above: Rows) -> bool:
    """The word alone is not enough, as there is a company called Total."""
    filled = _numeric(row)
    if all(not is_text(other[word]) or is_date(other[word]) for other in above):
        return True
    # Any sample may equal the sum of one value, or the mean of two.
    telling = [j for j in filled if np.count_nonzero(_values(above, j, ".")) > 1]
    hits = sum(_equals(formula, above, j, row[j]) for j in telling)
    if formula is not np.sum:
        return hits > len(filled) / 2 and len(above) > 2
    if hits:  # beside sums, a line of totals gives the mean of a rate or a price
        hits += sum(_equals(np.mean, above, j, row[j]) for j in telling)
    # A total that was typed once, or that counts hidden lines, still dwarfs the samples.
    large = sum(_is_large(row[j], _values(above, j, ".")) for j in filled)
    return 2 * hits >= len(filled) or (large == len(filled) > 1 and len(above) >= 5)


def _is_bare_total(row: list[str], rows: Rows, count: int) -> bool:
    """Without a word that we know, the sums must be too many and too large to be chance."""
    filled, first = _numeric(row), rows[: min(count, 50)]
    large = [j for j in filled if _is_large(row[j], _values(first, j, "."))] if count >= 5 else []
    if not large:
        return False
    above = rows[:count]
    sums = (j for j in large[:3] if _equals(np.sum, above, j, row[j]))
    if not any(_is_large(row[j], _values(above, j, ".")) for j in sums):
        return False
    others = [(j, cell) for j, cell in enumerate(row) if j not in filled]
    if any(not is_missing(cell) and any(r[j] == cell for r in above) for j, cell in others):
        return False
    hits = sum(_equals(np.sum, above, j, row[j]) for j in filled)
    return hits >= (len(filled) / 2 if others else len(filled) - (len(filled) > 2))


def _dwarfs(row: list[str], above: Rows) -> bool:
    filled = _numeric(row)
    return 2 * sum(_is_large(row[j], _values(above, j, ".")) for j in filled) > len(filled)


def _is_large(cell: str, values: np.ndarray) -> bool:
    """Whether a cell is well over twice each value. A series that doubles ends on its own sum."""
    size = max(abs(number(cell, mark) or 0) for mark in ".,")
    return bool(np.count_nonzero(values) > 1 and size > 2.2 * np.abs(values).max())


def _values(rows: Rows, j: int, mark: str) -> np.ndarray:
    cells = [row[j] for row in rows if not is_missing(row[j])]
    with suppress(ValueError):
        if mark == ".":
            return np.array(cells, dtype=np.float64)
    values = {cell: number(cell, mark) for cell in set(cells)}
    return np.array([values[cell] for cell in cells if values[cell] is not None], dtype=np.float64)


def _equals(formula: Any, rows: Rows, j: int, cell: str) -> bool:
    """Whether a cell is the formula's value as it would be shown, under either decimal mark."""
    for mark in ".,":
        values, stated = _values(rows, j, mark), number(cell, mark)
        if stated is None or not len(values) or not np.isfinite(values).all():
            continue
        digits = len(re.findall(r"\d", cell.partition(mark)[2]))
        # Each term of a sum may have been rounded too.
        rounding = 0.5 if formula is not np.sum else (1 + math.sqrt(len(values))) / 2 * bool(digits)
        with np.errstate(all="ignore"):
            if math.isclose(formula(values), stated, abs_tol=rounding * 10.0**-digits):
                return True
    return False
