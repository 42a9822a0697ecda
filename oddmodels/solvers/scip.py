"""SCIP, through PySCIPOpt."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from formulations.errors import SolverError, unknown
from oddmodels.solvers.base import Availability, Capabilities, Guard, Job, Monitor, Outcome
from oddmodels.solvers.program import write_mps

_STOPS = {
    "optimal": "finished",
    "gaplimit": "finished",
    "infeasible": "infeasible",
    "timelimit": "time_limit",
    "userinterrupt": "interrupt",
}


class Scip:
    """SCIP, with lazy constraints."""

    name = "scip"
    capabilities = Capabilities(start=True, lazy_cuts=True, seed=True, interruptible=True)

    def availability(self) -> Availability:
        try:
            import pyscipopt
        except ImportError:
            return Availability(False, how_to_get="pip install pyscipopt (the `scip` extra)")
        return Availability(True, str(pyscipopt.Model(createscip=False).version()))

    def solve(self, job: Job, monitor: Monitor) -> Outcome:
        import pyscipopt

        model = pyscipopt.Model()
        model.hideOutput()
        with tempfile.TemporaryDirectory() as folder:
            model.readProblem(str(write_mps(job.milp, Path(folder))))
            log = Path(folder, "log")
            log.touch()
            if job.log:
                model.setLogfile(str(log))
            with log.open() as lines:

                def forward_log() -> None:
                    for line in lines if job.log else ():
                        monitor.log(line.rstrip("\n"))

                try:
                    return self._solve(model, job, monitor, forward_log)
                finally:
                    model.setLogfile(None)
                    forward_log()
                    model.freeProb()

    def _solve(
        self, model: Any, job: Job, monitor: Monitor, forward_log: Callable[[], None]
    ) -> Outcome:
        from pyscipopt import SCIP_EVENTTYPE as EVENT

        by_name = {variable.name: variable for variable in model.getVars()}
        variables = [by_name[f"c{j}"] for j in range(len(job.milp.cost))]
        model.addObjoffset(job.milp.offset)

        def point(solution: Any) -> np.ndarray:
            return np.array([model.getSolVal(solution, variable) for variable in variables])

        def observe(_: Any, event: Any) -> None:
            if event.getType() == EVENT.BESTSOLFOUND:
                monitor.incumbent(point(model.getBestSol()))
            elif event.getType() & EVENT.NODESOLVED:
                monitor.bound(model.getDualbound())
            forward_log()
            if monitor.stopped():
                _interrupt(model)

        guard = Guard(lambda: _interrupt(model))
        events = [EVENT.BESTSOLFOUND, EVENT.NODESOLVED, EVENT.LPEVENT, EVENT.PRESOLVEROUND]
        model.attachEventHandlerCallback(guard(observe), events)
        common: dict[str, Any] = {
            # SCIP divides by the bound, the others by the objective.
            "limits/gap": job.gap / max(1 - job.gap, 1e-9),
            "limits/absgap": job.absolute_gap,
            "randomization/randomseedshift": job.seed,
            "timing/clocktype": 2,
            "misc/catchctrlc": False,
        }
        if job.lazy:
            _add_lazy_rows(model, variables, point, monitor, guard)
            # Both reason from the rows present, and would remove optima that the cuts spare.
            common |= {"misc/usesymmetry": 0, "constraints/components/maxprerounds": 0}
            common["constraints/components/propfreq"] = -1
        for name, value in (
            common | {"limits/time": job.seconds_left()} | dict(job.options)
        ).items():
            try:
                model.setParam(name, value)
            except KeyError:
                raise SolverError(unknown("SCIP option", name, model.getParams(), False)) from None
            except (ValueError, TypeError):
                raise SolverError(f"SCIP refuses the value {value!r} for {name!r}.") from None
        if job.start is not None:
            start = model.createSol()
            for j in np.flatnonzero(job.start):
                model.setSolVal(start, variables[j], job.start[j])
            model.addSol(start)

        model.optimizeNogil()
        guard.reraise()
        status = model.getStatus()
        stop = _STOPS.get(status, "solver_limit" if status.endswith("limit") else "solver_error")
        if status == "inforunbd" and job.milp.is_bounded_below():
            stop = "infeasible"
        found = [model.getSolObjVal(solution) for solution in model.getSols()]
        took_start = job.start is not None and any(
            math.isclose(value, job.milp.objective(job.start), abs_tol=1e-7) for value in found
        )
        best = point(model.getBestSol()) if found else None
        return Outcome(stop, best, model.getDualbound(), took_start, status, model.getNTotalNodes())


def _interrupt(model: Any) -> None:
    from pyscipopt import SCIP_STAGE

    if model.getStage() in (SCIP_STAGE.PRESOLVING, SCIP_STAGE.SOLVING):
        model.interruptSolve()


def _add_lazy_rows(
    model: Any,
    variables: list[Any],
    point: Callable[[Any], np.ndarray],
    monitor: Monitor,
    guard: Guard,
) -> None:
    from pyscipopt import SCIP_RESULT, Conshdlr, quicksum

    refused = {"result": SCIP_RESULT.INFEASIBLE}

    def check(solution: Any) -> dict[str, Any]:
        return refused if monitor.separate(point(solution)) else {"result": SCIP_RESULT.FEASIBLE}

    def enforce() -> dict[str, Any]:
        cuts = monitor.separate(point(None))
        if cuts is None:
            return {"result": SCIP_RESULT.FEASIBLE}
        for r in range(len(cuts)):
            span = slice(cuts.matrix.indptr[r], cuts.matrix.indptr[r + 1])
            terms = zip(cuts.matrix.data[span].tolist(), cuts.matrix.indices[span])
            body = quicksum(weight * variables[j] for weight, j in terms)
            if math.isfinite(cuts.lower[r]):
                model.addCons(body >= cuts.lower[r])
            if math.isfinite(cuts.upper[r]):
                model.addCons(body <= cuts.upper[r])
        return {"result": SCIP_RESULT.CONSADDED}

    class Lazy(Conshdlr):
        def conscheck(self, constraints, solution, *_):
            return guard(check, refused)(solution)

        def consenfolp(self, *_):
            return guard(enforce, {"result": SCIP_RESULT.CUTOFF})()

        consenfops = consenfolp

        def conslock(self, constraint, kind, positive, negative):
            # Any variable may appear in a cut with either sign, so none may be fixed by its cost.
            for variable in map(model.getTransformedVar, variables):
                model.addVarLocksType(variable, kind, positive + negative, positive + negative)

    last = -(10**7)
    model.includeConshdlr(Lazy(), "lazy", "", enfopriority=last, chckpriority=last, needscons=False)
