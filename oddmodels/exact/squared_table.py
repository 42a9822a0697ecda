"""The table for squared loss, where each leaf takes the mean of its samples."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from oddmodels.core import Leaf
from oddmodels.core.ranks import Ranks, identical_rows
from oddmodels.core.regression import RegressionProblem
from oddmodels.exact.table import EFFORT, PARTS, Table, has_few_splits, sorted_features
from oddmodels.native import exact as native
from oddmodels.runtime.effort import Spend

#: Lighter items would drown in the rounding of sums. Leaving them out can only lower a bound.
LIGHTEST = 1e-9
#: The units of masses and of totals, in which their sums are exact as floats. A total squared over
#: a mass is then in the finest unit of cost.
_MASS, _TOTAL, _FINEST = 2.0**-52, 2.0**-50, 2.0**-48
#: Each item's square is raised by this much. So adding an item raises a cost in spite of rounding.
_SLACK = 3
#: The most splits for which pairs pay.
_MOST_SPLITS = 1500


@dataclass(frozen=True)
class SquaredTable(Table):
    """
    Each merged sample is one item, at its mean. Leaves are only numbered.

    A set of items costs ``sum(square) - factor * sum(total) ** 2 / sum(mass)``, rounded.

    Attributes
    ----------
    mass, total, square
        By item, as whole numbers: its sample weight, and that times its mean and its mean squared.
    """

    mass: np.ndarray
    total: np.ndarray
    square: np.ndarray
    factor: float

    def costs(self, scale: int, price: int, probes: int, spend: Spend) -> native.Costs:
        if self.by_pairs:
            return native.squared_pairs(self, scale, price, spend)
        return native.squared_sweep(self, scale, price, probes)

    def leaf(self, items: np.ndarray, earlier: int) -> Leaf:
        return Leaf(earlier)


def squared_table(problem: RegressionProblem, spend: Spend) -> SquaredTable:
    """The table of a problem under squared loss."""
    first, group = identical_rows(problem.X, spend)
    spend(4 * EFFORT * len(group))
    y, mass = problem.scaled(problem.target), np.bincount(group, problem.weights)
    mean = np.bincount(group, problem.weights * y) / np.where(mass > 0, mass, 1)
    within = float(problem.weights @ (y - mean[group]) ** 2)
    kept = mass >= LIGHTEST
    first, mean, mass = first[kept], mean[kept], mass[kept]

    # An item adds most to a leaf whose mean lies at the far end of the range.
    worst = mass * np.maximum(mean - mean.min(), mean.max() - mean) ** 2
    unit = 2.0 ** math.ceil(math.log2(max(2 * worst.sum() / PARTS, _FINEST)))
    whole_mass, total = np.rint(mass / _MASS), np.rint(mass * mean / _TOTAL)
    exact_square = total * total / whole_mass * (_FINEST / unit)
    square = np.ceil(exact_square) + _SLACK
    # What rounding adds to every diagram, and the most that it adds at the leaves of one.
    added = float((square - exact_square).sum()) + len(problem.skeleton.nodes) + 1
    return SquaredTable(
        by_pairs=has_few_splits(problem.X, _MOST_SPLITS, spend),
        unit=unit,
        forced=within - unit * added,
        best_leaf=(float(problem.weights @ y**2), 0),
        samples=first,
        weight=np.ceil(worst / unit * (1 + 1e-6)).astype(np.int64) + 2 * _SLACK,
        mass=whole_mass,
        total=total,
        square=square.astype(np.int64),
        factor=_FINEST / unit,
        **_features(problem.X, first, spend),
    )


def _features(X: np.ndarray, samples: np.ndarray, spend: Spend) -> dict:
    """As `sorted_features`, with each chain as one feature, whose splits bisection can rule out."""
    ranks = Ranks(X, spend)
    spend(EFFORT * X.size // 10)
    is_last = ranks.first == ranks.first[:, -1:]
    has_two = (is_last | (ranks.first == 0)).all(axis=1) & (ranks.first[:, -1] > 0)
    if not (has_two[1:] & has_two[:-1]).any():
        return sorted_features(X, samples, range(X.shape[1]), spend)
    is_set = (X[ranks.order[:, -1], np.arange(X.shape[1])] == X).T
    chains = _chains(is_set, has_two)
    summed = [is_set[chain].sum(axis=0) if len(chain) > 1 else X[:, chain[0]] for chain in chains]
    fields = sorted_features(np.array(summed, float).T, samples, range(len(chains)), spend)
    return fields | {"columns": [chains[j] for (j,) in fields["columns"]]}


def _chains(is_set: np.ndarray, has_two: np.ndarray) -> list[list[int]]:
    """Runs of two-valued columns that imply each other, as binarising a feature leaves them."""
    sets = [int.from_bytes(line.tobytes(), "big") for line in np.packbits(is_set, axis=1)]
    chains: list[list[int]] = []
    largest = smallest = 0
    for j, members in enumerate(sets):
        follows = j > 0 and has_two[j] and has_two[j - 1]
        if follows and (not largest & ~members or not members & ~smallest):
            chains[-1].append(j)
            largest, smallest = largest | members, smallest & members
        else:
            chains.append([j])
            largest = smallest = members
    return chains
