"""What every heuristic promises about budgets, starts, threads and odd data."""

import math
import pickle
import threading
from itertools import count, pairwise

import numpy as np
import pytest

from oddmodels.core import Problem
from oddmodels.errors import InputError
from tests.warmstart.problems import noisy_problem
from warmstart import worker_pool
from warmstart.budget import Budget, Heuristic
from warmstart.heuristics import get_heuristic, heuristic_names

both = pytest.mark.parametrize(("name", "steps"), [("search", 5_001), ("complete", 51)])
endless = pytest.mark.parametrize("name", ["search", "complete"])
threaded = pytest.mark.parametrize("threads", [1, 3])


@both
@threaded
def test_seed_and_iterations_decide_the_diagram_however_it_is_sliced(
    name, steps, threads, monkeypatch
):
    def run(**options):
        return get_heuristic(name).run(
            problem, Budget(iterations=steps), threads=threads, **options
        )

    problem = noisy_problem()
    first = run(seed=4)
    assert (first.iterations, first.stop) == (steps, "iterations")
    assert len({run(seed=seed).diagram for seed in range(4)}) > 1
    monkeypatch.setattr(worker_pool, "_SLICE", 20_000)
    assert run(seed=4, on_improve=lambda *_: None) == first


@endless
@threaded
@pytest.mark.parametrize("seconds", [0, 0.02])
def test_the_clock_ends_a_run_with_a_diagram(name, threads, seconds):
    problem = noisy_problem()
    found = get_heuristic(name).run(problem, Budget(seconds, stagnation=False), threads=threads)
    assert found.stop == "time_limit"
    assert problem.objective(found.diagram) == pytest.approx(found.objective)


@endless
@threaded
@pytest.mark.parametrize("polls", [0, 2, 12])
def test_cancelling_ends_a_run_in_any_phase(name, threads, polls):
    problem, calls, before = noisy_problem(20_000), count(), threading.active_count()
    budget = Budget(stagnation=False, cancelled=lambda: next(calls) >= polls)
    found = get_heuristic(name).run(problem, budget, threads=threads)
    assert (found.stop, threading.active_count()) == ("interrupt", before)
    assert problem.objective(found.diagram) == pytest.approx(found.objective)


@endless
@threaded
def test_a_target_ends_a_run(name, threads):
    budget = Budget(stagnation=False, target=0.25)
    found = get_heuristic(name).run(noisy_problem(), budget, threads=threads)
    assert found.stop == "target"
    assert found.objective <= 0.25 + 1e-9


@both
@threaded
def test_improvements_arrive_in_order_in_the_calling_thread(name, steps, threads):
    def note(diagram, objective):
        seen.append((objective, threading.current_thread()))

    seen, budget = [], Budget(iterations=4 * steps)
    found = get_heuristic(name).run(noisy_problem(), budget, threads=threads, on_improve=note)
    assert all(before[0] > after[0] for before, after in pairwise(seen))
    assert seen[-1][0] == pytest.approx(found.objective)
    assert {thread for _, thread in seen} == {threading.current_thread()}


@endless
@threaded
def test_an_error_in_a_callback_stops_all_threads(name, threads):
    before = threading.active_count()
    with pytest.raises(ZeroDivisionError):
        get_heuristic(name).run(
            noisy_problem(), Budget(stagnation=False), threads=threads, on_improve=lambda *_: 1 / 0
        )
    assert threading.active_count() == before


@endless
@pytest.mark.parametrize("steps", [0, 1])
def test_the_outcome_is_no_worse_than_a_start(name, steps):
    problem = noisy_problem()
    good = get_heuristic("search").run(problem, Budget(iterations=20_000))
    found = get_heuristic(name).run(problem, Budget(iterations=steps), starts=[good.diagram])
    assert found.objective <= good.objective + 1e-12


@pytest.mark.parametrize("name", heuristic_names())
@pytest.mark.parametrize(
    ("X", "y", "skeleton", "errors"),
    [
        ([[1.0]], ["a"], "1-2", 0),
        ([[1.0], [2.0]], ["a", "a"], "1-2", 0),
        ([[1.0, 5.0]] * 3, [0, 1, 1], "1-2", 1),
        ([[0.0], [0.0], [0.0], [1.0]], [0, 0, 1, 1], "1-2", 1),
        ([[0.0], [1.0], [2.0]], [0, 1, 2], "1", 1),
    ],
)
def test_degenerate_data_simply_works(name, X, y, skeleton, errors):
    problem = Problem(np.array(X), y, skeleton)
    found = get_heuristic(name).run(problem, Budget())
    assert (problem.errors(found.diagram), found.stop) == (errors, "stagnation")


@pytest.mark.parametrize("name", heuristic_names())
def test_heuristics_follow_the_protocol_and_pickle(name):
    heuristic = get_heuristic(name)
    assert isinstance(heuristic, Heuristic)
    assert pickle.loads(pickle.dumps(heuristic)) == heuristic


def test_bad_arguments_are_named():
    with pytest.raises(InputError, match="Did you mean 'randomised'"):
        get_heuristic("randomized")
    with pytest.raises(InputError, match="threads"):
        get_heuristic("search").run(noisy_problem(), Budget(), threads=0)
    with pytest.raises(InputError, match="NaN"):
        get_heuristic("search").run(noisy_problem(), Budget(math.nan))
