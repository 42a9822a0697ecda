"""The local search against brute force, the problem's own objective and the thesis's heuristic."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.data import parts, reference
from oddmodels.core import Leaf, Node, Problem, Skeleton, Split
from oddmodels.errors import InputError
from oddmodels.testing.brute_force import brute_force
from tests.needs import need_shared
from tests.warmstart.problems import LARGE, SMALL, noisy_problem, random_problem, random_rules
from warmstart.budget import Budget
from warmstart.construction import Construction
from warmstart.search import LocalSearch

seeds = st.integers(0, 10**6)


def search(problem, iterations=3_000, **options):
    return LocalSearch().run(problem, Budget(iterations=iterations, stagnation=False), **options)


@given(seeds, st.sampled_from([5, 63, 64, 65, 200, 513, 700]), st.integers(1, 60))
def test_every_diagram_is_legal_and_has_the_claimed_objective(seed, rows, thresholds):
    problem, seen = random_problem(seed, rows, LARGE), []
    found = LocalSearch(thresholds).run(
        problem, Budget(iterations=1_500), seed=seed, on_improve=lambda *pair: seen.append(pair)
    )
    for diagram, objective in [*seen, (found.diagram, found.objective)]:
        assert problem.place(diagram) == diagram
        assert problem.objective(diagram) == pytest.approx(objective, abs=1e-12)


@pytest.mark.parametrize("rules", [None, random_rules])
@pytest.mark.parametrize("seed", range(6))
def test_diagrams_are_injectable(seed, rules):
    import pyomo.environ as pyo

    from oddmodels import inject, odd

    problem = random_problem(seed, 25, LARGE[:-1], rules)
    found = search(problem)
    if found.diagram is None or not found.diagram.nodes:
        problem = problem.replace(rules=(), alpha=0, cost_matrix=None)
        found = search(problem)
    if not found.diagram.nodes:
        pytest.skip("ODD has no point for a bare leaf")
    model = odd().build(problem)
    inject(model, found.diagram)
    (objective,) = model.component_data_objects(pyo.Objective, active=True)
    assert pyo.value(objective) == pytest.approx(found.objective)
    for row in model.component_data_objects(pyo.Constraint, active=True):
        assert row.slack() >= -1e-6, row.name


@pytest.mark.parametrize("seed", range(40))
def test_tiny_problems_are_solved(seed):
    problem = random_problem(seed, 7, SMALL)
    best = brute_force(problem)[0]
    found = LocalSearch().run(problem, Budget(iterations=500_000, stagnation=False, target=best))
    assert found.objective == pytest.approx(best)


def test_exclusive_or_needs_a_root_that_gains_nothing():
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 25)
    problem = Problem(X, X[:, 0] ^ X[:, 1])
    diagram = LocalSearch()(problem)
    assert (problem.errors(diagram), len(diagram.nodes)) == (0, 3)


def test_a_node_is_shared_across_layers_through_a_pass_through_node():
    X = np.array(np.meshgrid(*[[0, 1]] * 4)).reshape(4, -1).T
    problem = Problem(X, (X[:, 0] & X[:, 1]) | (X[:, 2] & X[:, 3]), "1-2-1-1")
    diagram = LocalSearch()(problem)
    assert (problem.errors(diagram), len(diagram.nodes)) == (0, 5)


def test_a_threshold_missing_from_the_table_is_found():
    problem = Problem(np.arange(5_000.0)[:, None], np.arange(5_000) >= 1_237, "1")
    found = LocalSearch(thresholds=4).run(problem, Budget(iterations=200))
    assert found.diagram.nodes[0].split == Split.axis(0, 1_236.5)


@given(seeds)
def test_thresholds_lie_midway_between_the_rows_that_reach_the_node(seed):
    problem = random_problem(seed, 80, LARGE)
    routing = problem.route(search(problem, 1_000).diagram)
    for u, node in routing.diagram.nodes.items():
        if not node.split.is_constant:
            low, high = (node.split.score(problem.X, routing.rows[u, side]) for side in (0, 1))
            assert node.split.threshold == pytest.approx((low.max() + high.min()) / 2)


def test_neighbouring_and_huge_floats_are_separated():
    X = np.array([-1.7e308, 1.0, math.nextafter(1.0, 2), 1.7e308])[:, None]
    problem = Problem(X, [1, 0, 1, 0], alpha=0)
    assert problem.errors(search(problem).diagram) == 0


def test_free_nodes_that_earn_nothing_are_dropped():
    problem = noisy_problem(150, skeleton=Skeleton.tree(5), alpha=0)
    diagram = search(problem).diagram
    for u, node in diagram.nodes.items():
        for side, target in enumerate(node.targets):
            if isinstance(target, Leaf):
                without = diagram.with_nodes({**diagram.nodes, u: Node.passing_to(target, side)})
                assert problem.errors(without) > problem.errors(diagram)


def test_a_bare_leaf_wins_when_nodes_are_dear():
    assert search(noisy_problem(split_cost=0.6)).diagram.nodes == {}


@pytest.mark.parametrize("skeleton", ["1-2-4-4-4", "1-2" + "-4" * 63, Skeleton.tree(7)])
@pytest.mark.parametrize("costs", [{}, {"class_weight": {0: 5}}])
def test_it_beats_the_construction(skeleton, costs):
    problem = noisy_problem(skeleton=skeleton, **costs)
    assert (
        search(problem, 60_000).objective
        < Construction().run(problem, Budget(iterations=20)).objective
    )


def test_it_resumes_from_a_start():
    problem = noisy_problem()
    good = search(problem, 50_000)
    u, node = next(iter(good.diagram.nodes.items()))
    moved = Node(Split.axis(node.split.features[0], node.split.threshold + 0.3), *node.targets)
    damaged = good.diagram.with_nodes({**good.diagram.nodes, u: moved})
    assert problem.objective(damaged) > good.objective
    assert search(problem, 1_000, starts=[damaged]).objective <= good.objective + 1e-12
    assert search(problem, 1_000).objective > good.objective


def test_an_easy_problem_stagnates_early_and_a_hard_one_goes_on():
    hard, budget = noisy_problem(), Budget(iterations=150_000)
    easy = Problem(hard.X, (hard.X[:, 0] > 0) & (hard.X[:, 1] > 0))
    assert LocalSearch().run(easy, budget).stop == "stagnation"
    assert LocalSearch().run(hard, budget).stop == "iterations"


def test_a_bad_option_is_refused():
    with pytest.raises(InputError, match="thresholds"):
        LocalSearch(thresholds=0)


@pytest.mark.slow
def test_proven_optimal_trees_of_depth_two_are_found():
    need_shared("reference")
    for row in reference("optimal-trees").query("depth == 2").itertuples():
        problem = Problem(*parts(row.dataset)[0], Skeleton.tree(2), alpha=0)
        budget = Budget(iterations=1_000_000, stagnation=False, target=row.errors / row.rows)
        assert problem.errors(LocalSearch().run(problem, budget).diagram) == row.errors, row.dataset


def test_a_seeded_search_is_reproducible_however_it_is_sliced(monkeypatch):
    problem = noisy_problem(skeleton=Skeleton.tree(6))
    first = search(problem, 20_000, threads=2)
    monkeypatch.setattr("warmstart.worker_pool._SLICE", 20_000)
    assert search(problem, 20_000, threads=2) == first
    assert problem.objective(first.diagram) == pytest.approx(first.objective)
