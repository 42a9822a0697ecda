"""From a problem to the arrays that the native construction reads."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddmodels.core import Problem
from oddmodels.core.ranks import Ranks
from warmstart.steering import regrets, steering_costs

#: Entropies are whole multiples of 1 / UNIT bits, so that ties are exact.
UNIT = 2**20


@dataclass(frozen=True, eq=False)
class ConstructionData:
    """
    What the constructions of one problem share.

    Attributes
    ----------
    values
        The problem's `X`.
    order, first
        As in `Ranks`.
    label
        Each sample's own class, unless another is cheaper for it.
    weight
        See `sample_weights`.
    xlogx
        x log2 x in units of 1 / `UNIT`, for each whole x up to the sum of the weights.
    cost
        By sample and class.
    node_cost
        By place.
    layer_start
        Each layer's first place, and then the number of all places.
    """

    samples: int
    classes: int
    features: int
    values: np.ndarray
    order: np.ndarray
    first: np.ndarray
    label: np.ndarray
    weight: np.ndarray
    xlogx: np.ndarray
    cost: np.ndarray
    node_cost: np.ndarray
    layer_start: np.ndarray
    is_tree: bool


def construction_data(problem: Problem, ranks: Ranks) -> ConstructionData:
    """The data of a problem."""
    skeleton, cost = problem.skeleton, steering_costs(problem)
    samples, classes = cost.shape
    is_cheapest = regrets(cost)[0][np.arange(samples), problem.y] == 0
    label = problem.y if is_cheapest.all() else np.where(is_cheapest, problem.y, cost.argmin(1))
    weight = sample_weights(cost)
    sums = np.arange(weight.sum() + 1.0)
    starts = [layer.start for layer in skeleton.layers]
    return ConstructionData(
        samples=samples,
        classes=classes,
        features=len(problem.features),
        values=np.ascontiguousarray(problem.X, dtype=np.float64),
        order=ranks.order,
        first=ranks.first,
        label=np.ascontiguousarray(label, dtype=np.int32),
        weight=weight,
        xlogx=np.rint(UNIT * sums * np.log2(np.maximum(sums, 1))).astype(np.int64),
        cost=np.ascontiguousarray(cost, dtype=np.float64),
        node_cost=np.ascontiguousarray(problem.node_cost, dtype=np.float64),
        layer_start=np.array([*starts, len(skeleton.nodes)], dtype=np.int32),
        is_tree=bool(skeleton.is_tree),
    )


def sample_weights(cost: np.ndarray) -> np.ndarray:
    """Weights in proportion to each sample's stake. They are whole, so entropies are looked up."""
    stake = regrets(cost)[0] @ np.ones(cost.shape[1])
    if stake.min() >= stake.max() * (1 - 1e-13):
        return np.ones(len(stake), dtype=np.int32)
    return np.rint(stake * (max(2**16, 4 * len(stake)) / stake.sum())).astype(np.int32)
