"""Solving a model with cuts: lazily where the solver can, and otherwise round by round."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from formulations.milp import Rows
from oddmodels.solvers.base import Job, Monitor, Outcome
from oddmodels.solvers.session import Session
from oddmodels.solving.cuts import Cuts


@dataclass
class CutDriver:
    """
    Runs a job to its end, with whatever cuts the model's blocks separate.

    The monitor's `incumbent` gets only points that violate no cut. The others go to `repair`, which
    may make a real diagram of one. `best_start` gives the best feasible point known so far.
    """

    session: Session
    cuts: Cuts
    monitor: Monitor
    repair: Callable[[np.ndarray], None]
    best_start: Callable[[], np.ndarray | None]

    def solve(self, job: Job) -> Outcome:
        """The outcome's point, if any, violates no cut."""
        if not self.cuts:
            return self.session.run(job, self.monitor)
        self.cut_relaxation(job)
        if not self.session.plugin.capabilities.lazy_cuts:
            return self._in_rounds(job)
        job = replace(job, milp=self.cuts.milp, lazy=True)
        outcome = self.session.run(job, replace(self.monitor, separate=self._violated))
        if outcome.x is not None and self._violated(outcome.x):
            return replace(outcome, x=None)
        return outcome

    def cut_relaxation(self, job: Job) -> None:
        """Give each block its `relaxation_rounds`, in at most a quarter of the time."""
        until = time.monotonic() + job.seconds_left() / 4
        wanted = self.cuts.relaxation_rounds
        for done in range(max(wanted.values(), default=0)):
            relaxed = replace(job, milp=self.cuts.milp.relaxed(), start=None, deadline=until)
            outcome = self.session.run(relaxed, Monitor(stopped=self.monitor.stopped))
            if outcome.stop != "finished" or outcome.x is None:
                return
            if not self.cuts.separate(outcome.x, [slot for slot in wanted if wanted[slot] > done]):
                return

    def _violated(self, x: np.ndarray) -> Rows | None:
        rows = self.cuts.violated(x)
        if rows:
            self.repair(x)
        return rows

    def _in_rounds(self, job: Job) -> Outcome:
        first: Outcome | None = None
        nodes = 0
        while True:
            seen: list[np.ndarray] = []
            job = replace(job, milp=self.cuts.milp, start=self.best_start() if first else job.start)
            outcome = self.session.run(job, replace(self.monitor, incumbent=seen.append))
            first, nodes = first or outcome, nodes + (outcome.nodes or 0)
            outcome = replace(outcome, took_start=first.took_start, nodes=nodes)
            if outcome.bound is not None:
                self.monitor.bound(outcome.bound)  # each master relaxes the full model
            if outcome.x is None:
                return outcome
            if not self._violated(outcome.x):
                return outcome
            for x in reversed(seen[-6:-1]):
                if time.monotonic() < job.deadline and not self._violated(x):
                    self.monitor.incumbent(x)

            stop = outcome.stop
            if stop == "finished" and self.monitor.stopped():
                stop = "interrupt"
            elif stop == "finished" and time.monotonic() >= job.deadline:
                stop = "time_limit"
            elif stop == "finished" and len(self.cuts.milp.rows) > len(job.milp.rows):
                continue
            elif stop == "finished":
                stop = "solver_error"  # its point breaks rows that it was given
            return replace(outcome, stop=stop, x=None)
