"""The table for classes and decisions, where each sample has a cost for each leaf."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddmodels.core import Leaf
from oddmodels.core.ranks import identical_rows, summed
from oddmodels.exact.table import EFFORT, PARTS, Table, has_few_splits, sorted_features
from oddmodels.ledger.granularity import common_unit
from oddmodels.native import exact as native
from oddmodels.runtime.effort import Spend

#: The most that lanes of 16 bits hold, and the most splits for which pairs pay.
_NARROW, _MOST_SPLITS = 2**15 - 1, 16384


@dataclass(frozen=True)
class ClassTable(Table):
    """
    A merged sample has an item for each class that saves it something against its dearest.

    A set of items costs its weight less what its leaf's class gains.

    Attributes
    ----------
    is_narrow
        Whether sums fit in 16 bits. By pairs, every item then gains 1, so that bits can be counted.
    label, gain
        By item, its class and what that saves. The items are sorted by class.
    """

    classes: int
    is_narrow: bool
    label: np.ndarray
    gain: np.ndarray

    def costs(self, scale: int, price: int, probes: int, spend: Spend) -> native.Costs:
        if self.by_pairs:
            return native.class_pairs(self, scale, price, self.is_narrow, spend)
        return native.class_sweep(self, scale, price, self.is_narrow, probes)

    def leaf(self, items: np.ndarray, earlier: int) -> Leaf:
        return Leaf(int(np.bincount(self.label, self.gain * items, self.classes).argmax()))

    def bounds_by_size(self) -> np.ndarray:
        """A diagram of k nodes has at most k + 1 leaves, and so predicts as many classes."""
        saved = np.cumsum(np.sort(np.bincount(self.label, self.gain))[::-1])
        return self.forced + self.unit * np.maximum(self.weight.sum() - saved, 0)

    def cost_of(self, predicted: np.ndarray, samples: np.ndarray) -> float:
        """The mismatch cost of a class for each sample, where only a mask of them can do badly."""
        gain = self.gain * (self.label == predicted[self.samples])
        return self.forced + self.unit * float((self.weight - gain)[samples[self.samples]].sum())


def class_table(
    X: np.ndarray, cost: np.ndarray, usable: np.ndarray | None, spend: Spend
) -> ClassTable:
    """The table of these samples and costs, for the features in the mask `usable`."""
    spend(EFFORT * cost.size)
    excess, forced, total = _excess(cost)
    unit, units = _whole_units(excess, total)
    by_pairs = has_few_splits(X, _MOST_SPLITS, spend)
    # Counting bits takes an item for each unit.
    is_narrow = bool(units <= (min(_NARROW, 4 * len(X)) if by_pairs else _NARROW))
    columns = np.arange(X.shape[1]) if usable is None else np.flatnonzero(usable)
    if len(columns):
        first, group = identical_rows(X if usable is None else X[:, columns], spend)
    else:
        first, group = np.zeros(1, np.int64), np.zeros(len(X), np.int64)
    spend(EFFORT * cost.size)
    if len(first) < len(X):
        excess, forced, total = _excess(summed(cost, group))
    if unit:
        # A coarse unit lets every cutoff round to a whole error.
        whole = np.rint(excess / unit).astype(np.int64)
    else:
        unit = (total or 1.0) / PARTS
        whole = np.floor(excess / (total or 1.0) * PARTS).astype(np.int64)

    spend(EFFORT * cost.size)
    worst = np.maximum.reduce(list(whole.T))
    label, merged = np.nonzero(worst > whole.T)
    gain = worst[merged] - whole[merged, label]
    weight = np.where(whole.argmin(axis=1)[merged] == label, gain, 0)
    if by_pairs and is_narrow:
        label, merged, weight = (np.repeat(each, gain) for each in (label, merged, np.sign(weight)))
        gain = np.ones_like(weight)
    leaves = np.array([column.sum() for column in cost.T])
    return ClassTable(
        by_pairs=by_pairs,
        unit=unit,
        forced=forced,
        best_leaf=(float(leaves.min()), int(leaves.argmin())),
        samples=first[merged],
        weight=weight,
        classes=cost.shape[1],
        is_narrow=is_narrow,
        label=label.astype(np.int32),
        gain=gain,
        **sorted_features(X, first[merged], columns.tolist() if len(gain) else [], spend),
    )


def _excess(cost: np.ndarray) -> tuple[np.ndarray, float, float]:
    """Each cost less its sample's least, the sum of those least, and that of the most excess."""
    least = np.minimum.reduce(list(cost.T))  # NumPy reduces a short last axis slowly
    excess = cost - least[:, None]
    return excess, float(least.sum()), float(np.maximum.reduce(list(excess.T)).sum())


def _whole_units(excess: np.ndarray, total: float) -> tuple[float | None, float]:
    """A unit of all differences of cost, if any, and the most that all samples cost in it."""
    unit = common_unit(excess) if total else 1.0
    return (unit, total / unit) if unit and total < unit * 2**40 else (None, np.inf)
