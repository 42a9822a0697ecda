"""A budget of work gives the same diagram every time, however the clock runs."""

import itertools
import sys
import threading
import time

import numpy as np
import pyomo.environ as pyo
import pytest

import oddmodels as om
from oddmodels import InputError, rules, solve
from oddmodels.runtime import coroutine
from tests.cases import noise, xor

_X = np.random.default_rng(1).normal(size=(300, 4))
PROBLEMS = {
    "diagram": noise(200, "1-2-4-4-4", alpha=0.05),
    "deep tree": noise(300, 6),
    "rule": noise(300, "1-2-4-4", rules=[rules.min_recall(1, 0.9)]),
    "oblique": noise(100, splits="oblique"),
    "large oblique": noise(3000, features=8, splits="oblique"),
    "regression": om.RegressionProblem(_X, np.sin(3 * _X[:, 0]) + _X[:, 1], alpha=0.02),
}


def figures(result):
    return result.diagram, result.bound, result.stop_reason, result.search_iterations


@pytest.mark.parametrize("name", PROBLEMS)
def test_load_changes_nothing(name, monkeypatch):
    quiet = solve(PROBLEMS[name], work_limit=0.15, threads=2)
    assert quiet.stop_reason == "work_limit" and quiet.diagram.nodes

    ended = threading.Event()

    def disturb():
        while not ended.is_set():
            sum(range(20_000))
            time.sleep(0.0003)

    monkeypatch.setattr(coroutine, "_GLANCE", 0.0005)
    interval, rival = sys.getswitchinterval(), threading.Thread(target=disturb)
    sys.setswitchinterval(1e-4)
    rival.start()
    try:
        loaded = solve(PROBLEMS[name], work_limit=0.15, threads=2)
    finally:
        ended.set()
        rival.join()
        sys.setswitchinterval(interval)
    assert figures(loaded) == figures(quiet)


def test_more_work_does_more_and_the_seed_matters():
    problem = PROBLEMS["diagram"]
    little, much = (solve(problem, work_limit=work, solver=None) for work in (0.005, 0.1))
    assert much.search_iterations > 10 * little.search_iterations > 0
    assert much.objective < little.objective
    assert solve(problem, work_limit=0.005, solver=None, seed=1).diagram != little.diagram


def test_a_proof_within_the_budget_is_a_proof():
    result = solve(xor(), "odd", work_limit=1)
    assert (result.status, result.stop_reason, result.solver_status) == (
        "optimal",
        "finished",
        None,
    )


def test_a_time_limit_still_holds_beside_it():
    assert solve(PROBLEMS["diagram"], work_limit=1e6, time_limit=0.1).stop_reason == "time_limit"


def test_a_block_that_the_searches_understand_needs_no_solver():
    def two_nodes(b, model, problem):
        b.limit = pyo.Constraint(
            expr=sum(om.terms(model).used[v] for v in problem.skeleton.nodes) <= 2
        )

    result = solve(xor(), om.odd_threshold().add(small=two_nodes), work_limit=1)
    assert (result.status, result.nodes, result.errors) == ("optimal", 2, 1)


def test_what_cannot_count_its_work_is_refused():
    class Mine:
        def prepare(self, problem, announce): ...

        def run(self, problem, budget, **options): ...

    with pytest.raises(InputError, match="built-in heuristics"):
        solve(xor(), start=Mine(), work_limit=1)
    model = om.odd().build(xor())
    next(iter(model.flow.component_data_objects(pyo.Constraint))).deactivate()
    with pytest.raises(InputError, match="needs a solver"):
        solve(model, work_limit=1)


@pytest.mark.parametrize("bad", [0, -1, float("inf"), float("nan"), "1"])
def test_a_bad_limit_is_refused(bad):
    with pytest.raises(InputError, match="work_limit must be"):
        solve(xor(), work_limit=bad)


@pytest.mark.parametrize(
    ("settings", "limits"),
    [
        ({}, {"work_limit"}),
        ({"solver": None}, {"work_limit"}),
        ({"work_limit": 0.5}, {"work_limit"}),
        ({"time_limit": 9}, {"time_limit"}),
        ({"solver": "cbc"}, set()),
        ({"formulation": "odd"}, set()),
        ({"start": None}, set()),
    ],
)
def test_an_estimator_limits_its_work_unless_it_is_asked_for_a_solver(settings, limits):
    given = om.ODDClassifier(**settings)._solve_settings(xor())
    assert {name for name in ("work_limit", "time_limit") if given.get(name)} == limits


def test_a_grid_and_a_path_take_it():
    from oddmodels.experiments import Grid

    runs = Grid({"data": "iris", "work_limit": [0.1, 0.2]}).runs
    assert [(run.settings["work_limit"], run.settings["time_limit"]) for run in runs] == list(
        itertools.product((0.1, 0.2), [float("inf")])
    )
    one, other = (om.alpha_path(PROBLEMS["diagram"], (0.05, 0.2), work_limit=0.02) for _ in "ab")
    assert one.diagram.tolist() == other.diagram.tolist()
