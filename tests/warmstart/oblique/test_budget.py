"""The oblique search as a `Heuristic`: limits, starts, threads and reports."""

import pickle
import threading

import numpy as np
import pytest

from oddmodels.core import Leaf, Node, Problem, Split
from oddmodels.errors import InputError
from tests.warmstart.oblique.cases import noisy, search
from warmstart.budget import Budget, Heuristic
from warmstart.oblique import ObliqueSearch


@pytest.fixture(scope="module")
def problem():
    return Problem(*noisy(), "1-2-3", splits="oblique")


@pytest.fixture(autouse=True)
def leaves_no_thread():
    before = set(threading.enumerate())
    yield
    assert set(threading.enumerate()) <= before


def test_is_a_picklable_and_callable_heuristic():
    heuristic = pickle.loads(pickle.dumps(ObliqueSearch()))
    assert isinstance(heuristic, Heuristic)
    problem = Problem([[0, 1], [1, 2], [1, 0], [2, 1]], [0, 0, 1, 1], "1", splits="oblique")
    assert problem.errors(heuristic(problem)) == 0


@pytest.mark.parametrize("threads", [1, 3])
def test_seed_and_iterations_decide_the_diagram(problem, threads):
    budget = Budget(iterations=40)
    first = search(problem, budget, seed=5, threads=threads)
    assert (first.iterations, first.stop) == (40, "iterations")
    assert first == search(problem, budget, seed=5, threads=threads, on_improve=lambda *_: None)
    assert first.diagram != search(problem, budget, seed=6, threads=threads).diagram


@pytest.mark.parametrize("seconds", [0, 0.2])
@pytest.mark.parametrize("threads", [1, 2])
def test_time_limit(problem, seconds, threads):
    found = search(problem, Budget(seconds, stagnation=False), threads=threads)
    assert found.stop == "time_limit"
    assert found.diagram is not None


@pytest.mark.parametrize("threads", [1, 2])
def test_target(problem, threads):
    found = search(problem, Budget(target=0.2, stagnation=False), threads=threads)
    assert found.stop == "target"
    assert found.objective <= 0.2 + 1e-12


@pytest.mark.parametrize("threads", [1, 2])
def test_reports_come_in_the_calling_thread_and_can_cancel(problem, threads):
    seen = []

    def watch(diagram, objective):
        assert threading.current_thread() is threading.main_thread()
        assert objective == problem.objective(diagram)
        seen.append(objective)

    budget = Budget(stagnation=False, cancelled=lambda: len(seen) > 2)
    found = search(problem, budget, threads=threads, on_improve=watch)
    assert found.stop == "interrupt"
    assert seen == sorted(set(seen), reverse=True)
    assert found.objective == pytest.approx(seen[-1])


@pytest.mark.parametrize("threads", [1, 2])
def test_an_interrupt_in_a_report_ends_the_search(problem, threads):
    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        search(problem, Budget(stagnation=False), threads=threads, on_improve=interrupt)


def test_a_start_is_never_lost(problem):
    good = search(problem, Budget(iterations=300))
    for budget in (Budget(0), Budget(iterations=0), Budget(iterations=1)):
        assert search(problem, budget, seed=9, starts=[good.diagram]).objective <= good.objective


def test_the_search_goes_on_from_a_start():
    # A chequerboard gives a descent no hint, but one misplaced threshold is mended at once.
    X = np.random.default_rng(0).normal(size=(400, 6))
    problem = Problem(X, X[:, :3].prod(axis=1) > 0, "1-2-2", splits="oblique", alpha=0)
    start = problem.diagram(
        {
            0: Node(Split.axis(0, 0), 1, 2),
            1: Node(Split.axis(1, 0), 4, 3),
            2: Node(Split.axis(1, 0), 3, 4),
            3: Node(Split.axis(2, 0), Leaf(1), Leaf(0)),
            4: Node(Split.axis(2, 0.5), Leaf(0), Leaf(1)),
        }
    )
    assert problem.objective(start) > 0
    assert search(problem, Budget(iterations=1)).objective > 0
    assert search(problem, Budget(iterations=1), starts=[start]).objective == 0


def test_an_easy_problem_ends_at_once():
    X, _ = noisy()
    found = search(Problem(X, X[:, 0] > X[:, 1], "1", splits="oblique", split_cost=0.01), Budget())
    assert found.objective == 0.01
    assert found.iterations < 20


def test_bad_input(problem):
    with pytest.raises(InputError, match="splits='oblique'"):
        search(problem.replace(splits="axis"), Budget())
    with pytest.raises(InputError, match="threads"):
        search(problem, Budget(), threads=0)
