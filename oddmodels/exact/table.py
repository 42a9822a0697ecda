"""A problem's data as the search wants it: items, ranks and whole costs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from oddmodels.core import Leaf
from oddmodels.core.ranks import Ranks
from oddmodels.native import exact as native
from oddmodels.runtime.effort import Spend

#: The weights of all items add up to at most this.
PARTS = 2**56
#: The values that are ranked between two calls of `spend`, and the effort of each.
_BLOCK, _RANKING = 100_000, 5
#: The effort of a value in a pass of NumPy's.
EFFORT = 20
#: Going through all pairs of splits pays up to this many splits for each feature.
_FEW_SPLITS = 12


@dataclass(frozen=True)
class Table(ABC):
    """
    Identical samples are merged, and then stand for *items*. A subclass says what a set costs.

    A diagram's mismatch cost is ``forced + unit * (its cost here)``, or above that by rounding.

    Attributes
    ----------
    by_pairs
        Whether the last two layers are solved by pairs of splits, or else by sweeps.
    best_leaf
        The mismatch cost of the best diagram without nodes, and the number of its leaf.
    samples, weight
        By item: a sample of the problem, and the most that the item can add to a cost.
    rank
        By feature and item, the dense rank of the value, padded to a multiple of 64 items. A
        split sends the ranks up to a level low.
    columns, descending
        For each feature, its columns in the problem and whether ranks run against the values.
        Columns that are constant, or order the samples like an earlier one, are left out.
    order, starts
        Feature f's sorted list is from ``starts[f]`` on. It leaves out the items of the top rank,
        and an entry has its sign bit set if it is the first of its value.
    numbering
        Level r of feature f is split ``numbering[f] + r``. The first is 1.
    """

    by_pairs: bool
    unit: float
    forced: float
    best_leaf: tuple[float, int]
    samples: np.ndarray
    weight: np.ndarray
    rank: np.ndarray
    columns: list[list[int]]
    descending: list[bool]
    order: np.ndarray
    starts: np.ndarray
    numbering: np.ndarray

    @abstractmethod
    def costs(self, scale: int, price: int, probes: int, spend: Spend) -> native.Costs:
        """The native form. A weight of 1 costs `scale`, and a node costs `price`."""

    @abstractmethod
    def leaf(self, items: np.ndarray, earlier: int) -> Leaf:
        """The best leaf for a mask of items, in a diagram that has `earlier` exits already."""

    def bounds_by_size(self) -> np.ndarray:
        """For the first of 0, 1, 2, ... nodes, a bound on the mismatch cost."""
        return np.empty(0)


def sorted_features(
    X: np.ndarray, samples: np.ndarray, columns: Sequence[int], spend: Spend
) -> dict[str, Any]:
    """The fields of `Table` from `rank` on, for items that are these samples."""
    ranks, size = Ranks(X, spend), len(samples)
    rank = np.zeros((len(columns), size + -size % 64), np.int32)
    order = np.empty(len(columns) * size, np.int32)
    items = native.ItemRanks(
        ranks.order, ranks.first, len(X), samples.astype(np.int64), rank, order
    )
    step = max(1, _BLOCK // len(X))
    for begin in range(0, len(columns), step):
        some = list(columns[begin : begin + step])
        spend(_RANKING * len(some) * (len(X) + size))
        items.add(some)
    return {
        "rank": rank[: len(items.columns)],
        "columns": [[j] for j in items.columns],
        "descending": items.descending,
        "order": order,
        "starts": np.array(items.starts, np.int64),
        "numbering": np.array(items.numbering, np.int64),
    }


def has_few_splits(X: np.ndarray, most: int, spend: Spend) -> bool:
    """Whether there are few splits for each feature, and at most `most` in all."""
    room, ranks = min(_FEW_SPLITS * X.shape[1], most), Ranks(X, spend)
    step = 1 + 100_000 // len(X)
    for begin in range(0, X.shape[1], step):
        first = ranks.first[begin : begin + step]
        spend(first.size)
        room -= np.count_nonzero(first[:, 1:] != first[:, :-1])
        if room < 0:
            return False
    return True
