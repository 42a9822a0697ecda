"""The suite for a solver plugin."""

from __future__ import annotations

import itertools
import time
from dataclasses import replace

import numpy as np
from scipy import sparse

from formulations.odd import odd
from oddmodels.errors import SolverError
from oddmodels.solvers import Job, Milp, Monitor, Rows, Solver, require_solver
from oddmodels.solvers.session import Session
from oddmodels.solving.solve import solve
from oddmodels.testing.brute_force import brute_force
from oddmodels.testing.cases import expect, expect_optimum
from oddmodels.testing.formulations import problems_for


def check_solver(solver: Solver | str, problems: int = 2, seed: int = 0) -> None:
    """
    Raise `AssertionError` unless a plugin keeps the contract and does what it declares.

    It covers optima and their bounds, an infeasible model, a time limit with and without an
    incumbent, the start, lazy cuts, a request to stop, and a misspelt option.
    """
    plugin = require_solver(solver)
    with Session(plugin) as session:
        _check_optimum(session, seed)
        _check_limits(session, seed)
        try:
            session.run(Job(_knapsack(seed), options={"no_such_option_at_all": 1}))
        except SolverError:
            pass
        else:
            expect(False, f"{plugin.name} accepts an option that does not exist")
    for problem in problems_for(odd(), problems, seed):
        result = solve(problem, odd(), solver=plugin, start=None, presolve=False, progress=False)
        expect_optimum(result, brute_force(problem)[0], f"{plugin.name} on {problem}")


def _binary(cost: np.ndarray, matrix: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> Milp:
    rows = Rows(sparse.csr_array(matrix.astype(float)), lower.astype(float), upper.astype(float))
    ones = np.ones(len(cost))
    return Milp(cost.astype(float), 100.0, rows, 0 * ones, ones, ones > 0)


def _knapsack(seed: int) -> Milp:
    weights, values = np.random.default_rng(seed).integers(3, 20, (2, 8))
    return _binary(-values, weights[None], np.array([-np.inf]), np.array([weights.sum() / 2]))


def _needle(seed: int) -> tuple[Milp, np.ndarray]:
    """A market split problem, of which no solver finds a point unaided, and a planted point."""
    random = np.random.default_rng(seed)
    matrix, planted = random.integers(0, 100, (8, 70)), random.integers(0, 2, 70)
    sums = matrix @ planted
    return _binary(random.integers(1, 9, 70), matrix, sums, sums), planted.astype(float)


def _enumerated(milp: Milp) -> float:
    points = map(np.array, itertools.product((0.0, 1.0), repeat=len(milp.cost)))
    return min(milp.objective(x) for x in points if milp.violation(x) <= 0)


def _check_optimum(session: Session, seed: int) -> None:
    name, milp = session.plugin.name, _knapsack(seed)
    optimum, outcome = _enumerated(milp), session.run(Job(milp))
    expect(outcome.stop == "finished", f"{name} ends a small knapsack with {outcome.stop!r}")
    expect(
        outcome.x is not None and abs(milp.objective(outcome.x) - optimum) < 1e-6,
        f"{name} misses the optimum of a small knapsack",
    )
    expect(
        outcome.bound is not None and abs(outcome.bound - optimum) < 1e-5,
        f"{name} gives the bound {outcome.bound} for an optimum of {optimum}, offset included",
    )
    for row, total in ((np.ones(8), 9), (2 * np.ones(8), 3)):  # without, and with, an LP solution
        impossible = _binary(milp.cost, row[None], np.array([total]), np.array([total]))
        outcome = session.run(Job(impossible))
        expect(
            outcome.stop == "infeasible" and outcome.x is None,
            f"{name} ends an infeasible model with {outcome.stop!r}",
        )
    if session.plugin.capabilities.lazy_cuts:
        hidden = Rows(sparse.csr_array(np.ones((1, 8))), np.array([-np.inf]), np.array([2.0]))
        monitor = Monitor(separate=lambda x: hidden if x.sum() > 2.5 else None)
        x = session.run(Job(milp, lazy=True), monitor).x
        expect(
            x is not None and abs(milp.objective(x) - _enumerated(milp.with_rows(hidden))) < 1e-6,
            f"{name} does not enforce a lazy cut",
        )


def _check_limits(session: Session, seed: int) -> None:
    name, can = session.plugin.name, session.plugin.capabilities
    milp, planted = _needle(seed)
    value = milp.objective(planted)

    outcome = session.run(Job(milp, deadline=time.monotonic() + 0.5))
    expect(outcome.stop == "time_limit", f"{name} reports a time limit as {outcome.stop!r}")
    expect(
        outcome.x is None or milp.violation(outcome.x) < 1e-4,
        f"{name} returns a point that is no solution when it has no incumbent",
    )
    expect(outcome.bound is None or outcome.bound <= value, f"{name} overstates its bound")

    job = Job(milp, planted if can.start else None)
    if can.start:
        for seconds in (1, 5):  # a busy machine may need longer just to start the solver
            outcome = session.run(replace(job, deadline=time.monotonic() + seconds))
            if outcome.x is not None:
                break
        expect(
            outcome.x is not None and milp.objective(outcome.x) <= value + 1e-6,
            f"{name} drops the start: it ends without an incumbent as good",
        )
        expect(outcome.took_start is not False, f"{name} denies having taken the start")
        expect(outcome.bound is None or outcome.bound <= value, f"{name} overstates its bound")

    soon = time.monotonic() + 0.3
    outcome = session.run(
        replace(job, deadline=soon + 20), Monitor(stopped=lambda: time.monotonic() > soon)
    )
    expect(outcome.stop == "interrupt", f"{name} answers a request to stop with {outcome.stop!r}")
