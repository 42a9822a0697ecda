"""What a problem's rules say about thresholds, in the forms that the engines and models need."""

from __future__ import annotations

import math
from collections import defaultdict
from functools import cached_property

import numpy as np

from oddmodels.core.instance import Instance
from oddmodels.core.node import Split
from oddmodels.core.ranks import Ranks
from oddmodels.core.rule_rows import TOLERANCE, RuleRows


def breakpoints(problem: Instance, rules: RuleRows, j: int) -> set[float]:
    """
    The values of a feature, besides those of the samples, that tell its thresholds apart.

    Thresholds with no sample and no breakpoint between them are alike to every rule. They can
    also be moved to one place without breaking a monotone rule: that only closes a gap.
    """
    column, part = problem.schema.parts[j]
    named = {entry.threshold for entry in rules.thresholds if entry.feature == j}
    if part > 0 or column.kind == "category":
        return named | {0.0, 1.0}
    fill = [column.fill or 0.0] * column.marks_missing
    return named | {*map(float, range(column.levels)), *fill}


class RanksWithBreakpoints(Ranks):
    """Ranks among the samples' values and the breakpoints. A rank may then have no sample."""

    def __init__(self, problem: Instance, rules: RuleRows) -> None:
        super().__init__(problem.X)
        self._values = [
            np.union1d(Ranks.values(self, j), list(breakpoints(problem, rules, j)))
            for j in problem.features
        ]
        self.top = [len(values) - 1 for values in self._values]

    @cached_property
    def rank(self) -> np.ndarray:
        return np.array([v.searchsorted(x) for v, x in zip(self._values, self._X.T)], np.int32).T

    def values(self, j: int) -> np.ndarray:
        return self._values[j]


def allowed_ranges(problem: Instance, rules: RuleRows) -> dict[tuple[int, int], list[float]]:
    """For a node and a feature: the least and the greatest threshold that the rules leave it."""
    ranges: dict[tuple[int, int], list[float]] = defaultdict(lambda: [-math.inf, math.inf])
    room = _room(problem, rules) if rules.thresholds else np.empty(0)
    for entry in rules.thresholds:
        if entry.weight > room[entry.row]:
            own, (low, high) = ranges[entry.node, entry.feature], entry.free_range
            own[:] = max(own[0], low), min(own[1], high)
    return dict(ranges)


def pinned_splits(problem: Instance, rules: RuleRows) -> dict[int, Split]:
    """The nodes that must test one feature, at thresholds that all divide the samples alike."""
    if not rules.thresholds or "tests" not in rules.matrices:
        return {}
    tests, features = rules.matrices["tests"].tocoo(), len(problem.features)
    forced = set(tests.col[-tests.data > _room(problem, rules)[tests.row]].tolist())
    pins = {}
    for (v, j), (low, high) in allowed_ranges(problem, rules).items():
        x = problem.X[:, j]
        if v * features + j in forced and low <= high and not ((low <= x) & (x < high)).any():
            pins[v] = Split.axis(j, high if high < math.inf else low)
    return pins


def _room(problem: Instance, rules: RuleRows) -> np.ndarray:
    """The most slack that each constraint can have."""
    return TOLERANCE - rules.forms.least(problem)
