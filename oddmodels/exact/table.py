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
#: The values that are handled between two calls of `spend`, and the effort of each.
_BLOCK, EFFORT = 50_000, 20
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
    # Filled in place: joining the pieces at the end would be one long step.
    rank = np.zeros((len(columns), size + -size % 64), np.int32)
    order = np.empty(len(columns) * size, np.int32)
    kept: list[list[int]] = []
    descending, starts, numbering = [], [0], [1]
    seen: dict[int, int] = {}
    step = max(1, _BLOCK // len(X))
    for begin in range(0, len(columns), step):
        some = np.array(columns[begin : begin + step])
        spend(EFFORT * len(some) * (len(X) + size))
        lines = np.arange(len(some))[:, None]
        places = np.empty((len(some), len(X)), np.int32)
        places.ravel()[ranks.order[some] + lines * len(X)] = ranks.first[some]
        keys = places.take(samples, axis=1).astype(np.int64)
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
            kept.append([int(some[line])])
            descending.append(bool(flips[line]))
    return {
        "rank": rank[: len(kept)],
        "columns": kept,
        "descending": descending,
        "order": order,
        "starts": np.array(starts, np.int64),
        "numbering": np.array(numbering, np.int64),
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
