"""Settling one size after another: by structure, by Lagrangian relaxation, then by enumeration."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np

from oddmodels.core import Problem
from oddmodels.exact.layers import MOST_LAYERED_NODES
from oddmodels.exact.ruled.enumeration import Enumeration
from oddmodels.exact.ruled.lagrangian import Lagrangian
from oddmodels.exact.ruled.levels import Levels
from oddmodels.exact.ruled.pool import SolutionPool
from oddmodels.exact.ruled.stages import HEAD_START, SLICES, Enumerations, Relaxations
from oddmodels.runtime.effort import Spend
from oddmodels.runtime.scheduler import Scheduler

#: The sources of bounds.
STRUCTURE = "the limits in the rules"
LAGRANGIAN_BY_SAMPLE = "priced rules, row by row"
LAGRANGIAN = "exact search with priced rules"
ENUMERATED = "enumeration under the rules"


class RuledSearch:
    """
    Hands a `pool` the diagrams that it takes, and bounds those of each size.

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
        on_bound: Callable[[str], None] = lambda source: None,
        threads: int = 1,
    ) -> None:
        self._problem, self._pool, self._on_bound = problem, pool, on_bound
        self.levels = Levels(problem, pool)
        self.lower = np.full(len(self.levels.node_costs), -math.inf)
        self.lagrangian = Lagrangian(self.levels, threads)
        #: By size, the multipliers with which its relaxation ended.
        self._multipliers: dict[int, np.ndarray] = {}
        self._enumeration: Enumeration | None = None

    def is_settled(self, sizes: range) -> bool:
        """Whether these sizes hold nothing more for the pool."""
        return all(self.lower[k] >= self.levels.level(k) - self._pool.margin for k in sizes)

    def _raise(self, sizes: range, bound: float, source: str) -> None:
        some = self.lower[sizes.start : sizes.stop]
        np.maximum(some, math.inf if bound > self.levels.highest else bound, out=some)
        self._on_bound(source)

    def begin(self, spend: Spend) -> None:
        """Take the bounds that need no search."""
        problem, sizes = self._problem, range(1, len(self.lower))
        for constant in map(problem.constant, range(len(problem.classes))):
            self._pool.offer(constant)
            self.lagrangian.remember(constant)
        constraints, level = self.levels.constraints(0)
        for size in sizes:
            slack = constraints.slack(level, range(size, size + 1))[constraints.pieces :]
            if len(problem.classes) == 1 or (slack < 0).any():
                self.lower[size] = math.inf
        self._raise(range(1), math.inf, STRUCTURE)
        if not self.is_settled(sizes):
            bounds = self.lagrangian.bounds(sizes, spend, any_size=True)
            self._take(bounds, sizes, LAGRANGIAN_BY_SAMPLE)

    def finish(self, spend: Spend) -> bool:
        """Go through the sizes. True if all are settled, as they are unless one is too large."""
        problem, most = self._problem, len(self.lower) - 1
        if not problem.skeleton.is_tree:
            most = min(most, MOST_LAYERED_NODES)
        sizes = [size for size in range(1, most + 1) if self.lower[size] < math.inf]
        # A lone quotient is settled by its relaxation, so nothing need run beside that.
        is_alone = len(self.levels.constraints(0)[0]) == 1 and problem.terms <= {"predicts"}
        head_start = math.inf if is_alone else HEAD_START
        relaxations = Relaxations(
            self._stages(sizes, is_alone), self._relax, self.is_settled, head_start
        )
        enumerations = Enumerations(sizes, self._enumerate, self.is_settled, relaxations)
        try:
            Scheduler([relaxations, enumerations], spend, slices=SLICES).run()
        finally:
            # The caches are large, and this object is in a cycle that may be collected late.
            self._enumeration = None
            self.lagrangian.drop_search()
        return self.is_settled(range(len(self.lower)))

    def _stages(self, sizes: list[int], is_alone: bool) -> Iterator[range]:
        """The sizes in groups that share one relaxation."""
        costs, is_tree = self.levels.node_costs, self._problem.skeleton.is_tree
        if is_alone and is_tree and not costs.any() and sizes[:3] == [1, 2, 3]:
            yield range(1, 4)
            sizes = sizes[3:]
        for size in sizes:
            # With free nodes the whole tree bounds all sizes, and has no budget to share out.
            if is_tree and size > 3 and costs[size] == costs[-1]:
                yield range(size, sizes[-1] + 1)
                return
            yield range(size, size + 1)

    def _take(self, bounds: Iterator[float], sizes: range, source: str) -> None:
        for bound in bounds:
            self._raise(sizes, bound, source)
            if self.is_settled(sizes):
                return

    def _relax(self, sizes: range, spend: Spend) -> None:
        self._take(self.lagrangian.bounds(sizes, spend), sizes, LAGRANGIAN)
        self._multipliers |= dict.fromkeys(sizes, self.lagrangian.multipliers)

    def _enumerate(self, sizes: range, spend: Spend) -> None:
        (size,) = sizes
        # An enumeration leaves out what smaller diagrams stand for, so no size may be skipped.
        if not self.is_settled(range(size)):
            return
        enumeration = self._enumeration = self._enumeration or Enumeration(self.levels, spend)
        if not enumeration.fits(size):
            return
        enumeration.run(
            size,
            lambda: self._multipliers.get(size, self.lagrangian.multipliers),
            lambda: self.is_settled(sizes),
            spend,
        )
        if not self.is_settled(sizes):
            self._raise(sizes, self.levels.level(size), ENUMERATED)
