"""Gurobi, through gurobipy."""

from __future__ import annotations

import functools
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

_STOPS = {2: "finished", 3: "infeasible", 9: "time_limit", 11: "interrupt"}
_STOPS |= dict.fromkeys((6, 7, 8, 10, 15, 16, 17), "solver_limit")
_INFEASIBLE_OR_UNBOUNDED = 4
_TOO_LARGE = 10010


@functools.cache
def _availability() -> Availability:
    try:
        import gurobipy as gp
    except ImportError:
        return Availability(False, how_to_get="pip install gurobipy (the `gurobi` extra)")
    version = ".".join(map(str, gp.gurobi.version()))
    try:
        with gp.Env(params={"OutputFlag": 0}) as env, gp.Model(env=env) as probe:
            probe.addVars(2001)
            probe.optimize()
    except gp.GurobiError as error:
        if error.errno == _TOO_LARGE:
            return Availability(True, version, licence_note="up to 2,000 variables and constraints")
        return Availability(True, version, licensed=False, licence_note=str(error))
    return Availability(True, version)


class Gurobi:
    """Gurobi, with lazy constraints, user cuts, priorities, quadratic terms and SOS."""

    name = "gurobi"
    capabilities = Capabilities(
        True,
        lazy_cuts=True,
        threads=True,
        seed=True,
        interruptible=True,
        node_cuts=True,
        priorities=True,
        quadratic=True,
        sos=True,
    )

    def availability(self) -> Availability:
        return _availability()

    def solve(self, job: Job, monitor: Monitor) -> Outcome:
        import gurobipy as gp

        try:
            with gp.Env(params={"OutputFlag": 0}) as env, gp.Model(env=env) as model:
                return self._solve(model, job, monitor)
        except gp.GurobiError as error:
            if error.errno != _TOO_LARGE:
                raise SolverError(f"Gurobi failed: {error}") from None
            size = job.milp.size
            raise SolverError(
                f"The model has {size['variables']:,} variables and {size['constraints']:,} "
                "constraints, and this size-limited Gurobi licence allows 2,000 of each, or 200 "
                "variables with quadratic terms. Use the solver "
                f"{'scip' if job.milp.is_quadratic or job.milp.ordered_sets else 'highs'!r}, "
                "a smaller problem or a full licence."
            ) from None

    def _solve(self, model: Any, job: Job, monitor: Monitor) -> Outcome:
        import gurobipy as gp

        milp, where = job.milp, gp.GRB.Callback
        x = model.addMVar(
            len(milp.cost), milp.lower, milp.upper, milp.cost, np.where(milp.integer, "I", "C")
        )
        model.ObjCon = milp.offset
        for matrix, sense, side in _one_sided(milp.rows):
            model.addMConstr(matrix, x, sense, side)
        _add_nonlinear_parts(model, x.tolist(), milp)
        if job.start is not None:
            x.Start = job.start
        if job.priorities is not None:
            x.BranchPriority = job.priorities
        common = {
            "LogToConsole": 0,
            "OutputFlag": 1,  # the log is the only place where Gurobi confirms a start
            "MIPGap": job.gap,
            "MIPGapAbs": job.absolute_gap,
            "Threads": job.threads,
            "Seed": job.seed,
            "LazyConstraints": int(job.lazy),
            "PreCrush": int(job.node_depth >= 0),  # or cuts may not fit the presolved model
            "TimeLimit": job.seconds_left(),
        }
        if milp.quadratic_rows:  # the default leaves the objective outside the gap of "optimal"
            common["BarQCPConvTol"] = 1e-8
        known = {name.lower(): name for name in dir(gp.GRB.Param) if name[0] != "_"}
        for name, value in (common | dict(job.options)).items():
            if name.lower().replace("_", "") not in known:
                raise SolverError(unknown("Gurobi option", name, known.values(), list_all=False))
            try:
                model.setParam(name, value)
            except (ValueError, TypeError, gp.GurobiError):
                raise SolverError(f"Gurobi refuses the value {value!r} for {name!r}.") from None

        variables, confirmed = x.tolist(), []

        def add(rows: Rows | None, how: Any) -> None:
            for matrix, sense, sides in _one_sided(rows) if rows else ():
                one_sided = Rows(matrix, sides, sides)
                for r, side in enumerate(sides):
                    columns, weights = one_sided.row(r)
                    how(gp.LinExpr(weights, [variables[j] for j in columns]), sense, side)

        def at_node() -> None:
            number = int(model.cbGet(where.MIPNODE_NODCNT))
            depth = (number + 1).bit_length() - 1  # not told; this is its depth in a full tree
            if depth <= job.node_depth and model.cbGet(where.MIPNODE_STATUS) == gp.GRB.OPTIMAL:
                point = np.array(model.cbGetNodeRel(variables))
                advice = monitor.advise(TreeNode(point, number, depth))
                add(advice.cuts, model.cbCut)
                add(advice.lazy, model.cbLazy)
                if advice.solution is not None:
                    model.cbSetSolution(variables, advice.solution.tolist())

        def callback(model: Any, at: int) -> None:
            if at == where.MESSAGE:
                line = model.cbGet(where.MSG_STRING).rstrip("\n")
                if line.startswith("Loaded user MIP start"):
                    confirmed.append(line)
                if job.log:
                    monitor.log(line)
            elif at == where.MIPSOL:
                point = np.array(model.cbGetSolution(variables))
                cuts = monitor.separate(point) if job.lazy else None
                if cuts is None:
                    monitor.incumbent(point)
                add(cuts, model.cbLazy)
            elif at == where.MIPNODE and job.node_depth >= 0:
                at_node()
            else:
                if at == where.MIP:
                    # While it fills a pool, Gurobi's bound speaks of the solutions still missing.
                    monitor.bound(min(map(model.cbGet, (where.MIP_OBJBND, where.MIP_OBJBST))))
                if monitor.stopped():
                    model.terminate()

        guard = Guard(model.terminate)
        guarded = guard(callback)
        model.optimize(lambda model, at: guarded(model, at))
        guard.reraise()

        stop = _STOPS.get(model.Status, "solver_error")
        if model.Status == _INFEASIBLE_OR_UNBOUNDED and milp.is_bounded_below():
            stop = "infeasible"
        best = np.array(x.X) if model.SolCount else None
        if model.IsMIP:
            bound = getattr(model, "ObjBound", None)
        else:
            bound = model.ObjVal if stop == "finished" else None
        words = {
            getattr(gp.GRB.Status, name): name for name in dir(gp.GRB.Status) if name[0] != "_"
        }
        return Outcome(
            stop, best, bound, bool(confirmed), words[model.Status], int(model.NodeCount)
        )


def _add_nonlinear_parts(model: Any, variables: list[Any], milp: Milp) -> None:
    import gurobipy as gp

    def total(products: Products) -> Any:
        return gp.quicksum(w * variables[i] * variables[j] for w, i, j in products.terms())

    for row in milp.quadratic_rows:
        columns, weights = row.linear.row(0)
        body = total(row.products) + gp.LinExpr(weights, [variables[j] for j in columns])
        for _, sense, (side,) in _one_sided(row.linear):
            model.addQConstr(body, sense, side)
    for ordered in milp.ordered_sets:
        model.addSOS(ordered.level, [variables[j] for j in ordered.columns])
    if milp.quadratic_cost:
        linear = gp.LinExpr(milp.cost.tolist(), variables) + milp.offset
        model.setObjective(linear + total(milp.quadratic_cost))


def _one_sided(rows: Rows) -> list[tuple[Any, str, np.ndarray]]:
    equal = rows.lower == rows.upper
    return [
        (rows.matrix[chosen], sense, side[chosen])
        for sense, side, chosen in (
            ("=", rows.upper, equal),
            ("<", rows.upper, ~equal & np.isfinite(rows.upper)),
            (">", rows.lower, ~equal & np.isfinite(rows.lower)),
        )
        if chosen.any()
    ]
