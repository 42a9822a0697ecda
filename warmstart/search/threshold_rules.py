"""The rules that read thresholds, in the cuts of the native annealer."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddmodels.core import Problem
from oddmodels.core.ranks import Ranks
from oddmodels.core.thresholds import pinned_splits
from warmstart.scoring.monotone import MonotoneTable, monotone_table


@dataclass(frozen=True)
class ThresholdRules:
    """`oddmodels/native/src/annealing/threshold_rules.h` describes the fields."""

    constraint: np.ndarray
    place: np.ndarray
    feature: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    weight: np.ndarray
    pinned_feature: np.ndarray
    pinned_cut: np.ndarray
    monotone: MonotoneTable


def threshold_rules(problem: Problem, ranks: Ranks) -> ThresholdRules:
    """A cut is the number of samples below a threshold."""

    def rising(j: int) -> np.ndarray:
        return problem.X[ranks.order[j], j]

    def cut(j: int, threshold: float) -> int:
        return int(np.count_nonzero(problem.X[:, j] < threshold))

    rules = problem.rule_rows
    entries = [
        (e.row, e.node, e.feature, *(cut(e.feature, end) for end in e.free_range))
        for e in rules.thresholds
    ]
    pins = pinned_splits(problem, rules)
    pinned = np.full((2, len(problem.skeleton.nodes) if pins else 0), -1, np.int64)
    for v, split in pins.items():
        pinned[:, v] = split.features[0], cut(split.features[0], split.threshold)
    constraint, place, feature, lowest, highest = (
        np.array(entries, np.int64).reshape(-1, 5).T.copy()
    )
    return ThresholdRules(
        constraint=constraint,
        place=place,
        feature=feature,
        lowest=lowest,
        highest=highest,
        weight=np.array([entry.weight for entry in rules.thresholds], float),
        pinned_feature=pinned[0],
        pinned_cut=pinned[1],
        monotone=monotone_table(problem, rising),
    )
