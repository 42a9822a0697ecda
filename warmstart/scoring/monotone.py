"""A problem's monotone rules, as the native check reads them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from oddmodels.core import Problem
from oddmodels.core.regions import ones_of, whole

#: A word has so many bits for a column's values that are no numbers, and one more for the last.
#: Leaving further categories out can only hide a broken rule, which the ledger then sees.
_BITS = 63


@dataclass(frozen=True)
class MonotoneTable:
    """`oddmodels/native/src/scoring/monotone.h` describes the fields."""

    constraint: np.ndarray
    raised: np.ndarray
    rank: np.ndarray
    has_numbers: np.ndarray
    others: np.ndarray
    column: np.ndarray
    is_indicator: np.ndarray
    ones: np.ndarray
    zero_at: np.ndarray
    one_at: np.ndarray


def monotone_table(problem: Problem, values: Callable[[int], np.ndarray]) -> MonotoneTable:
    """The table for a search that numbers the rising `values` of each feature from 0."""
    demands, schema = problem.rule_rows.monotone, problem.schema
    columns, parts = (schema.encoding, schema.parts) if demands else ((), ())
    number = {column.name: at for at, column in enumerate(columns)}
    regions = list(map(whole, columns))
    ones = [ones_of(column, part) for column, part in parts]

    def at(j: int, value: float) -> int:
        rising = values(j)
        return -1 if value < rising[0] else int(rising.searchsorted(value))

    def word(bits: int) -> int:
        return bits % 2**_BITS

    def with_last(bits: int) -> int:
        return word(bits) | (bits >= 2**_BITS) << _BITS

    marks = [1.0 if own is not None else c.fill or 0.0 for own, (c, _) in zip(ones, parts)]
    return MonotoneTable(
        constraint=np.array([row for row, _ in demands], np.int64),
        raised=np.array([number[parts[d.feature][0].name] for _, d in demands], np.int64),
        rank=np.array([d.ranks(problem.classes, problem.task) for _, d in demands], np.int64),
        has_numbers=np.array([region.low < region.high for region in regions], bool),
        others=np.array([with_last(region.others) for region in regions], np.uint64),
        column=np.array([number[column.name] for column, _ in parts], np.int64),
        is_indicator=np.array([own is not None for own in ones], bool),
        ones=np.array([word(own or 0) for own in ones], np.uint64),
        zero_at=np.array([at(j, 0.0) for j in range(len(parts))], np.int64),
        one_at=np.array([at(j, mark) for j, mark in enumerate(marks)], np.int64),
    )
