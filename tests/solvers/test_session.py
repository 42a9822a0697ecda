"""Changing a loaded model, pausing a solve, and what is left when a solver is killed."""

import contextlib
import itertools
import os
import tempfile
import time

import numpy as np
import psutil
import pytest
from scipy import sparse

import oddmodels as om
from oddmodels.solvers import Job, Monitor, Rows, get_solver, supervision
from oddmodels.solvers import session as sessions
from oddmodels.solvers.session import Session
from oddmodels.testing.solvers import _knapsack, _needle
from tests.needs import need_solver
from tests.runtime.test_child import eventually


def least(milp):
    points = map(np.array, itertools.product((0.0, 1.0), repeat=len(milp.cost)))
    return min(milp.objective(x) for x in points if milp.violation(x) <= 0)


def at_most(count):
    return Rows(sparse.csr_array(np.ones((1, 8))), np.array([-np.inf]), np.array([count]))


def test_each_change_reaches_the_solver(solver):
    values = []
    with Session(get_solver(solver), _knapsack(0)) as session:
        for change in (
            lambda: None,
            lambda: session.add_rows(at_most(2.0)),
            lambda: session.set_bounds([int(session.milp.cost.argmin())], 0, 0),
            lambda: session.set_costs(np.arange(8) - 3, 1.0),
        ):
            change()
            values.append(session.solve().bound)
            assert values[-1] == pytest.approx(least(session.milp), abs=1e-5)
        with pytest.raises(om.InputError, match="each of the 8 columns"):
            session.set_costs([1, 2])
    assert len(set(np.round(values))) == 4


def test_highs_resumes_an_lp_from_its_last_basis():
    plugin, job = get_solver("highs"), Job(_needle(0)[0].relaxed())
    fresh = plugin.configured(job)
    value = plugin.solve(job, Monitor()).bound
    resumed = plugin.configured(job)
    fresh.run(), resumed.run()
    assert resumed.getInfo().simplex_iteration_count == 0 < fresh.getInfo().simplex_iteration_count
    assert resumed.getObjectiveValue() == pytest.approx(value)


def watched(monkeypatch):
    """The list to which each solver process is added as its supervision begins."""
    children, begin = [], supervision.Supervision.__init__

    def record(self, child, *rest):
        children.append(child)
        begin(self, child, *rest)

    monkeypatch.setattr(supervision.Supervision, "__init__", record)
    monkeypatch.setattr(sessions, "IN_PROCESS_NONZEROS", 0)
    return children


@pytest.mark.parametrize("name", ["highs", "cbc"])
def test_a_solver_paused_past_its_deadline_sleeps_and_is_not_killed(name, monkeypatch):
    plugin, (milp, planted) = get_solver(need_solver(name)), _needle(0)
    plugin.availability()
    children, bounds, slept = watched(monkeypatch), [], []
    monkeypatch.setattr(supervision, "GRACE", 30)
    real_clock, skipped = time.monotonic, [0]
    monkeypatch.setattr(time, "monotonic", lambda: real_clock() + skipped[0])

    def stopped():
        if bounds and not slept:
            process = psutil.Process(children[-1].pid)
            with session.paused():
                slept.append(eventually(lambda: process.status() == psutil.STATUS_STOPPED))
                skipped[0] = 1000
        return bool(slept)

    with Session(plugin, milp) as session:
        session.solve(relaxed=True)
        monitor = Monitor(bound=bounds.append, stopped=stopped)
        outcome = session.solve(monitor, start=planted, deadline=real_clock() + 100)
    assert slept == [True]
    assert outcome.stop == "interrupt" and outcome.nodes is not None  # its own last words
    assert len(set(children)) == (1 if name == "highs" else 2)


@pytest.mark.skipif(os.name != "posix", reason="names a signal")
@pytest.mark.parametrize("name", ["cbc", "glpk", "scip"])
def test_a_killed_solver_is_reported_as_such_and_leaves_no_files(name, monkeypatch, tmp_path):
    plugin = get_solver(need_solver(name))
    children = watched(monkeypatch)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def kill(line):
        assert list(tmp_path.rglob("*"))
        with contextlib.suppress(ProcessLookupError):  # an earlier line has killed it
            os.kill(children[-1].pid, 9)

    with Session(plugin, _needle(0)[0]) as session:
        outcome = session.solve(Monitor(log=kill), log=True)
    assert outcome.stop == "solver_error" and "signal 9" in outcome.status
    assert not list(tmp_path.iterdir())


def test_cbc_is_given_no_absolute_path():
    """On Windows it would put its own folder in front."""
    log, milp = [], _knapsack(0)
    with Session(get_solver(need_solver("cbc")), milp) as session:
        outcome = session.solve(Monitor(log=log.append), start=np.zeros(8), log=True)
    arguments = next(line for line in log if line.startswith("command line")).partition("-import")
    assert "mipstart" in arguments[2] and os.sep not in arguments[2]
    assert milp.objective(outcome.x) == least(milp)
