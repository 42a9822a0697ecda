"""A problem's data as the search wants it: distinct rows, ranks and whole costs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from formulations.core import Problem
from oddmodels.exact.meter import Meter

#: Costs with no common unit are rounded down to this many parts of their sum.
_PARTS = 2**52
#: The work of sorting, per value.
_SORT = 40


@dataclass(frozen=True)
class Table:
    """
    A diagram's mismatch cost is at least ``forced + unit * (its cost here)``, and equal to it but
    for rounding. Identical rows are merged, and rows that cost the same in every class are gone.

    Attributes
    ----------
    rank
        By feature and row, the dense rank of the value. A split sends ranks up to a level low.
    columns, descending
        For each feature, its column in the problem and whether ranks run against the values.
        Columns that are constant, or order the rows like an earlier one, are left out.
    rows
        For each row, one of the problem's rows that it stands for.
    cost
        By row and class, in whole units; each row's least is 0.
    order, start
        ``order[start[f]:start[f + 1]]`` are the rows by rising rank of feature f, without those
        of the top rank. They are never on a low side, and in sparse data they are most rows.
    """

    rank: np.ndarray
    columns: list[int]
    descending: list[bool]
    rows: np.ndarray
    cost: np.ndarray
    unit: float
    forced: float
    order: np.ndarray
    start: np.ndarray


def merge_rows(problem: Problem, meter: Meter) -> tuple[np.ndarray, np.ndarray]:
    """One row from each group of identical rows, and the groups' summed costs."""
    size = len(problem.X)
    rows, group = np.zeros(1, np.int64), np.zeros(size, np.int64)
    for column in problem.X.T:
        if len(rows) == size:
            break
        codes = np.unique(column, return_inverse=True)[1]
        meter.spend(_SORT * size)
        _, rows, group = np.unique(group * size + codes, return_index=True, return_inverse=True)
        meter.spend(_SORT * size)
    return rows, np.column_stack([np.bincount(group, costs) for costs in problem.cost.T])


def tabulate(problem: Problem, rows: np.ndarray, cost: np.ndarray, meter: Meter) -> Table:
    """The table of the rows and costs that `merge_rows` gave."""
    least = cost.min(axis=1)
    whole, unit = _in_units(cost - least[:, None], problem.cost)
    matters = whole.any(axis=1)
    rows, whole = rows[matters], np.ascontiguousarray(whole[matters])

    # Filled in place: joining the columns at the end would be one long step with no check.
    rank = np.empty((len(problem.features), len(rows)), np.int32)
    order = np.empty(rank.size, np.uint32)
    start, descending = [0], []
    columns: list[int] = []
    seen: dict[int, int] = {}
    for j in problem.features:
        meter.spend(_SORT * len(rows))
        values = problem.X[rows, j]
        by_value = np.argsort(values)
        ranks = np.zeros(len(rows), np.int32)
        ranks[by_value[1:]] = np.cumsum(values[by_value[1:]] != values[by_value[:-1]])
        counts = np.bincount(ranks)
        if len(counts) < 2:
            continue
        top = len(counts) - 1
        flip = bool((counts[0], top - ranks[0]) > (counts[-1], ranks[0]))
        if flip:
            ranks, by_value, counts = top - ranks, by_value[::-1], counts[::-1]
        f = len(columns)
        rank[f] = ranks
        twin = seen.setdefault(hash(ranks.tobytes()), f)
        if twin != f and np.array_equal(rank[twin], ranks):
            continue
        start.append(start[-1] + len(rows) - int(counts[-1]))
        order[start[-2] : start[-1]] = by_value[: -counts[-1]]
        columns.append(j)
        descending.append(flip)
    return Table(
        rank=rank[: len(columns)],
        columns=columns,
        descending=descending,
        rows=rows,
        cost=whole,
        unit=unit,
        forced=float(least.sum()),
        order=order[: start[-1]],
        start=np.array(start, np.uint64),
    )


def _in_units(cost: np.ndarray, original: np.ndarray) -> tuple[np.ndarray, float]:
    """Whole costs and their unit. A coarse unit lets every cutoff round to a whole error."""
    total = float(cost.max(axis=1).sum())
    if total == 0:
        return np.zeros(cost.shape, np.int64), 1.0
    unit = float(np.abs(original[original != 0]).min())
    if total < unit * _PARTS:
        whole = np.rint(cost / unit)
        if np.abs(whole * unit - cost).sum() <= 1e-12 * total:
            return whole.astype(np.int64), unit
    return np.floor(cost / total * _PARTS).astype(np.int64), total / _PARTS
