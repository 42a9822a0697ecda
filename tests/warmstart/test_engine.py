"""The searches as engines: a sink in place of a result, and `spend` in place of a clock."""

import threading

import numpy as np
import pytest

from oddmodels.core import Leaf, Node, Problem, Split
from oddmodels.core.sink import Incumbent
from oddmodels.runtime.effort import Stopped
from tests.warmstart.problems import noisy_problem
from warmstart.search import LocalSearch

both = pytest.mark.parametrize("splits", ["axis", "oblique"])


def search(problem, sink, effort, meanwhile=lambda: None, **options):
    """Search for this effort, and return the amounts that were spent."""
    amounts = []

    def spend(amount):
        assert threading.current_thread() is threading.main_thread()
        amounts.append(amount)
        meanwhile()
        if sum(amounts) > effort:
            raise Stopped

    with pytest.raises(Stopped):
        LocalSearch().search(problem, sink, spend, stagnation=False, **options)
    return list(filter(None, amounts))  # a wait for the compiler spends nothing


@both
def test_equal_effort_gives_the_same_diagram_and_more_effort_a_better_one(splits):
    problem = noisy_problem(splits=splits)
    first, again, longer = (Incumbent(problem) for _ in range(3))
    assert search(problem, first, 3e6) == search(noisy_problem(splits=splits), again, 3e6)
    search(problem, longer, 1.5e8)
    assert first.diagram == again.diagram
    assert longer.objective < first.objective < problem.cost.sum(axis=0).min() - 0.1


@both
def test_what_another_engine_finds_is_taken_up_and_improved(splits):
    # Parity of four features gives no hint, but one misplaced threshold is mended at once.
    X = np.random.default_rng(0).normal(size=(600, 20))
    problem = Problem(X, X[:, :4].prod(axis=1) > 0, "1-2-2-2", splits=splits, alpha=0)
    nodes = {0: Node(Split.axis(0, 0), 1, 2)}
    for j, below in ((1, (3, 4)), (2, (5, 6)), (3, (Leaf(0), Leaf(1)))):
        nodes[2 * j - 1] = Node(Split.axis(j, 0), *below[::-1])
        nodes[2 * j] = Node(Split.axis(j, 0.5 * (j == 3)), *below)
    hint = problem.diagram(nodes)
    sink, alone = Incumbent(problem), Incumbent(problem)
    search(problem, sink, 6e7, lambda: sink.offer(hint))
    search(problem, alone, 6e7)
    assert problem.objective(hint) < 0.2
    assert sink.objective == 0 < min(problem.objective(hint), alone.objective)


@both
@pytest.mark.parametrize("threads", [1, 2])
def test_a_sink_that_refuses_everything_gets_legal_offers_all_the_same(splits, threads):
    problem, offers, before = noisy_problem(splits=splits), [], threading.active_count()
    sink = Incumbent(problem)
    sink.offer = offers.append
    search(problem, sink, 3e7, threads=threads)
    assert all(problem.place(diagram) == diagram for diagram in offers)
    assert min(map(problem.objective, offers)) < 0.3
    assert threading.active_count() == before


@both
def test_it_returns_when_the_bound_rises_to_the_incumbent(splits):
    problem = noisy_problem(splits=splits)
    sink = Incumbent(problem)

    def spend(effort):
        sink.bound = sink.objective if sink.objective < 0.3 else 0

    LocalSearch().search(problem, sink, spend, stagnation=False)
    assert sink.objective < 0.3


@both
def test_large_data_gets_a_good_diagram_for_less_than_sorting_it_costs(splits):
    problem = noisy_problem(100_000, splits=splits)
    sink = Incumbent(problem)
    search(problem, sink, 40 * problem.X.size)
    assert sink.objective < 0.28
