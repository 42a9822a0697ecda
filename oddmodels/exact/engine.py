"""The exact search as an engine: which question to ask next, and what the answers prove."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from oddmodels.core import Diagram, Problem, Skeleton
from oddmodels.core.sink import Sink
from oddmodels.core.thresholds import pinned_splits
from oddmodels.exact.layers import MOST_LAYERED_NODES
from oddmodels.exact.lookahead import Lookahead
from oddmodels.exact.search import ExactSearch
from oddmodels.exact.subtrees import SubtreeReoptimisation
from oddmodels.runtime.effort import Spend
from oddmodels.runtime.scheduler import Scheduler, Slices, Task

SOURCE = "exact search"
#: The work of the first slice, and the share of all the work so far that each later one adds.
FIRST_ROUND, _GROWTH = 1e8, 0.45
#: The factor by which each target should be harder than the one before.
_PACE = 2.5
#: Before trees of any depth, those up to this depth are searched, as they are found at once.
_SHALLOW = 3
#: Within this much work, finds and bounds need not be reported at once.
_UNREPORTED = 4e6


@dataclass(frozen=True)
class _Stage:
    """A search of up to `nodes` nodes from `layer` down. It holds all diagrams of `sizes` nodes."""

    nodes: int
    layer: int
    sizes: range


def _stages(skeleton: Skeleton, most: int) -> list[_Stage]:
    """Trees by their depth and diagrams by their size, for at most so many nodes."""
    if not skeleton.is_tree:
        sizes = range(1, min(most, MOST_LAYERED_NODES) + 1)
        return [_Stage(size, 0, range(size, size + 1)) for size in sizes]
    last = min(_SHALLOW + 1 if skeleton.is_unlimited else skeleton.depth, most)
    stages = [_Stage(most, skeleton.depth - d, range(d, d + 1)) for d in range(1, last)]
    top = 0 if skeleton.is_unlimited else skeleton.depth - last
    return [*stages, _Stage(most, top, range(last, most + 1))] if last > 0 else []


def prove(
    problem: Problem,
    sink: Sink,
    spend: Spend,
    cost: np.ndarray | None = None,
    features: np.ndarray | None = None,
) -> None:
    """
    Find and prove the best diagram, smallest sizes first. Of the rules it knows only a pinned root.

    In turns it goes on with the proof, and proves targets under the incumbent. Those are far
    easier, so the bound keeps rising where the proof is out of reach. `cost` and `features` are
    those of `ExactSearch`.
    """
    proof = _Proof(problem, sink, spend, cost, features)
    tasks: list[Task] = [_Closing(proof)]
    is_deep = problem.skeleton.is_tree and problem.skeleton.depth > 4
    if is_deep and cost is None and features is None and proof.search.table.columns:
        if sink.most_nodes >= len(problem.skeleton.nodes):
            tasks.append(Lookahead(proof.search, sink, spend))
        tasks.append(SubtreeReoptimisation(proof.search, sink, spend))
    tasks.append(_BoundTightening(proof))
    # A search that is cut off starts again with only its cache, so slices must grow without end.
    Scheduler(tasks, slices=Slices(FIRST_ROUND, _GROWTH, math.inf)).run()


class _Closing(Task):
    """The proof itself: nothing beats the incumbent."""

    def __init__(self, proof: _Proof) -> None:
        self._proof = proof

    def weight(self) -> float:
        return self._proof.share if self.spent else 1.0

    def advance(self, work: float, scheduler: Scheduler) -> None:
        before = self._proof.search.effort
        self.done = self._proof.reach(math.inf, work)
        self.spent += self._proof.search.effort - before


class _BoundTightening(Task):
    """Ever higher targets, spaced so that each takes a little longer than all before it."""

    def __init__(self, proof: _Proof) -> None:
        self._proof, self._step = proof, 0.0
        # The work of all earlier targets, of the last that was reached, and of the present one.
        self._before, self._last, self._present = FIRST_ROUND / 5, 1.0, 0.0

    def weight(self) -> float:
        return 1 - self._proof.share

    def is_essential(self) -> bool:
        return False

    def advance(self, work: float, scheduler: Scheduler) -> None:
        proof, search = self._proof, self._proof.search
        end = search.effort + work
        while search.effort < end and proof.open_stages(math.inf):
            gap, start = proof.best - proof.bound, search.effort
            self._step = max(self._step or gap / 30, gap / 1000)
            target = proof.bound + self._step if gap > 2.5 * self._step else math.inf
            patience = 4 * self._before
            reached = proof.reach(target, min(end - start, patience - self._present))
            self._present += search.effort - start
            self.spent += search.effort - start
            if reached or self._present >= patience:
                self._choose_next_step(reached)

    def _choose_next_step(self, reached: bool) -> None:
        if reached:
            growth = math.log(max(self._present / self._last, 1.01), _PACE)
            is_cheap = self._present < self._before / 8
            self._step *= min(max(1 / growth, 1.2 if is_cheap else 0.5), 1.7)
            self._last = max(self._present, 1.0)
        else:
            self._step /= 2
        self._before, self._present = self._before + self._present, 0.0


class _Proof:
    """For each number of nodes a bound on the objective, which is valid at every moment."""

    def __init__(
        self,
        problem: Problem,
        sink: Sink,
        spend: Spend,
        cost: np.ndarray | None,
        features: np.ndarray | None,
    ) -> None:
        skeleton, self._sink = problem.skeleton, sink
        self._prices = np.append(0.0, np.cumsum(problem.node_cost))
        most = min(sink.most_nodes, len(skeleton.nodes))
        # A tree's parts are independent if each pays for its own nodes. Merged parts are not.
        self._price = float(problem.node_cost[-1]) if skeleton.is_tree else 0.0
        self._stages = _stages(skeleton, most)
        self._reports_late = skeleton.is_tree and cost is None and not problem.terms
        self._untraced: Callable[[], Diagram] | None = None
        root = pinned_splits(problem, problem.rule_rows).get(0)
        self.search = search = ExactSearch(
            problem, spend, cost, features, price=self._price, threads=sink.threads, root=root
        )
        # A proof is several times as fast if it starts with a good tree to beat.
        has_room = skeleton.is_tree and most == len(skeleton.nodes) and root is None
        self._to_look_ahead = [
            s for s in self._stages if has_room and 3 <= skeleton.depth - s.layer <= 4
        ]
        self._floor = search.forced + self._prices
        bounds = search.table.bounds_by_size()[: len(self._prices)]
        self._floor[: len(bounds)] += bounds - search.forced
        self._floor[0] = self._own = math.inf if root else search.leaf[0]
        if self._own < sink.objective:
            sink.offer(search.problem.constant(search.leaf[1]))
        sink.claim_sizes(self._floor - self._prices, SOURCE)

    @property
    def best(self) -> float:
        """The objective to beat."""
        return min(self._own, self._sink.objective)

    @property
    def bound(self) -> float:
        """The least bound of the sizes that can be searched."""
        return float(self._floor[1 : self._stages[-1].sizes.stop].min())

    @property
    def share(self) -> float:
        """The proof's share of the work. If several stages are left, the targets pass them."""
        return 0.85 if len(self.open_stages(math.inf)) == 1 else 0.12

    def open_stages(self, target: float) -> list[_Stage]:
        """The stages in which a diagram might beat both the target and the incumbent."""
        return [stage for stage in self._stages if self._is_open(stage, target)]

    def _is_open(self, stage: _Stage, target: float) -> bool:
        goal = min(target, self.best) - 4 * self.search.tie
        return self._floor[stage.sizes.start : stage.sizes.stop].min() < goal

    def reach(self, target: float, effort: float) -> bool:
        """Prove that nothing beats the target, or find what does, unless the effort runs out."""
        end = self.search.effort + effort
        is_reached = all(
            self._settle(stage, target, end)
            for stage in self._stages
            if self._is_open(stage, target)
        )
        self._report()
        return is_reached

    def _report(self) -> None:
        """Hand in the best diagram and the bounds."""
        if trace := self._untraced:
            self._untraced = None
            self._sink.offer(trace())
        self._sink.claim_sizes(self._floor - self._prices, SOURCE)

    @property
    def _may_wait(self) -> bool:
        """A shallow tree is soon beaten, and takes longer to report than the next does to find."""
        return self._reports_late and self.search.effort < _UNREPORTED

    def _settle(self, stage: _Stage, target: float, end: float) -> bool:
        search, prices, first = self.search, self._prices, stage.sizes.start
        sizes = slice(1, stage.sizes.stop)
        # By size, what the objective adds to the search's cost.
        extra = prices - self._price * np.arange(len(prices))

        def take(cost: float, trace: Callable[[], Diagram]) -> None:
            if self._may_wait:  # in a tree, `extra` is the same for all sizes
                self._own, self._untraced = min(self._own, cost + extra[1]), trace
                return
            diagram, self._untraced = trace(), None
            self._own = min(self._own, cost + extra[len(diagram.nodes) or 1])
            self._sink.offer(diagram)

        if stage in self._to_look_ahead:
            self._to_look_ahead.remove(stage)
            search.find_quickly(stage.layer, lambda: self.best - extra[first], take)
        bound = search.search_untraced(
            stage.nodes,
            lambda: min(target, self.best) - extra[first],
            take,
            layer=stage.layer,
            enough=(self._floor - extra)[sizes].min(),
            effort=end - search.effort,
        )
        if bound is None:
            return False
        self._floor[sizes] = np.maximum(self._floor[sizes], bound + extra[sizes])
        if not self._may_wait:
            self._report()
        return True
