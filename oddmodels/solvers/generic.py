"""Any other solver that Pyomo knows, by name."""

from __future__ import annotations

import logging
import math
from typing import Any

import numpy as np

from formulations.errors import SolverError
from formulations.milp import Milp
from oddmodels.solvers.base import Availability, Capabilities, Job, Monitor, Outcome


def pyomo_solver_names() -> list[str]:
    """The names in Pyomo's solver factory."""
    import pyomo.environ as pyo

    return [name for name in pyo.SolverFactory if not name.startswith("_")]


class Generic:
    """
    Goes through ``pyomo.environ.SolverFactory(name)``.

    Pyomo has no common gap, thread or seed option, so give those natively. A bound counts only if
    the solver reports one.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.capabilities = Capabilities(start=self._takes_start())

    def _interface(self) -> Any:
        import pyomo.environ as pyo
        from pyomo.common.log import LoggingIntercept

        with LoggingIntercept(None, "pyomo", logging.WARNING):
            return pyo.SolverFactory(self.name)

    def _takes_start(self) -> bool:
        try:
            return bool(self._interface().warm_start_capable())
        except Exception:  # interfaces of absent solvers fail in many ways
            return False

    def availability(self) -> Availability:
        from pyomo.common.log import LoggingIntercept

        try:
            with LoggingIntercept(None, "pyomo", logging.WARNING):
                installed = bool(self._interface().available(exception_flag=False))
        except Exception:
            installed = False
        return Availability(installed, "through Pyomo", "install it where Pyomo can find it")

    def solve(self, job: Job, monitor: Monitor) -> Outcome:
        import pyomo.environ as pyo

        model, interface = _as_pyomo(job.milp), self._interface()
        arguments: dict[str, Any] = {"load_solutions": False, "tee": job.log}
        if job.start is not None and self.capabilities.start:
            model.x.set_values(dict(enumerate(job.start.tolist())), skip_validation=True)
            arguments["warmstart"] = True
        try:
            if hasattr(interface, "set_instance") and "persistent" in self.name:
                interface.set_instance(model)
            results = interface.solve(
                model, options=dict(job.options), timelimit=job.seconds_left(), **arguments
            )
        except Exception as error:
            if job.seconds_left() <= 1e-3:
                return Outcome("time_limit", status=str(error))
            raise SolverError(f"The solver {self.name!r} failed in Pyomo: {error}") from None

        x = None
        if len(results.solution):
            results.solver.status = pyo.SolverStatus.ok  # Pyomo refuses to load after a limit
            model.solutions.load_from(results)
            x = np.array([variable.value for variable in model.x.values()], dtype=float)
            x = np.where(np.isnan(x), np.clip(0, job.milp.lower, job.milp.upper), x)
        status = str(results.solver.termination_condition)
        stops = {"optimal": "finished", "infeasible": "infeasible", "maxTimeLimit": "time_limit"}
        bound = results.problem.lower_bound
        return Outcome(
            stops.get(status, "solver_error" if x is None else "solver_limit"),
            x,
            bound if isinstance(bound, float | int) else None,
            status=status,
        )


def _as_pyomo(milp: Milp) -> Any:
    import pyomo.environ as pyo

    from formulations.linear import collector_paused, dot

    def finite(value: float) -> float | None:
        return float(value) if math.isfinite(value) else None

    matrix = milp.rows.matrix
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
            span = slice(matrix.indptr[r], matrix.indptr[r + 1])
            body = dot(matrix.data[span].tolist(), (x[j] for j in matrix.indices[span]))
            low, high = finite(milp.rows.lower[r]), finite(milp.rows.upper[r])
            return body == low if low == high else (low, body, high)

        model.total = pyo.Objective(expr=milp.offset + dot(milp.cost.tolist(), x))
    return model
