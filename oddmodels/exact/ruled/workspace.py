"""
The native enumeration, and the records that it reads.

Each record has a twin of the same name in ``native/src/ruled``, which describes the fields.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from oddmodels.core import Problem
from oddmodels.core.ranks import Ranks
from oddmodels.core.terms import column_sources, term_shapes
from oddmodels.core.thresholds import allowed_ranges
from oddmodels.exact.ruled.activities import Choices
from oddmodels.exact.ruled.shapes import Wiring
from oddmodels.native import ruled as native
from oddmodels.runtime.memory import cache_allowance
from warmstart.scoring.monotone import MonotoneTable, monotone_table

#: The work between two reports.
_INTERVAL = 1_000_001


class Idle(IntEnum):
    """Which splits may send all samples one way. Each value allows what the one before it does."""

    NONE = 0
    PASS_THROUGH = 1
    ANY_CONSTANT = 2
    ANY = 3

    @classmethod
    def of(cls, problem: Problem) -> Idle:
        """Those that the rules and the objective could need."""
        if problem.rule_rows.read_thresholds:
            return cls.ANY
        matrices = list(problem.rule_rows.matrices.items())
        if problem.pieces:
            if problem.pieces.denominators.matrices.keys() - {"predicts"}:
                return cls.ANY
            matrices += problem.pieces.numerators.matrices.items()
        idle = cls.NONE if problem.skeleton.is_tree else cls.PASS_THROUGH
        for term, matrix in matrices:
            if term in ("tests", "uses") and matrix.min() < 0:
                return cls.ANY
            is_cap = (
                term == "used" and matrix.min() >= 0 and not np.ptp(matrix.toarray(), axis=1).any()
            )
            if term not in ("predicts", "uses") and not is_cap:
                idle = cls.ANY_CONSTANT
        return idle


@dataclass(frozen=True)
class _Samples:
    count: int
    features: int
    classes: int
    rank: np.ndarray
    sample_keys: np.ndarray
    feature_keys: np.ndarray
    sources: int
    column_source: np.ndarray


@dataclass(frozen=True)
class _Node:
    low: int
    high: int
    layer_end: int
    kind: int
    is_merged: bool
    precedes_merge: bool


@dataclass(frozen=True)
class Shape:
    """A wiring, with the random words by which the caches know it and its nodes."""

    nodes: list[_Node]
    key: int
    idle: int


@dataclass(frozen=True)
class Table:
    """Some choices, as the native `Predictions`, `Structure` and `Visits` hold them."""

    constraints: np.ndarray
    activities: np.ndarray
    costs: np.ndarray | None
    is_read: np.ndarray | None = None

    @classmethod
    def of(cls, choices: Choices, surrogates: np.ndarray) -> Table:
        """The table of predictions or of structure."""
        activities = np.ascontiguousarray(choices.activities)
        return cls(choices.constraints.astype(np.int64), activities, choices.costs(surrogates))

    @classmethod
    def of_visits(cls, visits: Choices, surrogates: np.ndarray, nodes: int) -> Table:
        """The table of the visits to so many nodes."""
        activities = visits.activities
        by_node = activities.reshape(nodes, len(activities) // nodes, len(visits.constraints))
        return cls(
            visits.constraints.astype(np.int64),
            np.ascontiguousarray(activities.T),
            visits.costs(surrogates) if surrogates[visits.constraints].any() else None,
            np.ascontiguousarray(by_node.any(axis=1)),
        )


@dataclass(frozen=True)
class ThresholdRules:
    """The ranks at which each node may test each feature, and the monotone rules."""

    least: np.ndarray
    greatest: np.ndarray
    monotone: MonotoneTable


@dataclass(frozen=True)
class Tables:
    """The native `Constraints`. The two slacks may be lowered in place during a report."""

    predictions: Table
    visits: Table
    structure: Table
    thresholds: ThresholdRules
    slack: np.ndarray
    surrogate_slack: np.ndarray
    usable: np.ndarray
    limits_features: bool
    reads_uses: bool


class Solution:
    """The arrays to which the native code writes each diagram that it finds."""

    def __init__(self, nodes: int, samples: int, constraints: int) -> None:
        self.features, self.thresholds = np.zeros((2, nodes), np.int32)
        self.labels = np.zeros((nodes, 2), np.int32)
        self.predicted = np.zeros(samples, np.int32)
        self.activities = np.zeros(constraints)


class _Over(Exception):
    """Unwinds the native enumeration. What the caches hold stays valid."""


class Workspace:
    """The samples numbered in `distinct`, and the caches that all shapes share."""

    def __init__(self, problem: Problem, ranks: Ranks, distinct: np.ndarray) -> None:
        self._idle, self._random = Idle.of(problem), np.random.default_rng(0)
        self._kinds: dict[object, int] = {}
        self._problem, self._ranks = problem, ranks
        self._ranges = allowed_ranges(problem, problem.rule_rows)
        self._monotone = monotone_table(problem, ranks.values)
        count, features = len(distinct), len(problem.features)
        rank = np.zeros((features + 1, count), np.int32)
        rank[:features] = ranks.rank[distinct].T
        keys = self._words(count, 2), self._words(features + 1)
        sources = term_shapes(problem)["uses"][0], column_sources(problem)
        samples = _Samples(count, features, len(problem.classes), rank, *keys, *sources)
        slots = _cache_slots(ranks)
        self._native = native.Workspace(samples, slots, min(16 * slots, 2**18), _INTERVAL)

    def threshold_rules(self, places: tuple[int, ...]) -> ThresholdRules:
        """The rules on thresholds, for nodes at these places."""
        problem, extremes = self._problem, np.iinfo(np.int32)
        shape = len(places) * problem.rule_rows.read_thresholds, len(problem.features) + 1
        least, greatest = (np.full(shape, end, np.int32) for end in (extremes.min, extremes.max))
        for (u, j), ends in self._ranges.items():
            if u in places:
                at = places.index(u), j
                least[at], greatest[at] = self._ranks.values(j).searchsorted(ends)
        return ThresholdRules(least, greatest, self._monotone)

    def _words(self, *shape: int) -> np.ndarray:
        return self._random.integers(-(2**63), 2**63 - 1, shape).view(np.uint64)

    def forget_bounds(self) -> None:
        """Call when the surrogates have changed. New kinds of nodes match nothing in the cache."""
        self._kinds.clear()

    def shape(self, wiring: Wiring, places: tuple[int, ...], has_visit_costs: bool) -> Shape:
        """The shape of a placed wiring. Its nodes' bounds depend on places only through visits."""
        children, size = np.reshape(wiring.children, (-1, 2)), len(places)
        ends = np.repeat(np.cumsum(wiring.widths), wiring.widths).tolist()
        is_merged = (np.bincount(children[children >= 0], minlength=size) > 1).tolist()
        kinds = [0] * (size + 1)  # the last is that of a leaf
        for v in reversed(range(size)):
            below = tuple(
                (kinds[u], has_visit_costs and u >= 0 and places[u]) for u in children[v].tolist()
            )
            kinds[v] = self._kinds.setdefault(below, int(self._words(1)[0]))
        nodes = []
        for v, ((low, high), end) in enumerate(zip(children.tolist(), ends)):
            precedes_merge = end < size and any(is_merged[end : ends[end]])
            nodes.append(_Node(low, high, end, kinds[v], is_merged[v], precedes_merge))
        return Shape(nodes, int(self._random.integers(2**63)), int(self._idle))

    def descend(
        self,
        shape: Shape,
        tables: Tables,
        solution: Solution,
        announce: Callable[[], None],
        goes_on: Callable[[int], bool],
    ) -> bool:
        """
        Write each diagram of the shape that meets the constraints to `solution`, and announce it.

        `goes_on` is told the work, after each diagram and about every millisecond. Gives False if
        that has ended the enumeration early.
        """

        def report(work: int) -> None:
            if not goes_on(work):
                raise _Over

        with suppress(_Over):
            self._native.descend(shape, tables, solution, announce, report)
            return True
        return False


def _cache_slots(ranks: Ranks) -> int:
    """The size of the cache of bounds: a power of two that grows with the pairs of splits."""
    slots = 2 ** int(np.clip(2 * np.log2(sum(ranks.top) + 1) + 4, 10, 20))
    while slots > 2**14 and 128 * slots > cache_allowance():  # a slot takes 128 bytes at most
        slots //= 2
    return slots
