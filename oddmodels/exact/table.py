"""A problem's data as the search wants it: items, ranks and whole costs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from formulations.core.ranks import Ranks, identical_rows, summed
from formulations.runtime.effort import Spend
from oddmodels.exact.method import Method, excess_of, has_few_splits, whole_units

#: Costs with no common unit are rounded down to this many parts of their sum.
PARTS = 2**56
#: The values that are handled between two calls of `spend`, and the effort of each.
_BLOCK, _EFFORT = 50_000, 20


@dataclass(frozen=True)
class Table:
    """
    Identical rows are merged. Each row then has an *item* for each class that saves it something
    against its dearest. A set of rows costs its weight less what its leaf's class gains.

    A diagram's mismatch cost is ``forced + unit * (its cost here)``, or above that by rounding.

    Attributes
    ----------
    rows, label, gain, weight
        By item: a row of the problem, a class, what that saves, and the item's part of the most
        that its row can cost. The items are sorted by class.
    rank
        By feature and item, the dense rank of the value, padded to a multiple of 64 items. A
        split sends the ranks up to a level low.
    columns, descending
        For each feature, its column in the problem and whether ranks run against the values.
        Columns that are constant, or order the rows like an earlier one, are left out.
    order, starts
        Feature f's sorted list is from ``starts[f]`` on. It leaves out the items of the top rank,
        and an entry has its sign bit set if it is the first of its value.
    numbering
        Level r of feature f is split ``numbering[f] + r``. The first is 1.
    """

    method: Method
    classes: int
    unit: float
    forced: float
    rows: np.ndarray
    label: np.ndarray
    gain: np.ndarray
    weight: np.ndarray
    rank: np.ndarray
    columns: list[int]
    descending: list[bool]
    order: np.ndarray
    starts: np.ndarray
    numbering: np.ndarray


def tabulate(X: np.ndarray, cost: np.ndarray, usable: np.ndarray | None, spend: Spend) -> Table:
    """The table of these rows and costs, for the features in the mask `usable`."""
    spend(_EFFORT * cost.size)
    unit, units = whole_units(cost)
    method = Method.of(has_few_splits(X, spend), len(X), units)
    columns = np.arange(X.shape[1]) if usable is None else np.flatnonzero(usable)
    if len(columns):
        rows, group = identical_rows(X if usable is None else X[:, columns], spend)
    else:
        rows, group = np.zeros(1, np.int64), np.zeros(len(X), np.int64)
    spend(_EFFORT * cost.size)
    excess, forced, total = excess_of(cost if len(rows) == len(X) else summed(cost, group))
    if unit:
        # A coarse unit lets every cutoff round to a whole error.
        whole = np.rint(excess / unit).astype(np.int64)
    else:
        unit = (total or 1.0) / PARTS
        whole = np.floor(excess / (total or 1.0) * PARTS).astype(np.int64)

    spend(_EFFORT * cost.size)
    worst = np.maximum.reduce(list(whole.T))
    label, merged = np.nonzero(worst > whole.T)
    gain = worst[merged] - whole[merged, label]
    weight = np.where(whole.argmin(axis=1)[merged] == label, gain, 0)
    items = [rows[merged], label.astype(np.int32), gain, weight]
    if method.by_pairs and method.is_narrow:
        items[2:] = np.ones_like(gain), np.sign(weight)
        items = [np.repeat(each, gain) for each in items]
    ranked = _ranked(X, items[0], columns if len(gain) else [], spend)
    return Table(
        method, cost.shape[1], unit, forced, items[0], items[1], items[2], items[3], *ranked
    )


def _ranked(
    X: np.ndarray, rows: np.ndarray, columns: np.ndarray | list[int], spend: Spend
) -> tuple[np.ndarray, list[int], list[bool], np.ndarray, np.ndarray, np.ndarray]:
    """The fields of `Table` from `rank` on."""
    ranks, size = Ranks(X, spend), len(rows)
    # Filled in place: joining the pieces at the end would be one long step.
    rank = np.zeros((len(columns), size + -size % 64), np.int32)
    order = np.empty(len(columns) * size, np.int32)
    kept: list[int] = []
    descending, starts, numbering = [], [0], [1]
    seen: dict[int, int] = {}
    step = max(1, _BLOCK // len(X))
    for begin in range(0, len(columns), step):
        some = columns[begin : begin + step]
        spend(_EFFORT * len(some) * (len(X) + size))
        lines = np.arange(len(some))[:, None]
        places = np.empty((len(some), len(X)), np.int32)
        places.ravel()[ranks.order[some] + lines * len(X)] = ranks.first[some]
        keys = places.take(rows, axis=1).astype(np.int64)
        # The larger of the two end groups goes on top, where it needs no entries.
        is_least, is_most = (keys == end(keys, axis=1)[:, None] for end in (np.min, np.max))
        surplus = np.count_nonzero(is_least, axis=1) - np.count_nonzero(is_most, axis=1)
        flips = (surplus > 0) | ((surplus == 0) & is_most[:, 0])
        keys *= np.where(flips, -(2**32), 2**32)[:, None]
        keys += np.arange(size)
        keys.sort(axis=1)
        items, rises = keys.astype(np.int32), np.ones(keys.shape, bool)
        keys >>= 32
        rises[:, 1:] = keys[:, 1:] != keys[:, :-1]
        by_value = np.cumsum(rises, axis=1, dtype=np.int32) - 1
        by_item = np.empty_like(by_value)
        by_item.ravel()[items + lines * size] = by_value
        items |= rises * np.int32(-(2**31))
        lengths = np.count_nonzero(by_value < by_value[:, -1:], axis=1).tolist()
        for line, length in enumerate(lengths):
            twin = seen.setdefault(hash(by_item[line].tobytes()), len(kept))
            if not length or (twin < len(kept) and (rank[twin, :size] == by_item[line]).all()):
                continue
            rank[len(kept), :size] = by_item[line]
            order[starts[-1] : starts[-1] + length] = items[line, :length]
            starts.append(starts[-1] + length)
            numbering.append(numbering[-1] + int(by_value[line, -1]))
            kept.append(int(some[line]))
            descending.append(bool(flips[line]))
    return (
        rank[: len(kept)],
        kept,
        descending,
        order,
        np.array(starts, np.int64),
        np.array(numbering, np.int64),
    )
