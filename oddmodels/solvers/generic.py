"""Any other solver that Pyomo knows, by name."""

from __future__ import annotations

import io
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from formulations.milp import Milp
from oddmodels.errors import SolverError
from oddmodels.solvers.base import Availability, Capabilities, Job, Monitor, Outcome

#: The native names of the time limit, which these interfaces do not pass on themselves, the
#: relative and absolute gaps, the threads and the seed.
_NATIVE = {
    "cplex": (
        "timelimit",
        "mip_tolerances_mipgap",
        "mip_tolerances_absmipgap",
        "threads",
        "randomseed",
    ),
    "xpress": ("timelimit", "mipgap", "mipabsstop", "threads", "randomseed"),
    "gurobi": ("TimeLimit", "MIPGap", "MIPGapAbs", "Threads", "Seed"),
}
_STOPS = {"optimal": "finished", "infeasible": "infeasible", "maxTimeLimit": "time_limit"}
_ALMOST_NO_TIME = 0.05


def pyomo_solver_names() -> list[str]:
    """The names in Pyomo's solver factory."""
    import pyomo.environ as pyo

    return [name for name in pyo.SolverFactory if not name.startswith("_")]


class Generic:
    """
    Goes through ``pyomo.environ.SolverFactory(name)``.

    Pyomo has no common gap, thread or seed option. They are passed to the Python interfaces of
    CPLEX, Xpress and Gurobi; give them natively to others. A bound counts only if the solver
    reports one.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        family, _, kind = name.partition("_")
        native = family in _NATIVE and kind in ("", "direct", "persistent")
        if native and not kind and _is_available(name) and not _is_available(f"{name}_persistent"):
            native = False  # only its program is installed
        # A persistent interface loads the model first, so the time that this takes can be counted.
        self._factory_name = f"{family}_persistent" if native else name
        self._native = _NATIVE[family] if native else ()
        self.capabilities = Capabilities(self._takes_start(), threads=native, seed=native)

    def _takes_start(self) -> bool:
        try:
            with _quiet():
                return bool(_interface(self._factory_name).warm_start_capable())
        except Exception:  # interfaces of absent solvers fail in many ways
            return False

    def availability(self) -> Availability:
        installed = _is_available(self._factory_name)
        return Availability(installed, "through Pyomo", "install it where Pyomo can find it")

    def solve(self, job: Job, monitor: Monitor) -> Outcome:
        import pyomo.environ as pyo

        model = _as_pyomo(job.milp)
        try:
            with _quiet(monitor.log if job.log else None):
                results = self._call(model, job)
        except Exception as error:
            if job.seconds_left() <= _ALMOST_NO_TIME:
                return Outcome("time_limit", status=str(error))
            raise SolverError(f"The solver {self.name!r} failed in Pyomo: {error}") from None

        x = None
        if len(results.solution):
            results.solver.status = pyo.SolverStatus.ok  # Pyomo refuses to load after a limit
            model.solutions.load_from(results)
            x = np.array([variable.value for variable in model.x.values()], dtype=float)
            x = np.where(np.isnan(x), np.clip(0, job.milp.lower, job.milp.upper), x)
            x = x if job.milp.violation(x) <= 1e-3 else None  # some list an empty solution
        status = str(results.solver.termination_condition)
        stop = _STOPS.get(status, "solver_error" if x is None else "solver_limit")
        if status == "infeasibleOrUnbounded" and job.milp.is_bounded_below():
            stop = "infeasible"
        elif status not in _STOPS and job.seconds_left() <= _ALMOST_NO_TIME:
            stop = "time_limit"  # which several interfaces call "error", "other" or "unknown"
        # Of an unfinished LP, Pyomo gives the current value as a bound.
        bound = results.problem.lower_bound
        known = isinstance(bound, float | int) and (job.milp.integer.any() or stop == "finished")
        if any("cutoff" in name.lower() for name in job.options):
            known, stop = False, "solver_limit" if stop == "infeasible" else stop
        return Outcome(stop, x, bound if known else None, status=status)

    def _call(self, model: Any, job: Job) -> Any:
        interface = _interface(self._factory_name)
        arguments: dict[str, Any] = {"load_solutions": False, "tee": job.log}
        if job.start is not None and self.capabilities.start:
            model.x.set_values(dict(enumerate(job.start.tolist())), skip_validation=True)
            arguments["warmstart"] = True
        if hasattr(interface, "set_instance") and "persistent" in self._factory_name:
            interface.set_instance(model)
        common = (job.seconds_left(), job.gap, job.absolute_gap, job.threads, job.seed)
        options = dict(zip(self._native, common)) | dict(job.options)
        return interface.solve(model, options=options, timelimit=job.seconds_left(), **arguments)


def _interface(name: str) -> Any:
    import pyomo.environ as pyo

    return pyo.SolverFactory(name)


def _is_available(name: str) -> bool:
    try:
        with _quiet():
            return bool(_interface(name).available(exception_flag=False))
    except Exception:
        return False


@contextmanager
def _quiet(log: Callable[[str], None] | None = None) -> Iterator[None]:
    """Keep what Pyomo and the solver print from the terminal, and pass it to `log` afterwards."""
    from pyomo.common.log import LoggingIntercept
    from pyomo.common.tee import capture_output

    output = io.StringIO()
    try:
        with LoggingIntercept(output, "pyomo"), capture_output(output, capture_fd=True):
            yield
    finally:
        if log:
            for line in output.getvalue().splitlines():
                log(line)


def _as_pyomo(milp: Milp) -> Any:
    import pyomo.environ as pyo

    from formulations.building.linear import collector_paused, dot

    def finite(value: float) -> float | None:
        return float(value) if math.isfinite(value) else None

    with collector_paused():
        model = pyo.ConcreteModel()
        model.x = pyo.Var(
            range(len(milp.cost)),
            within=lambda _, j: pyo.Integers if milp.integer[j] else pyo.Reals,
            bounds=lambda _, j: (finite(milp.lower[j]), finite(milp.upper[j])),
        )
        x = list(model.x.values())

        @model.Constraint(range(len(milp.rows)))
        def row(_, r):
            columns, weights = milp.rows.row(r)
            body = dot(weights, (x[j] for j in columns))
            low, high = finite(milp.rows.lower[r]), finite(milp.rows.upper[r])
            return body == low if low == high else (low, body, high)

        model.total = pyo.Objective(expr=milp.offset + dot(milp.cost.tolist(), x))
    return model
