"""Solvers that have no plugin, through Pyomo: the size-limited builds of CPLEX and Xpress."""

import time

import pytest

from oddmodels.solvers import Job, Monitor, get_solver
from oddmodels.testing import brute_force
from oddmodels.testing.solvers import _needle
from tests.cases import milp_only, noise
from tests.needs import need_solver

INTERFACES = ["cplex", "cplex_direct", "xpress", "xpress_persistent", "gurobi_direct"]


@pytest.mark.parametrize("name", INTERFACES)
def test_the_time_limit_keeps_the_incumbent_and_the_bound(name, capfd):
    plugin, (milp, planted) = get_solver(need_solver(name)), _needle(0)
    for seconds in (0.15, 1, 10):  # a busy machine may need longer to reach a bound
        outcome = plugin.solve(Job(milp, planted, time.monotonic() + seconds), Monitor())
        if outcome.x is not None and (outcome.bound or 0) > milp.offset:
            break
    assert outcome.stop == "time_limit"
    assert milp.offset < outcome.bound <= milp.objective(outcome.x) <= milp.objective(planted)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["cplex", "xpress"])
def test_no_incumbent_is_no_point(name):
    job = Job(_needle(0)[0], deadline=time.monotonic() + 0.1)
    outcome = get_solver(need_solver(name)).solve(job, Monitor())
    assert (outcome.stop, outcome.x) == ("time_limit", None)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cplex", "xpress"])
def test_a_whole_solve_is_proven_and_logged(name, tmp_path):
    problem = noise(9, 1, split_cost=0.05)
    result = milp_only(problem, solver=need_solver(name), log=tmp_path / "log")
    assert (result.status, result.objective) == ("optimal", pytest.approx(brute_force(problem)[0]))
    assert len((tmp_path / "log").read_text().splitlines()) > 3
