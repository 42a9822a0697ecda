"""Branch and cut: rounds on the root LP, and then the solver's tree with what it can take."""

from __future__ import annotations

import itertools
import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from formulations.milp import Milp, Rows
from oddmodels.core import Diagram
from oddmodels.errors import FormulationError
from oddmodels.milp.cuts.separation import VIOLATION, Cuts, stacked
from oddmodels.milp.cuts.sources import CutSource
from oddmodels.solvers.base import Advice, Job, Monitor, Outcome, TreeNode
from oddmodels.solvers.big_m import solve_exactly
from oddmodels.solvers.highs import Highs
from oddmodels.solvers.session import Session

#: Up to this many nonzeros HiGHS solves the root LP in this process, resuming each round.
ROOT_NONZEROS = 200_000
#: How often one point is refused in a solver's tree. The next round then settles it.
_PATIENCE = 50

_OPTIONAL = ("strengthen", "dominate", "propose")


@dataclass
class BranchAndCut:
    """
    Runs a job to its end, with the cuts, priorities and proposals of the model's blocks.

    The monitor's `incumbent` gets only points that violate no required cut. The others go to
    `repair`, which may make a real diagram of one. `best_start` gives the best feasible point known
    so far, and `offer` takes the diagrams that blocks propose.

    Attributes
    ----------
    measures_root
        Whether to solve the LP relaxation even if no block wants rounds on it.
    exact
        Whether the outcome's point must survive the rounding of its integers.
    root_bound
        The value of the LP relaxation after the rounds of cuts, or None if it was not solved.
    """

    session: Session
    cuts: Cuts
    monitor: Monitor
    repair: Callable[[np.ndarray], None]
    best_start: Callable[[], np.ndarray | None]
    offer: Callable[[Diagram], object] = bool
    measures_root: bool = False
    exact: bool = False
    root_bound: float | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self._root_cuts: dict[str, list[Rows]] = {"strengthen": [], "dominate": []}
        self._node, self._visits = -1, 0
        self._solvers_best, self._past_root = math.inf, False
        self._feasible: np.ndarray | None = None
        self._refusals: Counter[int] = Counter()

    @property
    def has_cut(self) -> bool:
        """Whether a closed gap may end the solve. Optional cuts first finish their root rounds."""
        return bool(self.cuts) or (self._past_root and any(self.cuts.counts.values()))

    def notes(self) -> list[str]:
        """What is switched off, and what the solver cannot do of all that the model asks."""
        plugin, notes = self.session.plugin, list(self.cuts.notes)
        name, can = plugin.name, plugin.capabilities
        if self.cuts.priorities is not None and not can.priorities:
            notes.append(f"{name} takes no branching priorities, so they are not used.")
        for source in self._in_tree():
            what = f"`{source.method}` of {source.slot!r}"
            if not can.node_cuts and source.node_depth > 0:
                where = "and on incumbents" if source.method == "propose" else "only"
                notes.append(f"{name} does not show its nodes, so {what} runs at the root {where}.")
            elif can.node_cuts and not can.node_depths and 0 < source.node_depth < math.inf:
                notes.append(
                    f"{name} does not tell a node's depth, so {what} runs at as many nodes as a "
                    f"full tree of depth {source.node_depth:g} has."
                )
        return notes

    def solve(self, job: Job) -> Outcome:
        """The outcome's point, if any, violates no required cut."""
        can, cuts = self.session.plugin.capabilities, self.cuts
        self._feasible, self._solvers_best = job.start, math.inf
        self.cut_relaxation(job)
        self._past_root = True
        if self.root_bound is None and self.monitor.stopped():
            return Outcome("interrupt", status="stopped before the solver started")
        if cuts.having("propose") and (start := self.best_start()) is not None:
            job = replace(job, start=start)
        job = replace(job, priorities=cuts.priorities if can.priorities else None)
        monitor = replace(self.monitor, incumbent=self._take, advise=self._advise)
        if can.node_cuts and (sources := self._in_tree()):
            # A solver's own reductions could remove the very optimum that dominance keeps.
            lazy = any(source.method == "dominate" for source in sources)
            job = replace(job, node_depth=max(source.node_depth for source in sources), lazy=lazy)
        if cuts and can.lazy_cuts:
            job, monitor = replace(job, lazy=True), replace(monitor, separate=self._separate)
        outcome = self._in_rounds(job, monitor) if cuts else self._run(job, monitor)
        if outcome.x is not None:
            self._polish(outcome.x)
        return outcome

    def _run(self, job: Job, monitor: Monitor) -> Outcome:
        job = replace(job, milp=self._model(job))
        return (
            solve_exactly(self.session, job, monitor)
            if self.exact
            else self.session.run(job, monitor)
        )

    def cut_relaxation(self, job: Job) -> None:
        """Give each block its rounds on the LP, in at most a quarter of the time."""
        wanted = any(source.root_rounds for source in self.cuts.sources)
        if not (wanted or self.measures_root):
            return
        until = time.monotonic() + job.seconds_left() / (4 if wanted else 20)
        lp, monitor = Job(job.milp, deadline=until), Monitor(stopped=self.monitor.stopped)
        for done in itertools.count():
            lp = replace(lp, milp=self._model(replace(job, start=None)).relaxed())
            if lp.milp.rows.matrix.nnz <= ROOT_NONZEROS and not lp.milp.is_quadratic:
                outcome = Highs().solve(lp, monitor)
            elif wanted:
                outcome = self.session.run(replace(lp, threads=job.threads), monitor)
            else:
                return
            if outcome.stop == "infeasible":
                self.root_bound = math.inf
            if outcome.stop != "finished" or outcome.x is None:
                return
            self.root_bound = lp.milp.objective(outcome.x)
            if wanted:
                self.monitor.bound(self.root_bound)
            found = self._ask(outcome.x, [s for s in self.cuts.sources if s.root_rounds > done])
            for source, rows in found.items():
                self._root_cuts.get(source.method, []).append(rows)
            if not found or time.monotonic() >= until or self.monitor.stopped():
                return

    def _in_tree(self) -> list[CutSource]:
        return [source for source in self.cuts.having(*_OPTIONAL) if source.node_rounds]

    def _model(self, job: Job) -> Milp:
        """The job's model with the cuts, but for those that would cost the solver its start."""
        dominance = stacked(self._root_cuts["dominate"])
        if dominance and job.start is not None:
            dominance = dominance[dominance.violation(job.start) <= 1e-9]
        rows = stacked([self.cuts.pool, *self._root_cuts["strengthen"], dominance])
        return job.milp.with_rows(rows) if rows else job.milp

    def _ask(self, x: np.ndarray, sources: Sequence[CutSource]) -> dict[CutSource, Rows]:
        found = self.cuts.ask(x, sources)
        for source, rows in found.items():
            if source.method != "strengthen" or self._feasible is None:
                continue
            if self.cuts.required.broken_by(self._feasible, VIOLATION):
                continue
            if rows.violation(self._feasible).max() > 10 * VIOLATION:
                raise FormulationError(
                    f"A cut from `strengthen` of block {source.slot!r} removes the start, which is "
                    "feasible. Correct the cut, or give it from `separate` or `dominate`."
                )
        for diagram in self.cuts.proposals(x, sources):
            self.offer(diagram)
        return found

    def _advise(self, node: TreeNode) -> Advice:
        self._visits = self._visits + 1 if node.number == self._node else 1
        self._node = node.number
        sources = [
            source
            for source in self._in_tree()
            if node.depth <= source.node_depth and self._visits <= source.node_rounds
        ]
        found = self._ask(node.x, sources).items()
        better = self.best_start() if self.cuts.having("propose") else None
        if better is not None and not self._improves(better):
            better = None
        return Advice(
            stacked(rows for source, rows in found if source.method == "strengthen"),
            stacked(rows for source, rows in found if source.method == "dominate"),
            better,
        )

    def _improves(self, x: np.ndarray) -> bool:
        """Whether a point beats all that the solver has had. It then counts as had."""
        before, value = self._solvers_best, self.cuts.base.objective(x)
        self._solvers_best = min(before, value)
        return value < before - 1e-9

    def _take(self, x: np.ndarray) -> None:
        self.monitor.incumbent(x)
        self._polish(x)

    def _polish(self, x: np.ndarray) -> None:
        sources, milp = self.cuts.having("propose"), self.cuts.base
        if sources and len(x) == len(milp.cost) and self._improves(x):
            self._ask(milp.rounded(x), sources)

    def _violated(self, x: np.ndarray) -> Rows | None:
        rows = self.cuts.violated(x)
        if rows:
            self.repair(x)
        return rows

    def _separate(self, x: np.ndarray) -> Rows | None:
        """A solver may find a constraint met within its tolerance, and would then ask for ever."""
        rows = self._violated(x)
        self._refusals[key := hash(x.tobytes())] += rows is not None
        return rows if self._refusals[key] <= _PATIENCE else None

    def _in_rounds(self, job: Job, monitor: Monitor) -> Outcome:
        """Solve until the best point breaks no cut. With lazy cuts, one round is the rule."""
        first: Outcome | None = None
        nodes = 0
        while True:
            seen: list[np.ndarray] = []
            job = replace(job, start=self.best_start()) if first else job
            given = len(self.cuts.pool or ())
            lazy = self.session.plugin.capabilities.lazy_cuts
            outcome = self._run(job, monitor if lazy else replace(monitor, incumbent=seen.append))
            first, nodes = first or outcome, nodes + (outcome.nodes or 0)
            outcome = replace(outcome, took_start=first.took_start, nodes=nodes)
            if outcome.bound is not None:
                monitor.bound(outcome.bound)  # each master relaxes the full model
            if outcome.x is None or not self._violated(outcome.x):
                return outcome
            for x in reversed(seen[-6:-1]):
                if time.monotonic() < job.deadline and not self._violated(x):
                    monitor.incumbent(x)

            stop = outcome.stop
            if stop == "finished" and monitor.stopped():
                stop = "interrupt"
            elif stop == "finished" and time.monotonic() >= job.deadline:
                stop = "time_limit"
            elif stop == "finished" and len(self.cuts.pool or ()) > given:
                continue
            elif stop == "finished":
                stop = "solver_error"  # its point breaks constraints that it was given
            return replace(outcome, stop=stop, x=None)
