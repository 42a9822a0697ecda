"""Settling one size after another: by structure, then by prices, then by enumeration."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial

import numpy as np

from oddmodels.core import Problem
from oddmodels.exact.layers import MOST_LAYERED_NODES
from oddmodels.exact.ruled.enumeration import Enumeration
from oddmodels.exact.ruled.lagrangian import Lagrangian
from oddmodels.exact.ruled.levels import Levels
from oddmodels.exact.ruled.pool import SolutionPool
from oddmodels.runtime.coroutine import Coroutine
from oddmodels.runtime.effort import Spend

#: The sources of bounds.
STRUCTURE = "the limits in the rules"
LAGRANGIAN_BY_SAMPLE = "priced rules, row by row"
LAGRANGIAN = "exact search with priced rules"
ENUMERATED = "enumeration under the rules"

#: The effort of one turn of a second line of work.
TURN = 5e6
#: What the pricing of a size gets before its enumeration begins, and that before the next pricing.
_HEAD_START = 1e8
#: An enumeration always settles its size, so it gets this many times the pricing of the same one.
_FAVOUR = 3


class _Overtaken(Exception):
    """The sizes that were being priced have been settled otherwise."""


class RuledSearch:
    """
    Hands `wanted` the diagrams that it wants, and bounds those of each size.

    The weakest bound is that of a large size, while small sizes are the ones that can be gone
    through. So enumerations wait in line, and the first shares the effort with the pricing.

    Parameters
    ----------
    on_bound
        Told the source whenever `lower` has risen.

    Attributes
    ----------
    lower
        For each size, a bound on the objective, less the node cost, of those diagrams that meet
        the rules and have not been offered. It may be raised from outside.
    """

    def __init__(
        self,
        problem: Problem,
        pool: SolutionPool,
        spend: Spend,
        on_bound: Callable[[str], None] = lambda source: None,
        threads: int = 1,
    ) -> None:
        self._problem, self._pool, self._spend, self._on_bound = problem, pool, spend, on_bound
        self.levels = Levels(problem, pool)
        self.lower = np.full(len(self.levels.node_costs), -math.inf)
        self.lagrangian = Lagrangian(self.levels, self._share, threads)
        self._multipliers: dict[int, np.ndarray] = {}
        self._pending: deque[tuple[int, Coroutine]] = deque()
        self._in_pricing, self._head_start = range(0), math.inf
        self._owed, self._queued, self._too_large = 0.0, 0, False

    @cached_property
    def _enumeration(self) -> Enumeration:
        return Enumeration(self.levels, self._spend)

    def is_settled(self, sizes: range) -> bool:
        """Whether these sizes hold nothing more that is wanted."""
        return all(self.lower[k] >= self.levels.level(k) - self._pool.margin for k in sizes)

    def _raise(self, sizes: range, bound: float, source: str) -> None:
        some = self.lower[sizes.start : sizes.stop]
        np.maximum(some, math.inf if bound > self.levels.highest else bound, out=some)
        self._on_bound(source)

    def begin(self) -> None:
        """Take the bounds that need no search."""
        problem, sizes = self._problem, range(len(self.lower))
        for constant in map(problem.constant, range(len(problem.classes))):
            self._pool.offer(constant)
            self.lagrangian.remember(constant)
        constraints, level = self.levels.constraints(0)
        for size in sizes[1:]:
            slack = constraints.slack(level, range(size, size + 1))[constraints.pieces :]
            if len(problem.classes) == 1 or (slack < 0).any():
                self.lower[size] = math.inf
        self._raise(range(1), math.inf, STRUCTURE)
        self._price(sizes[1:], any_size=True)

    def finish(self) -> bool:
        """Go through the sizes. True if all are settled, as they are unless one is too large."""
        # A lone quotient is settled by its pricing, so nothing need run beside that.
        is_alone = len(self.levels.constraints(0)[0]) == 1 and self._problem.terms <= {"predicts"}
        try:
            for sizes in self._stages():
                self._head_start = math.inf if is_alone else _HEAD_START
                self._price(sizes)
                self._queue(sizes)
                self._enumerate_for(_HEAD_START)
            self._enumerate_for(math.inf)
        finally:
            for _, turns in self._pending:
                turns.stop()
            # The arrays are large, and this object is in a cycle that may be collected late.
            self._pending.clear()
            vars(self).pop("_enumeration", None)
            self.lagrangian.drop_search()
        return self.is_settled(range(len(self.lower)))

    def _stages(self) -> Iterator[range]:
        """The sizes that the constraints leave open, in groups that are priced together."""
        costs = self.levels.node_costs
        sizes = [k for k in range(1, len(costs)) if self.lower[k] < math.inf]
        for size in sizes:
            # With free nodes the whole tree bounds all sizes, and has no budget to share out.
            if self._problem.skeleton.is_tree and size > 3 and costs[size] == costs[-1]:
                yield range(size, sizes[-1] + 1)
                return
            yield range(size, size + 1)

    def _price(self, sizes: range, any_size: bool = False) -> None:
        if self.is_settled(sizes):
            return
        if not self._problem.skeleton.is_tree and sizes[-1] > MOST_LAYERED_NODES and not any_size:
            self._too_large = True
            return
        self._in_pricing = sizes
        with suppress(_Overtaken):
            for bound in self.lagrangian.bounds(sizes, any_size):
                self._raise(sizes, bound, LAGRANGIAN_BY_SAMPLE if any_size else LAGRANGIAN)
                if self.is_settled(sizes):
                    break
        self._multipliers |= dict.fromkeys(sizes, self.lagrangian.multipliers)
        self._in_pricing = range(0)

    def _share(self, effort: float) -> None:
        """Spend for the pricing, and give the enumeration that is due its share."""
        self._spend(effort)
        sizes = self._in_pricing
        self._head_start -= effort
        if self._head_start < 0:
            self._queue(sizes)
        if self._pending:
            self._owed += effort * (_FAVOUR if self._pending[0][0] in sizes else 1)
            self._owed -= self._enumerate_for(self._owed) if self._owed > TURN else 0
        if sizes and self.is_settled(sizes):
            raise _Overtaken

    def _queue(self, sizes: range) -> None:
        for size in range(max(sizes.start, self._queued + 1), sizes.stop):
            self._queued = size
            if not self.is_settled(range(size, size + 1)):
                # A size leaves out what smaller ones stand for, so none may be skipped.
                self._too_large = self._too_large or not self._enumeration.fits(size)
                if not self._too_large:
                    turns = Coroutine(partial(self._enumerate, size), "enumeration")
                    self._pending.append((size, turns))

    def _enumerate_for(self, effort: float) -> float:
        spent = 0.0
        while self._pending and spent < effort:
            turns = self._pending[0][1]
            before = turns.spent
            turns.advance(TURN, lambda: False)
            if turns.done:
                self._pending.popleft()
            self._spend(turns.spent - before)
            spent += turns.spent - before
        return spent

    def _enumerate(self, size: int, spend: Spend) -> None:
        def multipliers() -> np.ndarray:
            return (
                self.lagrangian.multipliers if size in self._in_pricing else self._multipliers[size]
            )

        sizes = range(size, size + 1)
        self._enumeration.run(size, multipliers, partial(self.is_settled, sizes), spend)
        if not self.is_settled(sizes):
            self._raise(sizes, self.levels.level(size), ENUMERATED)
