"""
The left-to-right order within each layer, chosen for few crossings.

Barycentre sweeps (Sugiyama, Tagawa and Toda, 1981) give a rough order, and sifting, which tries
each vertex in every place of its layer, polishes it. Restarts are seeded, so pictures never vary.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

V = TypeVar("V", bound=Hashable)

#: Beyond this width, sifting costs more than its gain is worth.
_WIDEST_SIFTED = 64


def order_layers(
    layers: Sequence[Sequence[V]],
    links: Mapping[tuple[V, V], float],
    wishes: Mapping[tuple[V, V], float],
) -> tuple[list[list[V]], float]:
    """
    The reordered layers, and their weighted number of crossings.

    Parameters
    ----------
    layers
        The vertices of each layer in a first order, which wins ties.
    links
        The weight of each (upper, lower) pair. Links join neighbouring layers only.
    wishes
        For (left, right) pairs within a layer, the cost of placing them the other way round.
    """
    if len({v for _, v in links}) == len(links):  # a tree, for which depth-first order is planar
        return [list(layer) for layer in layers], 0.0
    place = {v: (depth, i) for depth, layer in enumerate(layers) for i, v in enumerate(layer)}
    sizes = [len(layer) for layer in layers]
    between = [np.zeros(shape) for shape in pairwise(sizes)]
    for (u, v), weight in links.items():
        between[place[u][0]][place[u][1], place[v][1]] += weight
    against = [np.zeros((size, size)) for size in sizes]
    for (left, right), cost in wishes.items():
        against[place[left][0]][place[right][1], place[left][1]] += cost

    search = _Search(between, against)
    rng = np.random.default_rng(0)
    best, least = search.orders, np.inf
    for attempt in range(int(np.clip(900 // len(place), 2, 24))):
        if attempt:
            search.orders = [
                rng.permutation(size) if attempt > 1 else np.arange(size) for size in sizes
            ]
            search.sweep()
        if max(sizes) <= _WIDEST_SIFTED:
            search.sift()
        if (cost := search.crossings() + search.unmet_wishes()) < least - 1e-9:
            best, least = list(search.orders), cost
        if least == 0:
            break
    search.orders = best
    return [[layer[i] for i in order] for layer, order in zip(layers, best)], search.crossings()


class _Search:
    def __init__(self, between: list[np.ndarray], against: list[np.ndarray]) -> None:
        self.between, self.against = between, against
        self.orders: list[np.ndarray] = [np.arange(len(matrix)) for matrix in against]

    def _links(self, depth: int, other: int) -> np.ndarray:
        """The weights from one layer, as numbered, to a neighbouring one, as ordered."""
        matrix = self.between[depth] if other > depth else self.between[other].T
        return matrix[:, self.orders[other]]

    def crossings(self) -> float:
        total = 0.0
        for depth in range(len(self.between)):
            links = self._links(depth, depth + 1)[self.orders[depth]]
            to_the_left = links.cumsum(axis=1) - links
            later_rows = to_the_left[::-1].cumsum(axis=0)[::-1] - to_the_left
            total += (links * later_rows).sum()
        return float(total)

    def unmet_wishes(self) -> float:
        return sum(np.triu(m[np.ix_(o, o)], 1).sum() for m, o in zip(self.against, self.orders))

    def sweep(self) -> None:
        down = [(depth, depth - 1) for depth in range(1, len(self.orders))]
        up = [(other, depth) for depth, other in reversed(down)]
        for depth, other in down + up + down:
            order = self.orders[depth]
            links = self._links(depth, other)[order]
            weight = links.sum(axis=1)
            centre = links @ np.linspace(0, 1, links.shape[1]) / np.maximum(weight, 1e-12)
            key = np.where(weight > 0, centre, np.linspace(0, 1, len(order)))
            self.orders[depth] = order[np.argsort(key, kind="stable")]

    def sift(self) -> None:
        depths = range(len(self.orders))
        for _ in range(6):
            moved = [self._sift_layer(depth) for depth in [*depths, *reversed(depths)]]
            if not any(moved):
                return

    def _sift_layer(self, depth: int) -> bool:
        # cost[u, v] is what it costs to have u anywhere to the left of v.
        cost = self.against[depth].copy()
        for other in (depth - 1, depth + 1):
            if 0 <= other < len(self.orders):
                links = self._links(depth, other)
                cost += links @ (links.cumsum(axis=1) - links).T
        passing = (cost.T - cost).tolist()
        order, moved = self.orders[depth].tolist(), False
        for u in list(order):
            now = order.index(u)
            order.remove(u)
            costs = [0.0]
            for v in order:
                costs.append(costs[-1] + passing[u][v])
            better = min(costs) < costs[now] - 1e-9
            order.insert(costs.index(min(costs)) if better else now, u)
            moved |= better
        self.orders[depth] = np.array(order)
        return moved
