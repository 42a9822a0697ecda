"""The exact search, size by size: what it is asked and what it answers."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

from formulations.core import Diagram, Problem
from formulations.errors import InputError
from oddmodels.exact.layered import LayeredSearch
from oddmodels.exact.meter import Meter, Stop, Stopped
from oddmodels.exact.plan import build
from oddmodels.exact.shallow import Shallow
from oddmodels.exact.single import TreeSearch
from oddmodels.exact.table import Table, merge_rows, tabulate

#: Objectives this close are a tie: the lesser of a share of the best leaf's cost, and an amount.
_RELATIVE_TIE, _ABSOLUTE_TIE = 1e-10, 1e-8
#: The share of the remaining time spent on weaker bounds once a size proves hopeless.
_CONSOLATION = 0.15
#: Each layer takes a few Python frames per node, and no search this large would end.
_MAX_LAYERED_NODES = 64


@dataclass(frozen=True)
class SizeBounds:
    """
    What the search has proved and found.

    Attributes
    ----------
    lower
        For k from 0 to the skeleton's size, a lower bound on the mismatch cost, without node
        costs, of every legal diagram with at most k used nodes. It never rises with k.
    diagrams
        Legal diagrams that beat the incumbent, best last. They may break the problem's rules.
    settled
        The largest k such that no diagram of at most k nodes beats the incumbent and `diagrams`.
    work
        The work done, in the unit of the `work` limit.
    stop
        "finished", "time_limit" (also for the work limit), "hopeless" or "interrupt".
    """

    lower: list[float]
    diagrams: list[Diagram]
    settled: int
    work: int
    stop: Stop


def search_by_size(
    problem: Problem,
    incumbent: float,
    *,
    seconds: float,
    cancelled: Callable[[], bool] = lambda: False,
    max_nodes: int | None = None,
    work: int | None = None,
    on_progress: Callable[[SizeBounds], None] | None = None,
) -> SizeBounds:
    """
    Prove, for 0, 1, 2, ... nodes, that no diagram beats the incumbent, or find the best that does.

    Rules are ignored, so the bounds hold with them but the diagrams may not meet them.

    Parameters
    ----------
    problem
        A problem with axis-parallel splits.
    incumbent
        The objective of a known diagram, or infinity. Only mismatch costs that would beat it are
        looked for, so a size's bound may be no higher than that takes.
    seconds
        The wall time allowed. Call `prepare` first to keep compilation out of it.
    cancelled
        Polled many times a second; the search ends when it returns true, as it does on Ctrl-C.
    max_nodes
        The largest size to search.
    work
        A limit that does not depend on the machine, in units of about one row visited.
    on_progress
        Called after each size with the result so far.
    """
    if problem.splits != "axis":
        raise InputError("The exact search needs axis-parallel splits. Pass splits='axis'.")
    if math.isnan(incumbent) or math.isnan(seconds):
        raise InputError("The incumbent and the seconds must be numbers. Use inf for none.")
    if max_nodes is not None and max_nodes < 0:
        raise InputError(f"max_nodes must be at least 0, not {max_nodes}.")
    run = _Run(problem, incumbent, Meter(seconds, work, cancelled))
    try:
        run.search(max_nodes, on_progress)
    except Stopped as stopped:
        return run.result(stopped.reason)
    except KeyboardInterrupt:
        return run.result("interrupt")
    return run.result("finished")


class _Run:
    """One search. Its bounds are valid at every moment, so it may be stopped at any."""

    table: Table
    searcher: TreeSearch

    def __init__(self, problem: Problem, incumbent: float, meter: Meter) -> None:
        self.problem, self.meter, self.best = problem, meter, float(incumbent)
        # Every diagram uses the root; the least that its other nodes can cost follows.
        root, *others = problem.node_cost.tolist()
        self.price = list(accumulate([0.0, root, *sorted(others)]))
        self.diagrams: list[Diagram] = []
        self.lower = [float(problem.cost.min(axis=1).sum())] * len(self.price)
        leaves = problem.cost.sum(axis=0)
        self._raise(0, float(leaves.min()))
        self.tie = min(_RELATIVE_TIE * self.lower[0], _ABSOLUTE_TIE)
        self._offer(problem.constant(int(leaves.argmin())), self.lower[0])

    def _offer(self, diagram: Diagram, objective: float) -> None:
        if objective < self.best - self.tie:
            self.diagrams.append(diagram)
            self.best = objective

    def _raise(self, size: int, bound: float) -> None:
        """Record a bound for `size`, which holds for all smaller sizes too."""
        self.lower[: size + 1] = [max(known, bound) for known in self.lower[: size + 1]]

    def _is_settled(self, size: int) -> bool:
        return self.lower[size] + self.price[size] >= self.best - 4 * self.tie

    def result(self, stop: Stop) -> SizeBounds:
        """What is known now."""
        sizes = range(1, len(self.lower))
        settled = next((k - 1 for k in sizes if not self._is_settled(k)), sizes[-1])
        return SizeBounds(list(self.lower), list(self.diagrams), settled, self.meter.work, stop)

    def search(
        self, max_nodes: int | None, on_progress: Callable[[SizeBounds], None] | None
    ) -> None:
        """Go through the sizes. Raises `Stopped` if it does not get to the end."""
        problem, skeleton = self.problem, self.problem.skeleton
        rows, cost = merge_rows(problem, self.meter)
        self._raise(len(skeleton.nodes), float(cost.min(axis=1).sum()))
        self.table = table = tabulate(problem, rows, cost, self.meter)
        if len(table.rows) == 0 or not table.columns:
            self._raise(len(skeleton.nodes), self.lower[0])
            return
        shallow = Shallow(table, self.meter)
        self.searcher = (TreeSearch if skeleton.is_tree else LayeredSearch)(shallow)
        for size in range(1, min(len(problem.classes) - 1, len(self.lower))):
            bound = shallow.class_bound(shallow.everything, size + 1)
            self._raise(size, table.forced + table.unit * bound)

        last = len(skeleton.nodes) if max_nodes is None else min(max_nodes, len(skeleton.nodes))
        sizes = list(range(1, last + 1))
        if skeleton.is_tree and self.price[-1] == self.price[1]:
            # With free nodes the full tree settles all sizes, and has no budget to share out.
            sizes = sorted({*sizes[:3], *sizes[-1:]})
        for size in sizes:
            if self._is_settled(size):
                continue
            if size > _MAX_LAYERED_NODES and not skeleton.is_tree:
                raise Stopped("hopeless")
            try:
                self._search_size(size, self.best)
            except Stopped as stopped:
                if stopped.reason == "hopeless":
                    self._raise_weakest(size, last)
                raise
            if on_progress is not None:
                on_progress(self.result("finished"))

    def _search_size(self, size: int, objective: float) -> None:
        """Find the best diagram of at most `size` nodes, if it would cost under `objective`."""
        meter, table, searcher = self.meter, self.table, self.searcher
        meter.begin()
        meter.check()
        allowed = objective - self.tie - self.price[size] - table.forced
        cutoff = math.ceil(allowed / table.unit)
        room = searcher.rooms[self.problem.skeleton.widths, size]

        def report(progress: float) -> None:
            meter.progress = progress

        shallow = searcher.shallow
        for cost, plan in searcher.improvements(shallow.everything, room, cutoff, report):
            diagram = build(plan, self.problem, table, shallow.best_stump)
            self._offer(diagram, self.problem.objective(diagram))
            cutoff = cost
        self._raise(size, table.forced + table.unit * cutoff)

    def _raise_weakest(self, hopeless: int, last: int) -> None:
        """
        Lift the bound on the objective one node's price at a time, for a short while.

        A low cutoff is far easier to prove than the incumbent's, so sizes out of reach still help.
        """
        self.meter.keep_only(_CONSOLATION)
        try:
            for beyond in range(hopeless + 1, min(last, _MAX_LAYERED_NODES) + 1):
                goal = self.table.forced + self.price[beyond]
                for size in range(hopeless, beyond):
                    if self.lower[size] + self.price[size] + 4 * self.tie < goal < self.best:
                        self._search_size(size, goal)
        except Stopped as stopped:
            if stopped.reason == "interrupt":
                raise
