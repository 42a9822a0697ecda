"""The construction against the thesis's algorithms written out plainly, and its recordings."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from oddmodels.core import Leaf, Problem, Skeleton
from oddmodels.errors import InfeasibleError, InputError
from tests.warmstart import problems
from tests.warmstart.problems import LARGE, noisy_problem, random_problem
from warmstart.budget import Budget
from warmstart.construction import Construction
from warmstart.heuristics import get_heuristic

seeds = st.integers(0, 10**6)
versions = st.builds(
    Construction,
    pure_flow=st.booleans(),
    purity=st.sampled_from([1.0, 0.8]),
    bottom_up=st.booleans(),
    random_splits=st.booleans(),
    random_merges=st.booleans(),
)


def entropy(labels):
    counts = np.unique(labels, return_counts=True)[1]
    return -(counts * np.log2(counts / counts.sum())).sum()


@given(seeds, versions, st.sampled_from([5, 30, 150]))
def test_diagrams_are_legal_and_recordings_end_at_them(seed, construction, rows):
    problem, budget = random_problem(seed, rows, LARGE), Budget(iterations=4)
    found = construction.run(problem, budget, seed=seed)
    assert problem.place(found.diagram) == found.diagram
    assert problem.objective(found.diagram) == pytest.approx(found.objective, abs=1e-12)
    recording = construction.record(problem, budget, seed)
    assert recording.diagram == recording.steps[-1].diagram == found.diagram


@given(seeds)
def test_each_split_and_merge_is_the_greedy_choice(seed):
    problem = random_problem(seed, 40, ["1-2-2-3-2"]).replace(sample_weight=None, cost_matrix=None)
    X, y, flows, layer = problem.X, problem.y, [], 0
    for step in get_heuristic("initial").record(problem, Budget()).steps:
        if step.kind == "split":
            (v,), routing = step.nodes, step.diagram.route(X)
            rows = routing.rows_at(v)
            sides = [X[rows, j] >= value for j in problem.features for value in X[rows, j]]
            least = min(entropy(y[rows[side]]) + entropy(y[rows[~side]]) for side in sides)
            new = [y[routing.rows[v, side]] for side in (0, 1)]
            assert sum(map(entropy, new)) == pytest.approx(least, abs=1e-4)
            assert step.figures["entropy_gain"] == pytest.approx(entropy(y[rows]) - least, abs=1e-4)
            flows = flows + new if problem.skeleton.layer_of[v] == layer else new
            layer = problem.skeleton.layer_of[v]
        elif step.kind == "merge" and flows:
            pairs = combinations(flows, 2)
            least = min(entropy(np.append(a, b)) - entropy(a) - entropy(b) for a, b in pairs)
            assert step.figures["entropy_increase"] == pytest.approx(least, abs=1e-4)
            flows = []


@pytest.mark.parametrize("weighted", [False, True])
def test_on_a_tree_it_is_cart(weighted):
    weights = np.arange(400) % 5 + 1 if weighted else None
    problem = noisy_problem(skeleton=Skeleton.tree(3), sample_weight=weights)
    cart = DecisionTreeClassifier(criterion="entropy", max_depth=3, random_state=0)
    cart.fit(problem.X, problem.y, weights)
    assert (get_heuristic("pure-flow")(problem).predict(problem.X) == cart.predict(problem.X)).all()


@given(seeds)
def test_pruning_never_raises_the_objective_and_keeps_the_root(seed):
    problem = random_problem(seed, 60, LARGE)
    steps = get_heuristic("bottom-up").record(problem, Budget()).steps
    for before, after in pairwise(steps):
        if "pruned" in after.text:
            assert after.figures["objective"] <= before.figures["objective"] + 1e-9
    assert problem.objective(steps[-1].diagram) <= 1e-9 + problem.objective(
        get_heuristic("initial")(problem)
    )
    assert len(get_heuristic("bottom-up")(problem.replace(split_cost=9)).nodes) == 1


def test_pure_flows_end_at_leaves_and_the_threshold_matters():
    problem = Problem(np.arange(20.0)[:, None], [0] * 10 + [1] * 4 + [0] + [1] * 5, "1-2-2")
    options = {"bottom_up": False, "random_splits": False}
    assert Construction(pure_flow=False, **options)(problem).nodes[0].targets == (1, 2)
    assert Construction(**options)(problem).nodes[0].targets == (Leaf(0), 1)
    assert Construction(purity=0.9, **options)(problem).nodes[0].targets == (Leaf(0), Leaf(1))


def test_a_double_arc_becomes_a_pass_through_node():
    problem = noisy_problem(skeleton="1-1")
    options = {"pure_flow": False, "bottom_up": False, "random_splits": False}
    assert Construction(repair=False, **options)(problem).nodes[0].targets == (1, 1)
    assert Construction(**options)(problem).nodes[0].split.is_constant


@pytest.mark.parametrize("option", ["random_splits", "random_merges"])
def test_each_kind_of_randomness_pays(option):
    problem, plain = noisy_problem(), {"random_splits": False}
    once = Construction(**plain).run(problem, Budget(iterations=100))
    assert once.iterations == 1
    assert problem.objective(Construction(**plain | {option: True})(problem)) < once.objective


def test_the_deep_skeleton_of_the_thesis_fits_a_dnf():
    X = np.random.default_rng(0).integers(0, 2, (900, 16))
    y = X[:, :3].all(axis=1) | X[:, 3:7].all(axis=1) | X[:, 7:10].all(axis=1)
    problem = Problem(X, y, "1-2" + "-4" * 63, alpha=0)
    assert problem.errors(get_heuristic("pure-flow")(problem)) == 0


def test_diagrams_that_break_a_rule_are_passed_over():
    problem = noisy_problem(rules=[problems.never_tests(2)], skeleton="1-2")
    assert Construction()(problem).nodes
    assert problem.meets_rules(Construction()(problem))
    with pytest.raises(InfeasibleError):
        Construction()(noisy_problem(rules=[problems.recall(0, 1), problems.recall(1, 1)]))


@pytest.mark.parametrize(
    "options", [{"purity": 0}, {"feature_ratio": 0.6}, {"feature_ratio": (1, 0.5)}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Construction(**options)
