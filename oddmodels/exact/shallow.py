"""The last two layers, solved by the kernels. A set of rows is an int with one bit per row."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from formulations.core import Problem
from oddmodels.exact import kernels
from oddmodels.exact.lanes import LANES, aligned_zeros
from oddmodels.exact.meter import QUANTUM, Meter
from oddmodels.exact.plan import PASS
from oddmodels.exact.table import Table, tabulate
from warmstart.kernels import prepare as load_kernels

#: The work charged for calling a kernel from Python.
_CALL = 4000
#: Intervals shrink by an eighth or more, so 2**32 splits are divided at most this often.
_MAX_DIVISIONS = 180
_MASK_BYTES = 32 << 20


class Splits(NamedTuple):
    """
    Every way to split a set of rows. Feature f has those from ``first[f]`` to ``first[f + 1]``.

    `sums` has the columns LOW, HIGH and WEIGHT of `kernels`; `weight` is the whole set's.
    """

    first: list[int]
    levels: np.ndarray
    sums: np.ndarray
    weight: int


class _Profile:
    """The arrays that `kernels.scan` fills, and the rows that they now describe."""

    def __init__(self, table: Table, splits: int) -> None:
        (size, classes), features = table.cost.shape, len(table.columns)
        inside, rows = np.zeros(size, np.uint8), np.zeros(size + 1, np.uint32)
        entries, ends = np.zeros(len(table.order) + 1, np.uint32), np.zeros(splits + 1, np.uint32)
        self.first, self.levels = np.zeros(features + 1, np.int64), np.zeros(splits, np.int32)
        self.sums, self.totals = np.zeros((splits, 3), np.int64), np.zeros((2, classes), np.int64)
        self.head = np.zeros(6, np.int64)
        first, levels, sums, totals, head = (
            self.first,
            self.levels,
            self.sums,
            self.totals,
            self.head,
        )
        self.arrays = (inside, rows, entries, first, ends, levels, sums, totals, head)
        self.as_roots = (inside, first, levels, sums, head)
        self.as_below = (rows, entries, first, ends, totals, head)
        self.rows = -1


class Shallow:
    """The kernels, with their arrays for one table."""

    def __init__(self, table: Table, meter: Meter) -> None:
        self.table, self.meter = table, meter
        (size, classes), features = table.cost.shape, len(table.columns)
        self.everything = (1 << size) - 1
        self._bytes = size // 8 + 1
        self._arrays = (table.order, table.start, table.rank, table.cost, table.cost.max(axis=1))
        splits = int(table.rank.max(axis=1, initial=0).sum())
        self._roots, self._below = _Profile(table, splits), _Profile(table, splits)
        self._state, self._pinned = np.zeros(7, np.int64), bytearray(self._bytes)
        self._scratch = (
            self._state,
            np.zeros((features + 2 * LANES * _MAX_DIVISIONS, 8), np.int64),
            np.zeros((LANES, 8), np.int64),
            aligned_zeros(2 + 3 * classes),
            np.zeros(size, np.uint16),
            np.frombuffer(self._pinned, np.uint8),
        )
        self._members = bytearray(self._bytes)
        self._member_array = np.frombuffer(self._members, np.uint8)
        # Ranges of features, each about as much work as may pass between two looks at the clock.
        step = max(1, QUANTUM // max(1, size * classes))
        self.chunks = [(f, min(f + step, features)) for f in range(0, max(features, 1), step)]
        self._masks: dict[tuple[int, int], int] = {}

    def low_side(self, feature: int, level: int) -> int:
        """The rows that a split sends low."""
        mask = self._masks.get((feature, level))
        if mask is None:
            if len(self._masks) * (self._bytes + 200) > _MASK_BYTES:
                self._masks.clear()
            mask = self._masks[feature, level] = _as_set(self.table.rank[feature] <= level)
        return mask

    def _scan(self, profile: _Profile, rows: int) -> _Profile:
        if profile.rows != rows:
            profile.rows = -1
            self._members[:] = rows.to_bytes(self._bytes, "little")
            for begin, end in self.chunks:
                work = kernels.scan(self._arrays, profile.arrays, self._member_array, begin, end)
                self.meter.spend(work + _CALL)
            profile.rows = rows
        return profile

    def leaf_and_stump(self, rows: int) -> tuple[int, int]:
        """The least cost with no node and with at most one."""
        head = self._scan(self._roots, rows).head.tolist()
        return head[kernels.LEAF], head[kernels.STUMP]

    def best_stump(self, indices: np.ndarray) -> tuple[int, int]:
        """The feature and level of the best split of some rows, or `PASS` if a leaf is as good."""
        inside = np.zeros(len(self.table.rows), bool)
        inside[indices] = True
        head = self._scan(self._roots, _as_set(inside)).head.tolist()
        return max(head[kernels.FEATURE], PASS), head[kernels.LEVEL]

    def class_bound(self, rows: int, leaves: int) -> int:
        """A lower bound on the cost of predicting at most `leaves` different classes."""
        profile = self._scan(self._roots, rows)
        worst = int(profile.head[kernels.TOTAL])
        return worst - sum(worst - total for total in sorted(profile.totals[0].tolist())[:leaves])

    def splits(self, rows: int) -> Splits:
        """The splits that leave neither side empty, one for each feature and partition."""
        profile = self._scan(self._roots, rows)
        first = profile.first.tolist()
        levels, sums = profile.levels[: first[-1]], profile.sums[: first[-1]]
        copies = np.empty_like(levels), np.empty_like(sums)
        for begin, end in self.chunks:
            part = slice(first[begin], first[end])
            copies[0][part], copies[1][part] = levels[part], sums[part]
            self.meter.spend(4 * (part.stop - part.start))
        return Splits(first, *copies, int(profile.head[kernels.TOTAL]))

    def two_layers(
        self, rows: int, forms: int, cutoff: int, low: int = 0, high: int = 0
    ) -> tuple[int, int, int, int]:
        """
        The cost, feature, level and form of the best split that stumps or leaves complete.

        `low` and `high` are further rows that reach that side's stump from elsewhere. If nothing
        costs less than `cutoff`, the form is 0.
        """
        roots = below = self._scan(self._roots, rows)
        if low or high:
            below = self._scan(self._below, rows | low | high)
            self._pinned[:] = low.to_bytes(self._bytes, "little")
        arrays = (self._arrays[2:4], roots.as_roots, below.as_below, self._scratch)
        work = -1
        while work < 0:
            work = kernels.two_layers(*arrays, forms, cutoff, QUANTUM)
            self.meter.spend(abs(work) + _CALL)
            cutoff = -1
        cost, feature, level, form = self._state[:4].tolist()
        return cost, feature, level, form

    def example_calls(self) -> list[tuple[Any, tuple]]:
        """Each kernel with arguments of the types that it is called with."""
        roots, layers = self._roots, self._arrays[2:4]
        return [
            (kernels.scan, (self._arrays, roots.arrays, self._member_array, 0, 0)),
            (kernels.two_layers, (layers, roots.as_roots, roots.as_below, self._scratch, 0, 0, 0)),
        ]


def prepare(problem: Problem, announce: Callable[[str], None]) -> None:
    """Load the kernels, calling `announce` first if they have to be compiled."""
    problem, meter = Problem(np.eye(2), [0, 1]), Meter(math.inf, None)
    table = tabulate(problem, np.arange(2), problem.cost, meter)
    load_kernels(Shallow(table, meter).example_calls(), announce)


def _as_set(inside: np.ndarray) -> int:
    return int.from_bytes(np.packbits(inside, bitorder="little").tobytes(), "little")
