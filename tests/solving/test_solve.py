"""The promises of `solve`: what "optimal" means, limits, starts and awkward data."""

import json
import math
import pickle
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import psutil
import pytest
from sklearn.tree import DecisionTreeClassifier

import oddmodels as om
from oddmodels.ledger.granularity import Granularity
from oddmodels.testing import brute_force, random_diagram, tiny_problem
from tests.cases import bundled, column, line, milp_only, noise, xor


def test_an_outlier_hides_no_threshold(solver):
    problem = column([0, 1, 2, 3, 4, 5, 6, 1e10], "aaabbbbb")
    result = milp_only(problem, solver=solver)
    assert (result.status, result.errors) == ("optimal", 0)


@pytest.mark.parametrize("splits", ["axis", "oblique"])
def test_identical_rows_cannot_be_told_apart(solver, splits):
    result = milp_only(column([1, 1, 2, 2], "abab", splits=splits), solver=solver)
    assert (result.objective, result.bound) == (0.5, 0.5)


@pytest.mark.parametrize(
    ("third", "errors"), [(0.5, 1), (0.5 + 1e-7, 0), (math.nextafter(0.5, 1), 0)]
)
def test_reported_errors_are_those_of_predict(solver, third, errors):
    problem = column([0, 0.5, third, 1], [0, 0, 1, 1])
    result = milp_only(problem, solver=solver)
    assert result.errors == errors == (result.predict(problem.X) != problem.y).sum()


def test_a_margin_bound_is_not_called_optimal():
    problem = column([0, 1, 2, 3, 1e10], "aabbb", splits="oblique")
    cold = milp_only(problem)
    assert (cold.status, cold.errors) == ("optimal_within_margin", 2)
    assert "margin of 0.005" in cold.bound_covers
    warm = milp_only(problem, start=brute_force(column([0, 1, 2, 3, 4], "aabbb"))[1])
    assert (warm.status, warm.start, warm.bound) == ("optimal", "rejected", 0)
    assert om.solve(problem, "odd").status == "optimal"


def test_a_solver_that_cannot_hold_the_best_diagram_stops_once_that_is_proven():
    X, plane = np.random.default_rng(0).normal(size=(150, 4)), np.array([1, 2, -1, 1])
    side = X @ plane
    X -= np.outer(0.999 * side * (np.abs(side) < 1.5), plane) / 7  # half the rows hug the plane
    problem = om.Problem(X, side > 0, om.Skeleton.tree(2), splits="oblique", split_cost=0)
    result = om.solve(problem, om.oct_h(), presolve=False)
    assert (result.status, result.objective) == ("optimal", 0) and result.start_objective > 0
    assert result.solver_status == "Interrupted by user"


def test_a_bare_leaf_beats_a_root_that_costs(solver):
    result = milp_only(line(split_cost=0.6), solver=solver)
    assert (result.status, result.nodes, result.objective) == ("optimal", 0, 0.5)


def test_a_tiny_node_cost_is_not_lost_in_a_gap(solver):
    result = milp_only(line(2, split_cost=4e-6), solver=solver, start=None)
    assert (result.status, result.nodes) == ("optimal", 1)


@pytest.mark.parametrize("seed", range(20))
def test_rounding_a_bound_up_never_passes_an_objective(seed):
    problem = tiny_problem(seed, "1-2-2")
    granularity = Granularity(problem)
    for objective in {problem.objective(random_diagram(problem, draw)) for draw in range(20)}:
        assert granularity.round_up(objective + 1e-7) <= objective + 2e-7
        assert granularity.round_up(objective - granularity.safe_gap) == pytest.approx(
            objective, abs=1e-6
        )


@pytest.mark.parametrize("presolve", [True, False])
@pytest.mark.parametrize("splits", ["axis", "oblique"])
@pytest.mark.parametrize(
    ("X", "y", "skeleton", "errors"),
    [
        ([[0], [1]], "aa", "1-2", 0),
        ([[3]], "a", "1", 0),
        ([[7, 0], [7, 0], [7, 0]], "aab", "1-2", 1),
        ([[0, 5], [0, 5], [1, 5], [1, 5]], "aabb", "1", 0),
    ],
)
def test_awkward_data_simply_works(X, y, skeleton, errors, splits, presolve):
    result = om.solve(om.Problem(X, list(y), skeleton, splits=splits), presolve=presolve)
    assert result.status.startswith("optimal")
    assert result.errors == errors


def test_idle_splits_are_removed_and_thresholds_centred():
    result = milp_only(line(3))
    assert [node.split for node in result.diagram.nodes.values()] == [om.Split.axis(0, 1.5)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time_limit": 0}, "time_limit must be"),
        ({"time_limit": math.nan}, "time_limit must be"),
        ({"timelimit": 1}, "Did you mean 'time_limit'"),
        ({"gap": 5}, "gap must be"),
        ({"threads": 0}, "threads must be"),
        ({"formulation": "od"}, "Did you mean 'odd'"),
        ({"start": "serch"}, "Did you mean 'search'"),
        ({"start": 3}, "start must be"),
        ({"solver": None, "start": None}, "nothing would run"),
        ({"log": "/no/such/folder/log"}, "Cannot write the log"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(om.InputError, match=message):
        om.solve(line(), **options)


def test_a_scikit_learn_tree_or_a_function_is_a_start():
    problem = bundled("wine", 3, alpha=0)
    tree = DecisionTreeClassifier(max_depth=3, random_state=0)
    tree.fit(problem.X, np.array(problem.classes)[problem.y])
    for start in (tree, lambda _: tree):
        result = om.solve(problem, solver=None, presolve=False, start=start)
        assert list(result.predict(problem.X)) == list(tree.predict(problem.X))
    with pytest.raises(om.InputError, match="deeper skeleton"):
        om.solve(problem.replace(skeleton="1"), start=tree)


def test_a_start_function_that_never_returns_is_stopped():
    def endless(_):
        while True:
            time.sleep(0.01)

    result = om.solve(line(), start=endless, time_limit=0.5)
    assert (result.status, result.stop_reason) == ("feasible", "time_limit")


def test_a_block_that_never_finishes_is_stopped():
    def endless(b, model, problem):
        while True:
            time.sleep(0.01)

    endless.restricts = False
    result = milp_only(xor(), om.odd().add(slow=endless), start=brute_force(xor())[1], time_limit=2)
    assert (result.status, result.stop_reason, result.errors) == ("feasible", "too_large", 0)


def test_a_model_too_large_to_build_leaves_the_time_to_the_search():
    result = om.solve(noise(20_000, "1-2-4-4-4", features=20), "odd", time_limit=2)
    assert (result.status, result.stop_reason, result.model_size) == ("feasible", "too_large", {})
    assert "No solver ran" in result.notes[-1]


def test_a_short_limit_returns_a_usable_model():
    result = om.solve(bundled("breast-cancer", 4), time_limit=2)
    assert (result.status, result.stop_reason) == ("feasible", "time_limit")
    assert result.errors < 60


def test_the_same_seed_and_iterations_give_the_same_diagram():
    first, second = (om.solve(noise(200), solver=None, iterations=300, seed=3) for _ in "12")
    assert first.diagram == second.diagram


def test_the_result_pickles_prints_and_escapes():
    result = om.solve(line(rules=[om.rules.banned_features([])]), presolve=False)
    assert pickle.loads(pickle.dumps(result)) == result
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["status"] == "optimal"
    assert "0 errors in 4 samples" in result.summary()
    assert result.trace.objective.dropna().is_monotonic_decreasing
    assert {"search", "build", "solve"} <= result.times.keys()
    labelled = column([0, 1], ["<b>", "x"], rules=[om.rules.min_recall("<b>", 1)])
    assert "<b>" not in om.solve(labelled)._repr_html_()


def test_progress_reports_phases_and_incumbents(capsys):
    states = []
    result = om.solve(xor(), presolve=False, progress=states.append)
    assert {"search", "build", "solve"} <= {state.phase for state in states}
    assert (states[-1].objective, states[-1].gap) == (result.objective, 0)
    om.solve(xor(), progress=True)
    assert "best 0.000000" in capsys.readouterr().err


def test_another_thread_can_stop_a_solve(solver):
    stop, results = threading.Event(), []

    def watch(state):
        if state.phase == "solve":
            threading.Timer(0.3, stop.set).start()

    def work():
        problem = noise(24, "1-2-2")
        results.append(
            milp_only(problem, solver=solver, stop=stop, progress=watch, start="initial")
        )

    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    assert (results[0].stop_reason, results[0].status) == ("interrupt", "feasible")


SCRIPT = """
import sys
from tests.cases import milp_only, noise
def tell(state):
    print(state.phase, flush=True)
problem = noise(int(sys.argv[2]), "1-2-2")
result = milp_only(problem, solver=sys.argv[1], start="initial", progress=tell, time_limit=600)
import psutil
print(result.stop_reason, result.nodes > 0, len(psutil.Process().children()))
"""


def solving(solver, rows):
    process = subprocess.Popen(
        [sys.executable, "-c", SCRIPT, solver, str(rows)],
        stdout=subprocess.PIPE,
        text=True,
    )
    phases = (line for line in process.stdout if line == "solve\n")
    for _ in range(3):
        next(phases)
    return process


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_ctrl_c_returns_the_best_diagram_and_leaves_no_process(solver):
    with solving(solver, 24 if solver == "gurobi" else 150) as process:
        process.send_signal(signal.SIGINT)
        assert process.stdout.readlines()[-1].split() == ["interrupt", "True", "0"]


@pytest.mark.skipif(sys.platform != "linux", reason="relies on the parent-death signal")
@pytest.mark.slow
def test_a_killed_program_takes_its_solver_with_it():
    with solving("highs", 150) as process:
        while not (children := psutil.Process(process.pid).children()):
            next(process.stdout)  # the root LP comes first, and may need no worker
        process.kill()
    assert children
    alive = psutil.wait_procs(children, timeout=60)[1]
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)


def test_the_alpha_path_gives_a_frontier():
    problem = bundled("iris", "1-2-4")
    path = om.alpha_path(problem, [0.01, 0.5, 3], time_limit=600)
    assert path.nodes.is_monotonic_decreasing
    assert path.errors.is_monotonic_increasing
    assert path.frontier.all()
    for row in path.itertuples():
        at_alpha = problem.replace(alpha=row.alpha)
        assert row.objective == pytest.approx(min(map(at_alpha.objective, path.diagram)))


def test_no_hopeless_model_is_built_beside_an_exact_search():
    problem = noise(400, "1-2-4-4-4", features=6)
    result = om.solve(problem, start=problem.constant(0), time_limit=2)
    assert (result.status, result.stop_reason, result.model_size) == ("feasible", "time_limit", {})
    assert "the searches do better" in result.notes[-1]
