"""SCIP, through PySCIPOpt."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from formulations.milp import Milp, Products, Rows
from oddmodels.errors import SolverError, unknown
from oddmodels.solvers.base import (
    Availability,
    Capabilities,
    Guard,
    Job,
    Monitor,
    Outcome,
    TreeNode,
)
from oddmodels.solvers.program import write_mps

_STOPS = {
    "optimal": "finished",
    "gaplimit": "finished",
    "infeasible": "infeasible",
    "timelimit": "time_limit",
    "userinterrupt": "interrupt",
}
#: Scaled by this, SCIP's tolerance on a quadratic objective stays within that of "optimal".
_FINER = 10.0


class Scip:
    """SCIP, with lazy constraints, user cuts, priorities, quadratic terms and SOS."""

    name = "scip"
    capabilities = Capabilities(
        start=True,
        lazy_cuts=True,
        seed=True,
        interruptible=True,
        node_cuts=True,
        node_depths=True,
        priorities=True,
        quadratic=True,
        sos=True,
    )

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
        solution_at = _add_nonlinear_parts(model, variables, job.milp)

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
        if job.node_depth >= 0:
            _add_separator(model, variables, point, solution_at, job.node_depth, monitor, guard)
            common["separating/advice/expbackoff"] = 1  # or it runs only at depths 1, 4, 16...
        if job.priorities is not None:
            for variable, priority in zip(variables, job.priorities.tolist()):
                model.chgVarBranchPriority(variable, priority)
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
            model.addSol(solution_at(job.start))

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


def _add_nonlinear_parts(
    model: Any, variables: list[Any], milp: Milp
) -> Callable[[np.ndarray], Any]:
    """Add what an MPS file of ours lacks. Gives a function from a point to SCIP's solution."""
    from pyscipopt import quicksum

    def total(products: Products) -> Any:
        return quicksum(w * variables[i] * variables[j] for w, i, j in products.terms())

    for row in milp.quadratic_rows:
        body = total(row.products) + quicksum(w * variables[j] for j, w in zip(*row.linear.row(0)))
        if math.isfinite(row.linear.lower[0]):
            model.addCons(body >= row.linear.lower[0])
        if math.isfinite(row.linear.upper[0]):
            model.addCons(body <= row.linear.upper[0])
    for ordered in milp.ordered_sets:
        add = model.addConsSOS1 if ordered.level == 1 else model.addConsSOS2
        add([variables[j] for j in ordered.columns], list(range(1, len(ordered.columns) + 1)))
    if milp.quadratic_cost:  # SCIP's objective is linear, so a variable stands for the products
        level = model.addVar("products", lb=None, obj=1.0)
        model.addCons(_FINER * (total(milp.quadratic_cost) - level) <= 0)

    def solution_at(x: np.ndarray) -> Any:
        solution = model.createOrigSol()
        for j in np.flatnonzero(x):
            model.setSolVal(solution, variables[j], x[j])
        if milp.quadratic_cost:
            model.setSolVal(solution, level, milp.quadratic_cost.value(x))
        return solution

    return solution_at


def _add_separator(
    model: Any,
    variables: list[Any],
    point: Callable[[Any], np.ndarray],
    solution_at: Callable[[np.ndarray], Any],
    deepest: float,
    monitor: Monitor,
    guard: Guard,
) -> None:
    from pyscipopt import SCIP_RESULT, Sepa

    def add(rows: Rows, r: int) -> bool:
        """Add a row, and say whether it proves the node infeasible."""
        sides = (side if math.isfinite(side) else None for side in (rows.lower[r], rows.upper[r]))
        row = model.createEmptyRowSepa(separator, "advice", *sides, local=False)
        model.cacheRowExtensions(row)
        for j, weight in zip(*rows.row(r)):
            model.addVarToRow(row, model.getTransformedVar(variables[j]), weight)
        model.flushRowExtensions(row)
        infeasible = model.addCut(row, forcecut=True)
        if not infeasible:
            model.addPoolCut(row)
        model.releaseRow(row)
        return infeasible

    def separate() -> dict[str, Any]:
        if model.getDepth() > deepest:
            return {"result": SCIP_RESULT.DIDNOTRUN}
        node = TreeNode(point(None), model.getCurrentNode().getNumber(), model.getDepth())
        advice = monitor.advise(node)
        if advice.solution is not None:
            model.trySol(solution_at(advice.solution), printreason=False)
        parts = [rows for rows in (advice.cuts, advice.lazy) if rows]
        if any(add(rows, r) for rows in parts for r in range(len(rows))):
            return {"result": SCIP_RESULT.CUTOFF}
        return {"result": SCIP_RESULT.SEPARATED if parts else SCIP_RESULT.DIDNOTFIND}

    class Advised(Sepa):
        def sepaexeclp(self):
            return guard(separate, {"result": SCIP_RESULT.DIDNOTRUN})()

    separator = Advised()
    model.includeSepa(separator, "advice", "", priority=10**6, freq=1, maxbounddist=1.0)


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
            body = quicksum(weight * variables[j] for j, weight in zip(*cuts.row(r)))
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
