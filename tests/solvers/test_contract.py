"""What every plugin must do, and the faults that users of other tools have reported."""

import dataclasses
import sys
import time

import numpy as np
import psutil
import pytest

import oddmodels as om
from formulations.building.compiled import Compiled
from oddmodels.solvers import Capabilities, Job, Monitor, get_solver, session
from oddmodels.solvers.cbc import Cbc
from oddmodels.solvers.highs import Highs
from oddmodels.testing import brute_force, check_solver
from oddmodels.testing.solvers import _knapsack
from tests.cases import bundled, line, milp_only, noise, xor
from tests.needs import need_solver


def solver_children():
    """Child processes, less the helpers that multiprocessing and joblib keep for other tests."""
    children = [child for child in psutil.Process().children(True) if child.status() != "zombie"]
    return [c for c in children if not any(w in " ".join(c.cmdline()) for w in ("loky", "tracker"))]


def test_contract(solver):
    check_solver(solver, problems=1)


@pytest.mark.parametrize("name", ["highs", "gurobi", "scip"])
def test_cuts_and_starts_work_across_processes(name, monkeypatch):
    monkeypatch.setattr(session, "IN_PROCESS_NONZEROS", 0)
    problem = xor(1, splits="oblique")
    result = milp_only(problem, "soct", solver=need_solver(name), start=problem.constant(0))
    assert (result.status, result.errors, result.start) == ("optimal", 1, "accepted")
    assert not solver_children()


class Forgetful(Highs):
    name = "forgetful"

    def solve(self, job, monitor):
        outcome = super().solve(dataclasses.replace(job, start=None), monitor)
        return dataclasses.replace(outcome, took_start=True)


@pytest.mark.slow
def test_the_suite_catches_a_dropped_start():
    with pytest.raises(AssertionError, match="drops the start"):
        check_solver(Forgetful())


def test_the_solver_itself_takes_the_start(solver):
    problem = xor()
    result = milp_only(problem, solver=solver, start=brute_force(problem)[1])
    assert (result.start, result.errors, result.status) == ("accepted", 0, "optimal")


def test_a_poor_start_is_improved_not_called_optimal(solver):
    result = milp_only(xor(), solver=solver, start=xor().constant(0))
    assert (result.start, result.start_objective, result.errors) == ("accepted", 0.5, 0)


def test_a_start_of_booleans_is_written_as_numbers(solver):
    @dataclasses.dataclass
    class Flag:
        def build(self, b, model, problem):
            import pyomo.environ as pyo

            b.on = pyo.Var(within=pyo.Binary)
            b.tie = pyo.Constraint(expr=b.on == model.topology.used[0])

        def assign(self, b, model, problem, routing):
            b.on.set_value(True)

    result = milp_only(xor(), om.odd().add(flag=Flag()), solver=solver, start=brute_force(xor())[1])
    assert result.start == "accepted"


def test_a_solver_without_starts_leaves_it_unused():
    plugin = Highs()
    plugin.capabilities = Capabilities(interruptible=True)
    result = milp_only(line(), solver=plugin, start="search")
    assert (result.status, result.start, result.errors) == ("optimal", "unused", 0)


def test_a_time_limit_keeps_the_start_and_a_valid_bound(solver):
    problem = bundled("wine", 3, step=12 if solver == "gurobi" else 1)
    # A result's bound is capped at its own objective, so only a better diagram can expose it.
    start, better = problem.constant(0), om.LocalSearch().run(problem, om.Budget(iterations=500))
    result = milp_only(problem, solver=solver, start=start, time_limit=1)
    assert result.objective <= problem.objective(start) + 1e-12
    assert (result.bound or 0) <= better.objective + 1e-9 < problem.objective(start)
    assert len(result.predict(problem.X)) == result.rows
    assert not solver_children()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("highs", {"mip_max_nodes": 0}),
        ("gurobi", {"WorkLimit": 0}),
        ("gurobi", {"NodeLimit": 0}),
        ("scip", {"limits/nodes": 0}),
        ("cbc", {"maxNodes": 0}),
    ],
)
def test_a_native_limit_is_a_stop_reason(name, options):
    problem = bundled("iris", 2, step=4, alpha=0.01) if name != "cbc" else noise(14, 2)
    result = milp_only(problem, solver=need_solver(name), solver_options=options)
    assert (result.stop_reason, result.status) == ("solver_limit", "feasible")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("highs", {"mip_rel_gap": 0.9}),
        ("gurobi", {"MIPGap": 0.9}),
        ("scip", {"limits/gap": 9.0}),
        ("cbc", {"ratioGap": 0.9}),
        ("glpk", {"mipgap": 0.9}),
    ],
)
def test_a_native_gap_is_not_a_proof(name, options):
    problem = noise(7, 1, split_cost=0.05)
    poor = problem.diagram({0: om.Node(om.Split.axis(0, -9), om.Leaf(0), om.Leaf(1))})
    result = milp_only(problem, solver=need_solver(name), solver_options=options, start=poor)
    optimum = brute_force(problem)[0]
    assert result.bound is None or result.bound <= optimum + 1e-9
    assert result.status == "feasible" or result.objective == pytest.approx(optimum)


def test_the_common_gap_stops_early_and_says_so(solver):
    problem = noise(16, 2, split_cost=0.05)
    result = milp_only(problem, solver=solver, gap=0.9, start="search", iterations=2000)
    assert (result.stop_reason, result.status) == ("gap_limit", "feasible")
    assert 0 < result.gap <= 0.9


def test_cbc_out_of_time_in_its_preprocessor_proves_nothing():
    milp, plugin = Compiled(om.odd().build(noise(60))).milp, get_solver(need_solver("cbc"))
    for seconds in np.geomspace(0.02, 0.2, 12):
        assert (
            plugin.solve(Job(milp, deadline=time.monotonic() + seconds), Monitor()).stop
            == "time_limit"
        )


def test_cbc_counts_elapsed_time():
    job = Job(_knapsack(0), deadline=time.monotonic() + 4, threads=2)
    settings = Cbc().settings(job)
    assert (settings["timeMode"], settings["threads"]) == ("elapsed", 2)


def test_threads_and_seed_may_change_between_solves(solver):
    for threads, seed in ((1, 0), (2, 2**32 - 1), (1, 7)):
        assert milp_only(line(), solver=solver, threads=threads, seed=seed).status == "optimal"


def test_the_log_goes_where_it_is_asked_to(solver, tmp_path, capfd):
    milp_only(xor(), solver=solver)
    assert capfd.readouterr() == ("", "")
    milp_only(xor(), solver=solver, log=tmp_path / "log")
    assert len((tmp_path / "log").read_text().splitlines()) > 3
    milp_only(xor(), solver=solver, log=True)
    out, err = capfd.readouterr()
    assert out == ""
    assert len(err.splitlines()) > 3


def test_a_bad_option_is_refused_even_if_no_solver_is_needed(solver):
    with pytest.raises(om.SolverError, match="(?i)no_such_thing"):
        om.solve(line(), solver=solver, solver_options={"no_such_thing": 1})


def test_a_misspelt_option_gets_the_nearest_match():
    with pytest.raises(om.SolverError, match="Did you mean 'mip_rel_gap'"):
        om.solve(line(), solver_options={"mip_rel_gapp": 1})
    with pytest.raises(om.InputError, match="Did you mean 'highs'"):
        om.solve(line(), solver="higs")


def test_a_missing_solver_says_how_to_get_it():
    with pytest.raises(om.SolverError, match="not installed.*coinor-cbc"):
        om.solve(line(), solver=Cbc("no-such-program"))


def test_a_small_licence_is_named():
    if not get_solver(need_solver("gurobi")).availability().licence_note:
        pytest.skip("this Gurobi licence has no size limit")
    with pytest.raises(om.SolverError, match="size-limited.*highs"):
        milp_only(noise(60), solver="gurobi")


@pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script")
def test_a_program_that_hangs_is_killed(tmp_path):
    script = tmp_path / "cbc"
    script.write_text("#!/bin/sh\ntrap '' INT\nsleep 60\n")
    script.chmod(0o755)
    plugin = Cbc(str(script))
    plugin.availability()
    result = milp_only(xor(), solver=plugin, start=brute_force(xor())[1], time_limit=1)
    assert (result.errors, result.stop_reason, result.status) == (0, "time_limit", "feasible")
    assert not solver_children()


@pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script")
def test_a_program_that_is_slow_to_start_still_gives_its_version(tmp_path):
    script = tmp_path / "cbc"
    script.write_text("#!/bin/sh\nsleep 0.4\necho Version: 9.8.7\n")
    script.chmod(0o755)
    assert Cbc(str(script)).availability().version == "9.8.7"


@pytest.mark.parametrize(("fault", "reason"), [("hang", "time_limit"), ("crash", "solver_error")])
def test_a_plugin_that_hangs_or_crashes_loses_nothing(fault, reason):
    class Faulty(Highs):
        capabilities = Capabilities(start=True)

        def solve(self, job, monitor):
            import os

            time.sleep(60) if fault == "hang" else os._exit(3)

    limit = 1 if fault == "hang" else 60
    result = milp_only(xor(), solver=Faulty(), start=brute_force(xor())[1], time_limit=limit)
    assert (result.errors, result.stop_reason) == (0, reason)
    assert not solver_children()


def test_a_false_proof_is_discarded():
    class Boastful(Highs):
        def solve(self, job, monitor):
            return dataclasses.replace(super().solve(job, monitor), bound=0.4)

    result = milp_only(xor(1), solver=Boastful(), start=None)
    assert result.status == "optimal"
    result = milp_only(xor(2), solver=Boastful(), start=None)
    assert (result.status, result.bound) == ("feasible", None)
    assert "discarded" in result.notes[0]


def test_any_pyomo_solver_works_by_name():
    result = milp_only(xor(1), solver="appsi_highs", start=xor(1).constant(0))
    assert (result.status, result.errors, result.solver) == ("optimal", 2, "appsi_highs")
    assert result.solver_status == "optimal"


def test_the_table_lists_what_is_installed():
    table = om.solver_table().set_index("solver")
    assert table.loc["highs", "installed"]
    assert np.all(table.loc[["highs", "cbc", "glpk", "gurobi", "scip"], "start"])
