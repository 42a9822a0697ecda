"""
Solving a model whose big-M constants defeat a solver's tolerances.

A solver takes 1e-7 for 0. Times an M of 1e7 that is 1, so its optimum may break a constraint once
the integers are rounded. Its bound still holds, as tolerances only let more points in.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from formulations.milp import FEASIBLE, Milp, Rows
from oddmodels.solvers.base import Job, Monitor, Outcome
from oddmodels.solvers.registry import solver_for
from oddmodels.solvers.session import Session

#: From this size on, a coefficient can turn a solver's tolerance into a visible error.
LARGE = 1e4


def solve_exactly(session: Session, job: Job, monitor: Monitor | None = None) -> Outcome:
    """
    As `Session.run`, but the outcome's point has whole integers and is feasible with them.

    If the solver's optimum does not survive rounding, this branches on the integer to blame.
    """
    monitor = monitor or Monitor()
    whole = tightened(job.milp)
    first = outcome = session.run(replace(job, milp=whole), monitor)
    if first.x is None or len(first.x) != len(whole.cost):
        return first
    best, least, nodes = None, math.inf, 0
    settled = math.inf  # the least bound among the parts that are done
    part, floor = whole, -math.inf
    parts: list[tuple[Milp, float]] = []
    while True:
        nodes += outcome.nodes or 0
        floor = math.inf if outcome.stop == "infeasible" else max(floor, _bound(outcome))
        point = None if outcome.x is None else feasible_point(part, outcome.x, job.deadline)
        if point is not None and whole.objective(point) < least:
            best, least = point, whole.objective(point)
        if outcome.stop not in ("finished", "infeasible"):
            bound = min([settled, floor, *(known for _, known in parts)])
            return replace(outcome, x=best, bound=_finite(bound), took_start=first.took_start)

        column = None if outcome.x is None else _culprit(part, outcome.x, point)
        if outcome.x is None or column is None:
            settled = min(settled, floor)
        else:
            parts += [(one, floor) for one in _divided(part, column, round(outcome.x[column]))]
        while parts and parts[-1][1] >= least - job.absolute_gap:
            settled = min(settled, parts.pop()[1])
        if not parts:
            stop = "infeasible" if best is None and settled == math.inf else "finished"
            return replace(first, stop=stop, x=best, bound=_finite(settled), nodes=nodes)
        part, floor = parts.pop()
        start = best if best is not None and part.violation(best) <= FEASIBLE else None
        # The bound of a part says nothing of the whole.
        quiet = replace(monitor, bound=lambda value: None)
        outcome = session.run(replace(job, milp=part, start=start), quiet)


def feasible_point(milp: Milp, x: np.ndarray, deadline: float = math.inf) -> np.ndarray | None:
    """`x` with whole integers, and other continuous values if it needs them; None if none help."""
    if len(x) != len(milp.cost) or not np.isfinite(x).all():
        return None
    x = milp.rounded(x)
    if milp.violation(x) <= FEASIBLE:
        return x
    if milp.integer.all() or milp.column_violation(x)[milp.integer].max(initial=0) > FEASIBLE:
        return None
    rest = replace(milp.fixed(milp.integer, x), integer=np.zeros_like(milp.integer))
    with Session(solver_for(rest)) as session:
        found = session.run(Job(rest, deadline=deadline)).x
    if found is None:
        return None
    found = np.where(milp.integer, x, found)
    return found if milp.violation(found) <= FEASIBLE else None


def tightened(milp: Milp) -> Milp:
    """The same integer points, with each large coefficient of a binary cut to the size it needs."""
    rows = milp.rows
    binary = milp.integer & (milp.lower == 0) & (milp.upper == 1)
    large = (np.abs(rows.matrix.data) >= LARGE) & binary[rows.matrix.indices]
    if not large.any():
        return milp
    matrix, lower, upper = rows.matrix.copy(), rows.lower.copy(), rows.upper.copy()
    for r in np.unique(np.searchsorted(matrix.indptr, np.flatnonzero(large), "right") - 1):
        if math.isfinite(lower[r]) == math.isfinite(upper[r]):
            continue
        # Write it as weights @ x <= limit.
        sign, side = (1, upper) if math.isfinite(upper[r]) else (-1, lower)
        span = slice(matrix.indptr[r], matrix.indptr[r + 1])
        weights, columns, limit = sign * matrix.data[span], matrix.indices[span], sign * side[r]
        highest = weights * np.where(weights > 0, milp.upper[columns], milp.lower[columns])
        # A binary with a weight above `excess` switches the constraint off by itself.
        excess = max(math.fsum([*highest, -limit]), 0.0) + 1
        if math.isfinite(excess):
            cut = np.where(large[span], np.clip(weights, -excess, excess), weights)
            side[r] = sign * math.fsum([limit, *cut[weights > 0], *-weights[weights > 0]])
            matrix.data[span] = sign * cut
    return replace(milp, rows=Rows(matrix, lower, upper))


def _culprit(milp: Milp, x: np.ndarray, point: np.ndarray | None) -> int | None:
    """The integer column to branch on; None if `point` is as good as `x`, or none is to blame."""
    if point is not None and milp.objective(point) <= milp.objective(x) + FEASIBLE / 2:
        return None
    rounded = milp.rounded(x)
    blame = np.abs(milp.cost * (x - rounded))
    broken = milp.rows[milp.rows.violation(rounded) > FEASIBLE].matrix
    np.maximum.at(blame, broken.indices, np.abs(broken.data))
    blame[~milp.integer | (milp.lower == milp.upper)] = 0
    return int(blame.argmax()) if blame.any() else None


def _divided(milp: Milp, column: int, value: int) -> list[Milp]:
    """The models in which a column is below, above and at a value."""
    chosen = np.arange(len(milp.cost)) == column
    low, high = milp.lower[column], milp.upper[column]
    parts = []
    for least, most in ((low, value - 1), (value + 1, high), (value, value)):
        if least == most and low <= least <= high:
            parts.append(milp.fixed(chosen, np.full(len(chosen), least)))
        elif least < most:
            lower, upper = np.where(chosen, least, milp.lower), np.where(chosen, most, milp.upper)
            parts.append(replace(milp, lower=lower, upper=upper))
    return parts


def _bound(outcome: Outcome) -> float:
    unknown = outcome.bound is None or outcome.stop == "solver_error"
    return -math.inf if unknown or outcome.bound is None else outcome.bound


def _finite(bound: float) -> float | None:
    return bound if math.isfinite(bound) else None
