"""No native option may turn a solver's verdict into a false proof."""

import numpy as np
import pytest
from scipy import sparse

import oddmodels as om
from formulations.building.compiled import Compiled
from oddmodels.solvers import Job, Milp, Monitor, Rows, get_solver
from oddmodels.solvers.session import Session
from oddmodels.testing import brute_force
from tests.cases import milp_only, noise
from tests.needs import need_solver


def poor_start():
    problem = noise(9, 1, split_cost=0.05)
    return problem, problem.diagram({0: om.Node(om.Split.axis(0, -9), om.Leaf(0), om.Leaf(1))})


@pytest.mark.parametrize("quiet", [{"log": 0}, {"logLevel": "0"}, {"LOG": 0, "slog": 0}])
def test_cbc_without_its_log_does_not_take_a_gap_for_a_proof(quiet):
    problem = noise(7, 1, split_cost=0.05)
    options = {"gap": 0.9, "start": poor_start()[1], "solver_options": quiet}
    result = milp_only(problem, solver=need_solver("cbc"), **options)
    optimum = brute_force(problem)[0]
    assert result.objective > optimum + 0.01
    assert result.status == "feasible"
    assert 0 < result.bound <= optimum + 1e-9


@pytest.mark.parametrize("with_start", [True, False])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("cbc", {"inc": 0.9}),
        ("cbc", {"allow": 0.9}),
        ("cbc", {"cuto": 0.01}),
        ("cbc", {"cutoff": 0.06}),
        ("highs", {"objective_bound": 0.06}),
        ("highs", {"objective_bound": -1.0}),
        ("gurobi", {"Cutoff": 0.06}),
        ("gurobi", {"BestBdStop": 0.01}),
        ("gurobi", {"PoolSearchMode": 2}),
    ],
)
def test_bounds_hold_whatever_an_option_prunes(name, options, with_start):
    problem, poor = poor_start()
    model = om.odd().build(problem)
    assert om.inject(model, poor)
    compiled, bounds = Compiled(model), []
    with Session(get_solver(need_solver(name)), compiled.milp) as session:
        optimum = compiled.milp.objective(session.solve().x)
        start = compiled.values() if with_start else None
        outcome = session.solve(Monitor(bound=bounds.append), start=start, options=options)
    assert optimum > 0.07
    assert outcome.stop != "infeasible"
    assert max([*bounds, outcome.bound or 0]) <= optimum + 1e-9


def test_a_pool_search_keeps_gurobis_proof():
    problem, options = noise(7, 1, split_cost=0.05), {"PoolSearchMode": 2}
    result = milp_only(problem, solver=need_solver("gurobi"), solver_options=options)
    assert (result.status, result.objective) == ("optimal", pytest.approx(brute_force(problem)[0]))


@pytest.mark.parametrize(("name", "options"), [("cbc", {"dire": "max"}), ("glpk", {"max": True})])
def test_maximising_is_refused(name, options):
    with pytest.raises(om.SolverError, match="minimised"):
        milp_only(poor_start()[0], solver=need_solver(name), solver_options=options)


@pytest.mark.parametrize(("threads", "parallel"), [(1, "choose"), (2, "on")])
def test_highs_is_told_to_use_its_threads(threads, parallel):
    one = np.ones(1)
    milp = Milp(one, 0.0, Rows(sparse.csr_array([[1.0]]), one, one), 0 * one, one, one > 0)
    highs = get_solver("highs").configured(Job(milp, threads=threads))
    assert highs.getOptionValue("parallel")[1] == parallel
