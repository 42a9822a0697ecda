"""Stopping early, odd input, and loading the kernels."""

import itertools
import math
import subprocess
import sys

import numpy as np
import pytest

from formulations.core import Problem, Skeleton
from formulations.errors import InputError
from oddmodels.exact import meter, prepare, search_by_size
from tests.exact.enumeration import least_by_size, random_problem


def noisy(rows, features, **settings):
    rng = np.random.default_rng(0)
    X = rng.random((rows, features))
    return Problem(X, X[:, 0] + X[:, 1] + rng.random(rows) > 1.5, **settings)


def test_bounds_hold_wherever_it_stops(monkeypatch):
    monkeypatch.setattr(meter, "QUANTUM", 1)
    stops = set()
    for seed in range(12):
        problem = random_problem(seed, ["1-2-2", 3], (20, 24), (3, 3), (3, 4), alpha=0.05)
        truth = np.array(least_by_size(problem, len(problem.skeleton.nodes)))
        objectives = truth + np.append(0, np.cumsum(problem.node_cost))
        needed = search_by_size(problem, math.inf, seconds=math.inf).work
        for work in np.geomspace(1, needed, 15):
            found = search_by_size(problem, math.inf, seconds=math.inf, work=int(work))
            stops.add(found.stop)
            assert np.all(found.lower <= truth + 1e-9)
            best = problem.objective(found.diagrams[-1])
            assert objectives[: found.settled + 1].min() >= best - 1e-9
    assert stops >= {"time_limit", "hopeless"}


def test_work_limit_is_deterministic():
    problem = noisy(200, 5)
    first, second = (search_by_size(problem, 1, seconds=math.inf, work=10**7) for _ in range(2))
    assert first == second
    assert first.stop != "finished"


def test_hopeless_size_hands_most_of_the_budget_back():
    found = search_by_size(noisy(300, 30), math.inf, seconds=math.inf, work=4 * 10**8)
    assert found.stop == "hopeless"
    assert found.work < 3 * 10**8


def test_sizes_out_of_reach_still_get_a_bound():
    found = search_by_size(noisy(200, 4), math.inf, seconds=math.inf, work=10**9)
    assert found.stop == "hopeless"
    assert found.lower[found.settled + 1] > 0


def test_no_time_leaves_what_identical_rows_force():
    problem = Problem([[0], [0], [1], [1], [2]], [0, 1, 0, 0, 1])
    found = search_by_size(problem, math.inf, seconds=0)
    assert (found.stop, found.settled) == ("time_limit", 0)
    assert found.lower == pytest.approx([0.4] + [0.2] * 15)


def test_large_data_is_polled_throughout():
    problem, polls = noisy(30_000, 20), itertools.count()
    found = search_by_size(problem, math.inf, seconds=math.inf, cancelled=lambda: next(polls) > 150)
    assert found.stop == "interrupt"
    assert found.settled >= 1
    assert found.work < 150 * 4 * meter.QUANTUM


def test_ctrl_c_keeps_what_was_found():
    polls = itertools.count()

    def ctrl_c():
        if next(polls) > 20:
            raise KeyboardInterrupt

    found = search_by_size(noisy(200, 5), math.inf, seconds=math.inf, cancelled=ctrl_c)
    assert found.stop == "interrupt"
    assert found.settled >= 2


def test_progress_follows_each_size():
    seen = []
    found = search_by_size(noisy(60, 3), 1, seconds=math.inf, max_nodes=3, on_progress=seen.append)
    assert [step.settled for step in seen] == [1, 2, 3]
    assert seen[-1] == found


@pytest.mark.parametrize(
    ("X", "y", "cost"),
    [
        ([[0], [1]], [0, 0], 0),
        ([[0]], [0], 0),
        ([[1, 2]] * 3, [0, 1, 1], 1 / 3),
        ([[0], [0], [1], [1]], [0, 1, 0, 1], 0.5),
    ],
)
def test_nothing_to_split(X, y, cost):
    found = search_by_size(Problem(X, y), math.inf, seconds=math.inf)
    assert (found.stop, found.settled) == ("finished", 15)
    assert found.lower == pytest.approx([cost] * 16)
    assert [len(diagram.nodes) for diagram in found.diagrams] == [0]


def test_neighbouring_and_extreme_floats_are_separated():
    X = np.array([[-1e308], [1.0], [np.nextafter(1, 2)], [1e308]])
    problem = Problem(X, [0, 1, 0, 1], alpha=0.01)
    assert problem.errors(search_by_size(problem, 1, seconds=math.inf).diagrams[-1]) == 0


def test_costs_of_very_different_sizes():
    problem = noisy(20, 2, skeleton="1-2-1", alpha=0, cost_matrix=[[0, 1e6], [0.37, 0]])
    found = search_by_size(problem, math.inf, seconds=math.inf)
    assert found.lower == pytest.approx(least_by_size(problem, 4), abs=1e-8)
    assert found.settled == 4


@pytest.mark.parametrize("skeleton", [Skeleton.tree(12), "1-2-1000", "-".join("1" * 300)])
def test_huge_skeletons(skeleton):
    problem = noisy(20, 2, skeleton=skeleton, alpha=0)
    found = search_by_size(problem, math.inf, seconds=math.inf, work=10**8)
    assert found.settled >= 3
    assert found.lower[-1] <= problem.objective(found.diagrams[-1]) + 1e-9


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({"splits": "oblique"}, {}, "axis-parallel"),
        ({}, {"incumbent": math.nan}, "numbers"),
        ({}, {"max_nodes": -1}, "max_nodes"),
    ],
)
def test_bad_input(settings, arguments, message):
    with pytest.raises(InputError, match=message):
        search_by_size(noisy(10, 2, **settings), **{"incumbent": 1, "seconds": 1} | arguments)


def test_a_fresh_process_runs_from_the_cache():
    prepare(None, print)
    script = """
from formulations.core import Problem
from oddmodels.exact import kernels, prepare, search_by_size
prepare(None, print)
problem = Problem([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
print(search_by_size(problem, 1, seconds=1e9).settled)
print(len(kernels.scan.signatures), len(kernels.two_layers.signatures))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "15\n1 1\n", done.stderr
