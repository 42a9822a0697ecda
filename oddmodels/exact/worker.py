"""One thread's native search, which reports to Python about every millisecond."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from oddmodels.exact.layers import Layers
from oddmodels.exact.memory import Cache, sorted_lists
from oddmodels.exact.table import Table
from oddmodels.native import exact as native
from oddmodels.runtime.effort import Spend

#: The work between two reports.
QUANTUM = 1_000_000


class _Over(Exception):
    """Unwinds the native search. What the cache holds stays valid."""


@dataclass(frozen=True)
class _Settings:
    """See `Settings` in ``native/src/exact/search.h``."""

    first_feature: int
    feature_step: int
    sorted_lists: int
    typical_weight: int
    interval: int


@dataclass(frozen=True)
class Shared:
    """What the workers of one search have in common. A weight of 1 is a cost of `scale`."""

    table: Table
    scale: int
    costs: native.Costs
    layers: Layers
    cache: Cache
    spend: Spend


class Worker:
    """Worker `number` of so many. They go in pairs, which walk the features in opposite ways."""

    def __init__(self, shared: Shared, number: int = 0, workers: int = 1) -> None:
        table, features = shared.table, len(shared.table.columns)
        # Items are visited in sorted order, which slows down as they outgrow the CPU's cache.
        self._shared, self._slowness = shared, min(1 + len(table.samples) // 96_000, 8)
        start = number // 2 * 2 * features // (workers + workers % 2)
        some_weights = np.sort(table.weight[:: 1 + len(table.weight) // 500])
        settings = _Settings(
            first_feature=(start - number % 2) % features,
            feature_step=features - 1 if number % 2 else 1,
            sorted_lists=sorted_lists(table),
            typical_weight=int(some_weights[(len(some_weights) - 1) // 4]) * shared.scale,
            interval=QUANTUM // self._slowness,
        )
        self.layers = shared.layers
        self.native = native.Search(shared.costs, shared.layers, shared.cache, settings)

    def solve_root(
        self,
        items: np.ndarray,
        layer: int,
        nodes: int,
        cutoff: int,
        enough: int,
        is_over: Callable[[], bool],
    ) -> int | None:
        """The least cost with a root, or a bound. None if a report finds that it `is_over`."""
        with suppress(_Over):
            report = self._reporting(is_over)
            return self.native.solve_root(as_words([items]), layer, nodes, cutoff, enough, report)
        return None

    def solve(
        self,
        now: Sequence[np.ndarray],
        later: Sequence[np.ndarray],
        layer: int,
        spare: int,
        cutoff: int,
    ) -> native.Answer:
        """Solve a frontier, given by a mask of items for each open node."""
        sets = as_words([*now, *later])
        return self.native.solve(sets, len(now), len(later), layer, spare, cutoff, self._report)

    def solve_until(
        self,
        now: Sequence[np.ndarray],
        layer: int,
        spare: int,
        cutoff: int,
        is_over: Callable[[], bool],
    ) -> native.Answer | None:
        """Solve the open nodes of one layer. None if a report finds that it `is_over`."""
        with suppress(_Over):
            report = self._reporting(is_over)
            return self.native.solve(as_words(now), len(now), 0, layer, spare, cutoff, report)
        return None

    def look_ahead(self, items: np.ndarray, layer: int, width: int) -> native.Answer:
        """A good move for the root of a subtree, from so many of the purest splits."""
        return self.native.look_ahead(as_words([items]), layer, width, self._report)

    def leaf_cost(self, items: np.ndarray) -> int:
        """The cost of the best leaf for a mask of items."""
        return self.native.leaf_cost(as_words([items])) if items.any() else 0

    def _reporting(self, is_over: Callable[[], bool]) -> Callable[[int], None]:
        def report(work: int) -> None:
            self._report(work)
            if is_over():
                raise _Over

        return report

    def _report(self, work: int) -> None:
        self._shared.spend(work * self._slowness + self._shared.cache.grow_if_full())


def as_words(masks: Sequence[np.ndarray]) -> np.ndarray:
    """The sets of the items in some masks, one after another."""
    items = len(masks[0])
    packed = np.zeros((len(masks), 8 * -(-items // 64)), np.uint8)
    packed[:, : -(-items // 8)] = np.packbits(masks, axis=1, bitorder="little")
    return packed.view(np.uint64)
