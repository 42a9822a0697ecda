"""HiGHS, through highspy."""

from __future__ import annotations

import functools
import math
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from formulations.milp import Milp
from oddmodels.errors import SolverError, unknown
from oddmodels.solvers.base import Availability, Capabilities, Guard, Job, Monitor, Outcome

_STOPS = {
    "kOptimal": "finished",
    "kInfeasible": "infeasible",
    "kTimeLimit": "time_limit",
    "kInterrupt": "interrupt",
    "kIterationLimit": "solver_limit",
    "kSolutionLimit": "solver_limit",
    "kObjectiveBound": "solver_limit",
    "kObjectiveTarget": "solver_limit",
    "kMemoryLimit": "solver_limit",
}
_thread = threading.local()


def load(milp: Milp) -> Any:
    """A silent `highspy.Highs` that holds the model."""
    import highspy

    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    matrix = milp.rows.matrix
    status = highs.passModel(
        *(len(milp.cost), len(milp.rows), matrix.nnz),
        *(int(highspy.MatrixFormat.kRowwise), int(highspy.ObjSense.kMinimize), milp.offset),
        *(milp.cost, milp.lower, milp.upper, milp.rows.lower, milp.rows.upper),
        *(matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data),
        milp.integer.astype(np.int32),
    )
    if status == highspy.HighsStatus.kError:
        raise SolverError("HiGHS refused the model. Look for huge or NaN coefficients in it.")
    return highs


def _run(highs: Any, step: Callable[[], object]) -> None:
    """A thread's pool keeps its size unless reset, which a solve inside a callback must not do."""
    if getattr(_thread, "solving", False):
        highs.setOptionValue("threads", 0)
        step()
        return
    _thread.solving = True
    try:
        highs.resetGlobalScheduler(True)
        step()
        highs.resetGlobalScheduler(True)
    finally:
        _thread.solving = False


def _resume(highs: Any, basis: Any) -> None:
    """Start an LP from an earlier one's basis, in which the rows added since then are slack."""
    import highspy

    rows = basis.row_status
    added = highs.getNumRow() - len(rows)
    if basis.valid and added >= 0 and len(basis.col_status) == highs.getNumCol():
        basis.row_status = rows + [highspy.HighsBasisStatus.kBasic] * added
        basis.alien = True  # the rows may be other ones, so HiGHS is to check it
        highs.setBasis(basis)


@functools.cache
def _availability() -> Availability:
    try:
        import highspy
    except ImportError:
        return Availability(False, how_to_get="pip install highspy")
    return Availability(True, highspy.Highs().version())


class Highs:
    """The default solver. It has no lazy constraints."""

    name = "highs"
    capabilities = Capabilities(start=True, threads=True, seed=True, interruptible=True)

    def availability(self) -> Availability:
        return _availability()

    def configured(self, job: Job) -> Any:
        """A `highspy.Highs` with the job's model, options and start."""
        import highspy

        highs = load(job.milp)
        common = {
            "output_flag": job.log,
            "log_to_console": False,
            "mip_rel_gap": float(job.gap),
            "mip_abs_gap": job.absolute_gap,
            "threads": job.threads,
            # Before 1.16 the tree search uses its threads only when told to.
            "parallel": "on" if job.threads > 1 and job.milp.integer.any() else "choose",
            # The presolve of a restart, which knows the incumbent, can cut off a better point.
            "mip_allow_restart": False,
            "random_seed": job.seed,
            "time_limit": job.seconds_left(),
        }
        for name, value in (common | dict(job.options)).items():
            if highs.setOptionValue(name, value) == highspy.HighsStatus.kError:
                known = [option for option in dir(highspy.HighsOptions) if option[0] != "_"]
                if highs.getOptionType(name)[0] == highspy.HighsStatus.kError:
                    raise SolverError(unknown("HiGHS option", name, known, list_all=False))
                raise SolverError(f"HiGHS refuses the value {value!r} for its option {name!r}.")
        if job.start is not None:
            start = highspy.HighsSolution()
            start.col_value = job.start
            highs.setSolution(start)
        elif "basis" in job.kept and not job.milp.integer.any():
            _resume(highs, job.kept["basis"])
        return highs

    def solve(self, job: Job, monitor: Monitor) -> Outcome:
        outcome = self._solve_once(job, monitor)
        if not self._is_false_proof(job, outcome):
            return outcome
        cold = self._solve_once(replace(job, start=None), monitor)
        return replace(cold, x=outcome.x if cold.x is None else cold.x, took_start=True)

    def _is_false_proof(self, job: Job, outcome: Outcome) -> bool:
        """
        Whether HiGHS called the start optimal only because its presolve left no costs.

        HiGHS 1.16 takes an objective without costs for one that moves in steps of 1, and rounds
        its cutoff to such a step (``computeNewUpperLimit``). That is right for a point of the
        presolved model, but presolve may have removed the start. If the start is worse than the
        constant that is left by less than 1/2, the cutoff drops below that constant, and the solve
        ends before its first node.
        """
        if job.start is None or outcome.x is None or not job.milp.integer.any():
            return False
        if outcome.stop != "finished" or outcome.nodes:
            return False
        highs = self.configured(replace(job, start=None, log=False))
        _run(highs, highs.presolve)
        status, left = highs.getModelPresolveStatus().name, highs.getPresolvedLp()
        is_constant = status == "kReduced" and not np.any(left.col_cost_)
        gain = job.milp.objective(outcome.x) - left.offset_
        return status == "kTimeout" or (is_constant and gain > 1e-9)

    def _solve_once(self, job: Job, monitor: Monitor) -> Outcome:
        highs = self.configured(job)
        first: list[np.ndarray] = []
        cutoff = highs.getOptionValue("objective_bound")[1]  # nothing above it is looked at

        def improved(event: Any) -> None:
            x = np.array(event.data_out.mip_solution)
            first[:] = first or [x]
            monitor.incumbent(x)

        def polled(event: Any) -> None:
            monitor.bound(min(event.data_out.mip_dual_bound, cutoff))
            if monitor.stopped():
                event.interrupt()

        guard = Guard(lambda: None)
        highs.cbMipImprovingSolution.subscribe(guard(improved))
        highs.cbMipInterrupt.subscribe(
            lambda event: guard(polled, True)(event) and event.interrupt()
        )
        if not job.milp.integer.any():
            stopped = guard(monitor.stopped, True)
            highs.cbSimplexInterrupt.subscribe(lambda event: stopped() and event.interrupt())
        if job.log:
            highs.cbLogging.subscribe(guard(lambda event: monitor.log(event.message.rstrip("\n"))))
        _run(highs, highs.run)
        guard.reraise()

        status, info = highs.getModelStatus(), highs.getInfo()
        stop = _STOPS.get(status.name, "solver_error")
        if status.name == "kUnboundedOrInfeasible" and job.milp.is_bounded_below():
            stop = "infeasible"
        x = np.array(highs.getSolution().col_value) if info.primal_solution_status == 2 else None
        if job.milp.integer.any():
            bound = info.mip_dual_bound if info.valid and info.mip_node_count >= 0 else -math.inf
        elif stop == "finished":
            bound, job.kept["basis"] = info.objective_function_value, highs.getBasis()
        else:
            bound = -math.inf
        if stop == "infeasible" and cutoff < math.inf:
            stop, bound = "solver_limit", cutoff
        earliest = first[0] if first else x
        took_start = (
            job.start is not None
            and earliest is not None
            and math.isclose(
                job.milp.objective(earliest), job.milp.objective(job.start), abs_tol=1e-7
            )
        )
        word = highs.modelStatusToString(status)
        return Outcome(stop, x, min(bound, cutoff), took_start, word, max(info.mip_node_count, 0))
