"""The search below a root whose split is given."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from oddmodels.core import Diagram, Split
from oddmodels.exact.layers import Layers
from oddmodels.exact.tracing import Tracer
from oddmodels.exact.worker import Worker
from oddmodels.native import exact as native

#: The sides of the root that may lead to a node. The others end at a leaf. The likeliest is first.
_OPENED = ((0, 1), (0,), (1,), ())


@dataclass(frozen=True)
class PinnedRoot:
    """
    Attributes
    ----------
    sides
        The mask of the items on each side of the split.
    price
        The cost of the root itself.
    """

    split: Split
    sides: tuple[np.ndarray, np.ndarray]
    price: int
    layers: Layers
    worker: Worker
    tracer: Tracer

    def search(
        self,
        layer: int,
        nodes: int,
        cutoff: Callable[[], int],
        take: Callable[[int, Callable[[], Diagram]], object],
        effort: float,
    ) -> int | None:
        """As `SearchAttempt.run`, for a root in this layer with at most so many nodes in all."""
        worker, widths = self.worker, self.layers.widths
        end, least = worker.native.work + effort, native.INFINITE
        most = min(nodes - 1, widths[layer + 1] if layer + 1 < len(widths) else 0)
        leaves = list(map(worker.leaf_cost, self.sides))
        for opened in _OPENED:
            if len(opened) > most or not all(self.sides[side].any() for side in opened):
                continue
            fixed = self.price + sum(leaves[side] for side in (0, 1) if side not in opened)
            limit, spare, below = min(cutoff(), least), nodes - 1 - len(opened), 0
            if opened and fixed < limit:
                sets = [self.sides[side] for side in opened]
                frontier = sets, layer + 1, spare, limit - fixed
                answer = worker.solve_until(*frontier, lambda: worker.native.work >= end)
                if answer is None:
                    return None
                below = answer.cost
            least = min(least, fixed + below)
            if fixed + below < limit:
                found = partial(
                    self.tracer.below, self.split, self.sides, opened, layer, spare, below
                )
                take(fixed + below, found)
        return least
