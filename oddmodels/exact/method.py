"""Choosing how the last two layers are solved, and the unit in which costs are counted."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from formulations.core.ranks import Ranks
from formulations.runtime.effort import Spend
from oddmodels.ledger.lattice import common_unit

_NARROW = 2**15 - 1
#: Going through all pairs pays up to this many splits for each feature, and in all.
_FEW_SPLITS, _MOST_SPLITS = 12, 4096


class Method(NamedTuple):
    """By pairs of splits or else by sweeps, in lanes of 16 bits if narrow and else of 64."""

    by_pairs: bool
    is_narrow: bool

    @classmethod
    def of(cls, by_pairs: bool, rows: int, units: float) -> Method:
        """For so many rows, which cost at most so many whole `units` together."""
        # Counting bits takes an item for each unit.
        return cls(by_pairs, units <= (min(_NARROW, 4 * rows) if by_pairs else _NARROW))


def has_few_splits(X: np.ndarray, spend: Spend) -> bool:
    """Whether going through all pairs of splits suits these rows."""
    room, ranks = min(_FEW_SPLITS * X.shape[1], _MOST_SPLITS), Ranks(X, spend)
    step = 1 + 100_000 // len(X)
    for begin in range(0, X.shape[1], step):
        first = ranks.first[begin : begin + step]
        spend(first.size)
        room -= np.count_nonzero(first[:, 1:] != first[:, :-1])
        if room < 0:
            return False
    return True


def excess_of(cost: np.ndarray) -> tuple[np.ndarray, float, float]:
    """Each cost less its row's least, the sum of those least, and that of the rows' most excess."""
    least = np.minimum.reduce(list(cost.T))  # NumPy reduces a short last axis slowly
    excess = cost - least[:, None]
    return excess, float(least.sum()), float(np.maximum.reduce(list(excess.T)).sum())


def whole_units(cost: np.ndarray) -> tuple[float | None, float]:
    """A unit of all differences of cost, if any, and the most that all rows cost in it."""
    excess, _, total = excess_of(cost)
    unit = common_unit(excess) if total else 1.0
    return (unit, total / unit) if unit and total < unit * 2**40 else (None, np.inf)
