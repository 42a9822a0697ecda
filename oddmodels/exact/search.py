"""The exact search as a tool: the best diagram within a number of nodes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from oddmodels.core import Diagram, Problem, Split
from oddmodels.core.regression import RegressionProblem
from oddmodels.core.skeleton import MAX_NODES
from oddmodels.errors import InputError
from oddmodels.exact import memory
from oddmodels.exact.attempt import SearchAttempt
from oddmodels.exact.class_table import class_table
from oddmodels.exact.layers import MOST_LAYERED_NODES, layers_of
from oddmodels.exact.pinned_root import PinnedRoot
from oddmodels.exact.squared_table import squared_table
from oddmodels.exact.table import PARTS, Table
from oddmodels.exact.tracing import Tracer
from oddmodels.exact.worker import Shared, Worker
from oddmodels.native import exact as native
from oddmodels.runtime.effort import Spend

#: Costs this close are a tie: the lesser of a share of what the best leaf can save, and an amount.
_RELATIVE_TIE, _ABSOLUTE_TIE = 1e-10, 1e-8
#: The splits that `find_quickly` tries at the root.
_QUICK_WIDTH = 5


class ExactSearch:
    """
    Finds the cheapest diagrams of a skeleton, whatever the rules say.

    A diagram's *cost* is its mismatch cost plus `price` for each node. What one question has
    settled, later ones find in a cache.

    Parameters
    ----------
    problem
        Gives the samples and the skeleton. Its splits must be axis-parallel. A `RegressionProblem`
        is searched under squared loss, and the leaves of its diagrams are only numbered.
    spend
        Told the effort about every millisecond. It may block or raise.
    cost
        By sample and class, in place of the problem's. It may be negative.
    features
        A mask of the features that splits may test.
    price
        For a tree skeleton only, the cost of each node.
    threads
        How many threads search.
    root
        The split that the root must have. A bare leaf is then no diagram, whatever `leaf` says.

    Attributes
    ----------
    forced
        What every diagram pays.
    leaf
        The cost of the best leaf, and its class.
    tie
        A cost must be under a cutoff by more than this.
    """

    def __init__(
        self,
        problem: Problem,
        spend: Spend,
        cost: np.ndarray | None = None,
        features: np.ndarray | None = None,
        *,
        price: float = 0.0,
        threads: int = 1,
        root: Split | None = None,
    ) -> None:
        if not problem.family.has_complete_chains:
            raise InputError("The exact search needs axis-parallel splits. Pass splits='axis'.")
        if price and not problem.skeleton.is_tree:
            raise InputError("Only the nodes of a tree can be priced. Ask for each size instead.")
        table: Table
        if isinstance(problem, RegressionProblem):
            table = squared_table(problem, spend)
            problem = problem.numbered(len(problem.skeleton.nodes) + 1)
        else:
            cost = problem.cost if cost is None else cost
            table = class_table(problem.X, cost, features, spend)
        self.problem, self.table, self._spend, self._threads = problem, table, spend, threads
        self._root = root
        self.forced, self.leaf = table.forced, table.best_leaf
        self.tie = min(_RELATIVE_TIE * max(self.leaf[0] - self.forced, 0), _ABSOLUTE_TIE)
        self.tie = max(self.tie, 8 * math.ulp(max(abs(self.leaf[0]), abs(self.forced))))
        # A price is no whole number of errors, so it needs a finer unit.
        total = int(table.weight.sum())
        self._scale = max(1, PARTS // (total + 1)) if price else 1
        self._unit, self._total = table.unit / self._scale, total * self._scale
        self._price = math.floor(min(price / self._unit, self._total + 1))
        self._layers = layers_of(problem.skeleton)

    @property
    def effort(self) -> int:
        """What the first thread has spent on searching."""
        return self._first.native.work if self.table.columns else 0

    def search(
        self,
        nodes: int,
        cutoff: Callable[[], float],
        take: Callable[[float, Diagram], object],
        *,
        layer: int = 0,
        rows: np.ndarray | None = None,
        enough: float = -math.inf,
        effort: float = math.inf,
    ) -> float | None:
        """
        Search the diagrams with 1 to `nodes` nodes that cost less than a cutoff.

        Parameters
        ----------
        nodes
            At least 1, and for a layered skeleton at most 64.
        cutoff
            Asked now and then, from any thread. It may fall.
        take
            Called with the cost and the diagram of ever better solutions.
        layer, rows
            To search a part: the layer of its root, and a mask of the samples that reach it. The
            other samples count with their least cost.
        enough
            The search ends at a solution that costs no more. If that is no lower bound, then
            neither is the result.
        effort
            The search is dropped after this much, and gives None.

        Returns
        -------
        The least cost if it is under the cutoff. Otherwise a bound of at least the cutoff.
        """

        def traced(cost: float, trace: Callable[[], Diagram]) -> None:
            take(cost, trace())

        return self.search_untraced(
            nodes, cutoff, traced, layer=layer, rows=rows, enough=enough, effort=effort
        )

    def search_untraced(
        self,
        nodes: int,
        cutoff: Callable[[], float],
        take: Callable[[float, Callable[[], Diagram]], object],
        *,
        layer: int = 0,
        rows: np.ndarray | None = None,
        enough: float = -math.inf,
        effort: float = math.inf,
    ) -> float | None:
        """As `search`, but `take` gets a function that makes the diagram, if that is wanted."""
        table, skeleton = self.table, self.problem.skeleton
        if not table.columns:
            return self.leaf[0] + self._price * self._unit
        items = np.ones(len(table.samples), bool) if rows is None else rows[table.samples]
        nodes = min(native.ANY if nodes >= MAX_NODES else nodes, int(self._layers.reach[layer]))
        if nodes > MOST_LAYERED_NODES and not skeleton.is_tree:
            raise InputError(f"The exact search takes at most {MOST_LAYERED_NODES} layered nodes.")

        def whole(cost: float) -> float:
            return max(-1, min((cost - self.forced) / self._unit, self._total + self._price + 1))

        def limit() -> int:
            return math.ceil(whole(cutoff() - self.tie))

        def hand_on(cost: int, trace: Callable[[], Diagram]) -> None:
            placed = trace if rows is not None else lambda: self.problem.place(trace())
            take(self.forced + self._unit * cost, placed)

        def found(move: native.Move, cost: int) -> None:
            hand_on(cost, lambda: self.tracer.diagram(items, layer, nodes, move, cost))

        if self._root and rows is None:
            bound = self._pinned(self._root).search(layer, nodes, limit, hand_on, effort)
        else:
            least = math.floor(whole(enough + self.tie / 2))
            attempt = SearchAttempt(items, layer, nodes, limit, found, least, effort)
            # The last two layers are one step, which threads cannot share.
            is_deep = nodes > 2 and skeleton.depth - layer > 2
            bound = attempt.run(self._first, lambda: self._others if is_deep else [])
        return None if bound is None else self.forced + self._unit * bound

    def look_ahead(self, rows: np.ndarray, layer: int, width: int) -> Diagram:
        """A good subtree for a mask of samples, in which each node has tried so many splits."""
        tracer = Tracer(self.problem, self.table, self._first)
        return tracer.looking_ahead(rows[self.table.samples], layer, width)

    def find_quickly(
        self,
        layer: int,
        cutoff: Callable[[], float],
        take: Callable[[float, Callable[[], Diagram]], object],
    ) -> None:
        """Give `take` a tree from this layer down, if looking ahead finds one under the cutoff."""
        if not self.table.columns:
            return
        items = np.ones(len(self.table.samples), bool)
        found = self._first.look_ahead(items, layer, _QUICK_WIDTH)
        cost = self.forced + self._unit * found.cost

        def trace() -> Diagram:
            return self.problem.place(self.tracer.looking_ahead(items, layer, _QUICK_WIDTH))

        if found.move.split and cost < cutoff() - self.tie:
            take(cost, trace)

    def least(self, nodes: int, cutoff: float = math.inf) -> tuple[float, Diagram | None]:
        """The least cost with at most `nodes` nodes and its diagram, or else a bound and None."""
        found: list[tuple[float, Diagram | None]] = []
        if self.leaf[0] < cutoff - self.tie:
            cutoff = self.leaf[0]
            found.append((cutoff, self.problem.constant(self.leaf[1])))
        bound = self.search(nodes, lambda: cutoff, lambda *f: found.append(f)) if nodes else None
        least = self.leaf[0] if bound is None else min(bound, self.leaf[0])
        return found[-1] if found else (max(least, cutoff), None)

    def improvements(self, nodes: int, cutoff: float) -> Iterator[tuple[float, Diagram]]:
        """Ever cheaper diagrams of at most `nodes` nodes under `cutoff`, ending with the best."""
        found: list[tuple[float, Diagram]] = []
        if self.leaf[0] < cutoff - self.tie:
            found.append((self.leaf[0], self.problem.constant(self.leaf[1])))
        while True:
            if found:
                cutoff = found[-1][0]
                yield found[-1]
                found.clear()
            if nodes:
                self.search(nodes, lambda: cutoff, lambda *f: found.append(f), enough=cutoff)
            if not found:
                return

    def _pinned(self, split: Split) -> PinnedRoot:
        is_high = split.is_positive(self.problem.X, self.table.samples)
        sides = ~is_high, is_high
        return PinnedRoot(split, sides, self._price, self._layers, self._first, self.tracer)

    @cached_property
    def _shared(self) -> Shared:
        costs = self.table.costs(self._scale, self._price, memory.PROBES, self._spend)
        return Shared(self.table, self._scale, costs, self._layers, memory.Cache(), self._spend)

    @cached_property
    def _first(self) -> Worker:
        return Worker(self._shared)

    @cached_property
    def _others(self) -> list[Worker]:
        return [Worker(self._shared, number, self._threads) for number in range(1, self._threads)]

    @cached_property
    def tracer(self) -> Tracer:
        """What turns the moves of a solution into a diagram."""
        return Tracer(self.problem, self.table, Worker(self._shared))
