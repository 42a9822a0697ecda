"""A model on a solver: load it once, change it, and solve it again."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from formulations.milp import Milp, Rows
from oddmodels.errors import InputError
from oddmodels.runtime.child import Child
from oddmodels.runtime.memory import free_address_space
from oddmodels.solvers.base import Job, Monitor, Outcome, Solver, require_fit
from oddmodels.solvers.worker import Worker

#: Up to this many nonzeros, solvers look at their clock often enough to run in this process.
IN_PROCESS_NONZEROS = 10_000


class Session:
    """
    Solves a changing model on one plugin, so that the library and not the solver owns the deadline.

    The plugin runs in this process where that is safe, and otherwise in a worker, which serves all
    the solves of one `with` block and does not outlive it.

    Attributes
    ----------
    milp
        The model as it stands. Assign to it to load another, or to undo changes.
    """

    milp: Milp

    def __init__(self, plugin: Solver, milp: Milp | None = None) -> None:
        self.plugin = plugin
        if milp is not None:
            self.milp = milp
        self._worker = Worker(plugin)
        self._kept: dict[str, Any] = {}
        self._child: Child | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.close()
        self._kept.clear()

    def add_rows(self, rows: Rows) -> None:
        """Add constraints."""
        self.milp = self.milp.with_rows(rows)

    def set_bounds(self, columns: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> None:
        """Give new bounds to some columns, chosen by their numbers or by a mask."""
        low, high = self.milp.lower.astype(float), self.milp.upper.astype(float)
        if (chosen := np.asarray(columns)).size:
            low[chosen], high[chosen] = lower, upper
        self.milp = replace(self.milp, lower=low, upper=high)

    def set_costs(self, cost: ArrayLike, offset: float = 0.0) -> None:
        """Replace the objective."""
        cost, columns = np.array(cost, dtype=float), len(self.milp.cost)
        if cost.shape != (columns,):
            raise InputError(f"Give one cost for each of the {columns} columns, not {cost.shape}.")
        self.milp = replace(self.milp, cost=cost, offset=offset, quadratic_cost=None)

    def solve(
        self, monitor: Monitor | None = None, *, relaxed: bool = False, **settings: Any
    ) -> Outcome:
        """Solve the model, or its LP relaxation. `settings` are fields of `Job`."""
        return self.run(Job(self.milp.relaxed() if relaxed else self.milp, **settings), monitor)

    def run(self, job: Job, monitor: Monitor | None = None) -> Outcome:
        """Run a job that brings its own model. The outcome's bound is finite or None."""
        require_fit(self.plugin, job.milp)
        can = self.plugin.capabilities
        monitor = replace(monitor or Monitor(), started=self._watch)
        if not can.start:
            job = replace(job, start=None)
        small = job.milp.rows.matrix.nnz <= IN_PROCESS_NONZEROS
        try:
            if can.external or (can.interruptible and small):
                outcome = self.plugin.solve(replace(job, kept=self._kept), monitor)
            else:
                outcome = self._worker.solve(job, monitor)
        finally:
            self._child = None
        if _ran_out_of_memory(outcome):
            raise MemoryError(f"{self.plugin.name}: {outcome.status}")
        if outcome.stop == "solver_error" and outcome.x is None and not job.milp.is_bounded_below():
            # Solvers say "infeasible or unbounded". Without costs only the first can be.
            costless = replace(job.milp, cost=np.zeros_like(job.milp.cost), quadratic_cost=None)
            if self.run(replace(job, milp=costless, start=None)).stop == "infeasible":
                outcome = replace(outcome, stop="infeasible")
        known = outcome.bound is not None and abs(outcome.bound) < 1e19
        return outcome if known else replace(outcome, bound=None)

    def paused(self) -> AbstractContextManager[None]:
        """
        Suspend the solver's process, if it has one. To pause a solve, wait in `Monitor.stopped`.

        The deadline stays where it is. A solver that wakes up after it still gets time to answer.
        """
        return self._child.paused() if self._child else nullcontext()

    def _watch(self, child: Child) -> None:
        self._child = child


def _ran_out_of_memory(outcome: Outcome) -> bool:
    """A solver that meets a cap on its address space may say so, but as often it just crashes."""
    status = outcome.status.lower()
    failed = outcome.stop in ("solver_error", "solver_limit")
    return (
        failed
        and any(word in status for word in ("mem", "signal", "crash"))
        and free_address_space() < np.inf
    )
