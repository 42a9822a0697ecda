"""Stopping, odd data and bad input."""

import math
import signal
import threading

import numpy as np
import pytest

from oddmodels.core import Problem, Skeleton
from oddmodels.errors import InputError
from oddmodels.exact import ExactSearch, engine, prove, worker
from oddmodels.ledger import Ledger, run_alone
from oddmodels.runtime.effort import Stopped, unmetered
from tests.exact.enumeration import least_by_size, random_problem


def noisy(rows, features, **settings):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, features))
    return Problem(X, X[:, 0] * X[:, 1] + rng.normal(size=rows) > 0, **settings)


def stopped_after(problem, effort, threads=1):
    """The ledger, and each effort that was reported."""
    ledger, efforts = Ledger(problem, threads=threads), []

    def spend(more):
        efforts.append(more)
        if sum(efforts) > effort:
            raise Stopped

    with pytest.raises(Stopped):
        prove(problem, ledger, spend)
    return ledger, efforts


def test_bounds_hold_wherever_it_stops(monkeypatch):
    monkeypatch.setattr(worker, "QUANTUM", 500)
    monkeypatch.setattr(engine, "FIRST_ROUND", 2000)
    unproven = 0
    for seed in range(4):
        problem = random_problem(seed, ["1-2-2", 3], (20, 24), (3, 3), (3, 3), alpha=0.01)
        least = np.array(least_by_size(problem, 5))
        for effort in (1e4, 3e4, 1e5):
            ledger = run_alone(prove, problem, effort=effort)
            assert np.all(ledger.sizes[:6] <= least + 1e-9)
            unproven += not ledger.proven
    assert unproven >= 4


def test_the_same_effort_gives_the_same_answer():
    (one, some), (other, others) = (stopped_after(noisy(200, 5), 3e7) for _ in range(2))
    assert (one.diagram, one.bound, some) == (other.diagram, other.bound, others)


def test_the_bound_keeps_rising_where_no_proof_is_in_reach(monkeypatch):
    monkeypatch.setattr(engine, "FIRST_ROUND", 1e6)
    problem = noisy(300, 4)
    early, late = (stopped_after(problem, effort)[0] for effort in (1e7, 1e8))
    assert 0 < early.bound < late.bound < late.objective
    assert late.sizes[late.open_sizes()[0] + 1] > 0


def test_large_data_reports_its_effort_throughout():
    ledger, efforts = stopped_after(noisy(40_000, 10), 2e8)
    assert max(efforts) < 5e6
    assert ledger.diagram.nodes


def test_a_stop_ends_all_threads():
    before = threading.active_count()
    stopped_after(noisy(300, 10), 5e7, threads=3)
    assert threading.active_count() == before


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
def test_ctrl_c_in_compiled_code_is_not_lost():
    search = ExactSearch(noisy(300, 10), unmetered)
    expected = search.least(3)
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            search.search(15, lambda: 0.25, lambda *found: None, effort=1e10)
    finally:
        signal.signal(signal.SIGVTALRM, previous)
    assert search.least(3) == expected


def test_a_refused_diagram_still_ends_the_search():
    problem = noisy(40, 2, skeleton="1-2-1")
    ledger = Ledger(problem)
    ledger.feasibility = lambda routing, objective: False
    prove(problem, ledger, unmetered)
    assert ledger.diagram is None
    assert ledger.bound == pytest.approx(run_alone(prove, problem).objective)


@pytest.mark.parametrize(
    ("X", "y", "cost"),
    [
        ([[1], [1], [1]], [0, 1, 1], 1 / 3),
        ([[1], [2]], [0, 0], 0),
        ([[1], [1], [2], [2]], [0, 1, 0, 1], 0.5),
    ],
)
def test_nothing_to_split(X, y, cost):
    ledger = run_alone(prove, Problem(X, y))
    assert (ledger.status, ledger.objective) == ("optimal", pytest.approx(cost))


def test_neighbouring_and_extreme_floats_are_separated():
    X = np.array([[-1e308], [1.0], [np.nextafter(1, 2)], [1e308]])
    problem = Problem(X, [0, 1, 0, 1], alpha=0.01)
    assert problem.errors(run_alone(prove, problem).diagram) == 0


@pytest.mark.parametrize("costs", [(1e6, 0.37), (3, 2), (2000, 1), (30_000, 1)])
def test_costs_of_very_different_sizes(costs):
    problem = noisy(10, 2, skeleton="1-2-1", cost_matrix=[[0, costs[0]], [costs[1], 0]])
    search = ExactSearch(problem, unmetered)
    found = [search.least(size)[0] for size in range(5)]
    assert found == pytest.approx(least_by_size(problem, 4), abs=1e-8)


@pytest.mark.parametrize("skeleton", [Skeleton.tree(12), [1] * 100, [1, 2000, 2000]])
def test_huge_skeletons(skeleton):
    problem = noisy(12, 2, skeleton=skeleton, alpha=0)
    ledger = run_alone(prove, problem)
    assert (ledger.status, ledger.objective) == ("optimal", 0)


def test_bad_input():
    with pytest.raises(InputError, match="axis-parallel"):
        ExactSearch(noisy(10, 2, splits="oblique"), unmetered)
    with pytest.raises(InputError, match="tree"):
        ExactSearch(noisy(10, 2), unmetered, price=0.1)
    with pytest.raises(InputError, match="at most 64"):
        ExactSearch(noisy(10, 2, skeleton=[1, *[4] * 30]), unmetered).least(65, math.inf)
