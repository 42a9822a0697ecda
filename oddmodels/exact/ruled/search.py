"""Settling one size after another: by structure, then by prices, then by enumeration."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial

import numpy as np

from formulations.core import Problem
from formulations.runtime.effort import Spend
from formulations.runtime.turns import Turns
from oddmodels.exact.ruled.enumeration import Enumeration
from oddmodels.exact.ruled.pricing import Pricing
from oddmodels.exact.ruled.wanted import Levels, Wanted

#: The sources of bounds.
PLAIN = "exact search"
STRUCTURE = "the rules' own limits"
PRICED = "exact search with priced rules"
PRICED_ROWS = "priced rules on single rows"
ENUMERATED = "enumeration under the rules"

#: The effort of one turn of an enumeration, and what it gets before larger sizes are priced.
_TURN, _HEAD_START = 5e6, 3e7


class _Overtaken(Exception):
    """The sizes that were being priced have been settled otherwise."""


class RuledSearch:
    """
    Hands `wanted` the diagrams that it wants, and bounds those of each size.

    The weakest bound is that of a large size, while small sizes are the ones that can be gone
    through. So an enumeration that takes long shares the effort with the pricing of larger sizes.

    Parameters
    ----------
    on_bound
        Told the source whenever `lower` has risen.

    Attributes
    ----------
    lower
        For each size, a bound on the objective, less the node cost, of those diagrams that meet
        the rules and have not been offered.
    """

    def __init__(
        self,
        problem: Problem,
        wanted: Wanted,
        spend: Spend,
        on_bound: Callable[[str], None] = lambda source: None,
    ) -> None:
        self._problem, self._wanted, self._spend, self._on_bound = problem, wanted, spend, on_bound
        self.levels = Levels(problem, wanted)
        self.lower = np.full(len(self.levels.node_costs), -math.inf)
        self.pricing = Pricing(problem, wanted.offer, self._share)
        self._weights: dict[int, np.ndarray] = {}
        self._pending: deque[Turns] = deque()
        self._enumerated = -1  # the last size that prices left open
        self._owed, self._pricing, self._too_large = 0.0, range(0), False

    @cached_property
    def _enumeration(self) -> Enumeration:
        return Enumeration(self.levels)

    def is_settled(self, sizes: range) -> bool:
        """Whether these sizes hold nothing more that is wanted."""
        return all(self.lower[k] >= self.levels.level(k) - self._wanted.margin for k in sizes)

    def _raise(self, sizes: range, bound: float, source: str) -> None:
        some = self.lower[sizes.start : sizes.stop]
        np.maximum(some, math.inf if bound > self.levels.highest else bound, out=some)
        self._on_bound(source)

    def run(self) -> bool:
        """Go through the sizes. True if all are settled, as they are unless one is too large."""
        problem = self._problem
        for constant in map(problem.constant, range(len(problem.classes))):
            self._wanted.offer(constant)
            self.pricing.remember(constant)
        sizes = range(len(self.lower))
        self._raise(sizes if len(problem.classes) == 1 else range(1), math.inf, STRUCTURE)
        try:
            self._price(sizes[1:], any_size=True)
            for stage in self._stages():
                self._settle(stage)
            while self._pending:
                self._enumerate_for(_TURN)
        finally:
            for turns in self._pending:
                turns.stop()
        return self.is_settled(sizes)

    def _stages(self) -> Iterator[range]:
        """The sizes that the rows leave open, in groups that are priced together."""
        skeleton, costs = self._problem.skeleton, self.levels.node_costs
        demands, level = self.levels.demands(0)
        for size in range(1, len(costs)):
            self._spend(20_000)
            if (demands.slack(level, range(size, size + 1))[demands.pieces :] < 0).any():
                self._raise(range(size, size + 1), math.inf, STRUCTURE)
        sizes = [k for k in range(1, len(costs)) if self.lower[k] < math.inf]
        for size in sizes:
            # With free nodes the whole tree bounds all sizes, and has no budget to share out.
            if skeleton.is_tree and size > 3 and costs[size] == costs[-1]:
                yield range(size, sizes[-1] + 1)
                return
            yield range(size, size + 1)

    def _settle(self, sizes: range) -> None:
        if self.is_settled(sizes):
            return
        # Prices say little about rows on structure, so where those bind, both ways run at once.
        earlier = self._weights.get(sizes.start - 1)
        has_structure = bool(self._problem.terms - {"predicts"})
        races = has_structure and earlier is not None and self._enumerated == sizes.start - 1
        if races and earlier is not None:
            self._weights |= dict.fromkeys(sizes, earlier)
            self._queue(sizes)
        self._price(sizes)
        if not races:
            self._queue(sizes)

    def _price(self, sizes: range, any_size: bool = False) -> None:
        if self.is_settled(sizes):
            return
        best, self._pricing = -math.inf, sizes
        demands = partial(self.levels.demands, 0 if any_size else sizes.start)
        with suppress(_Overtaken):
            for weights, bound in self.pricing.rounds(demands, sizes, any_size):
                if bound >= min(best, self.levels.level(sizes.start)):
                    best = bound
                    self._weights |= dict.fromkeys(sizes, weights)
                is_plain = np.count_nonzero(weights) == 1
                self._raise(
                    sizes, bound, PRICED_ROWS if any_size else PLAIN if is_plain else PRICED
                )
                if self.is_settled(sizes):
                    break
        self._pricing = range(0)

    def _share(self, effort: float) -> None:
        """Spend for the pricing, and give a waiting enumeration as much."""
        self._spend(effort)
        self._owed = self._owed + effort if self._pending else 0.0
        while self._owed > _TURN and self._pending:
            self._owed -= self._enumerate_for(_TURN)
        if self._pricing and self.is_settled(self._pricing):
            raise _Overtaken

    def _queue(self, sizes: range) -> None:
        for size in sizes:
            if self.is_settled(range(size, size + 1)):
                continue
            # A size leaves out the diagrams that smaller ones stand for, so none may be skipped.
            self._too_large = self._too_large or not self._enumeration.fits(size)
            if not self._too_large:
                self._pending.append(Turns(partial(self._enumerate, size), "enumeration"))
                self._enumerated = size
        left = _HEAD_START
        while left > 0 and self._pending:
            left -= self._enumerate_for(_TURN)

    def _enumerate_for(self, effort: float) -> float:
        turns = self._pending[0]
        before = turns.spent
        turns.advance(effort, lambda: False)
        if turns.done:
            self._pending.popleft()
        self._spend(turns.spent - before)
        return turns.spent - before

    def _enumerate(self, size: int, spend: Spend) -> None:
        sizes = range(size, size + 1)
        is_settled = partial(self.is_settled, sizes)
        self._enumeration.run(size, lambda: self._weights[size], is_settled, spend)
        if not is_settled():
            self._raise(sizes, self.levels.level(size), ENUMERATED)
