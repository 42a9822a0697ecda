"""What the oblique search finds, against brute force and planted or published optima."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_iris

from oddmodels.core import Problem, Skeleton
from oddmodels.testing.brute_force import brute_force
from tests.needs import need_shared
from tests.warmstart.oblique.cases import SKELETONS, grid, noisy, search
from warmstart.budget import Budget
from warmstart.construction import Construction


@pytest.mark.parametrize("seed", range(20))
def test_equals_brute_force_under_any_costs(seed):
    rng = np.random.default_rng(seed)
    X, y = grid(seed, classes=3)
    classes = len(set(y))
    costs = [
        {"alpha": 0},
        {"alpha": 0.2, "class_weight": "balanced"},
        {"split_cost": 0.05, "sample_weight": rng.integers(0, 5, len(y))},
        {"cost_matrix": rng.integers(0, 6, (classes, classes))},
    ]
    problem = Problem(X, y, SKELETONS[seed % 5], splits="oblique", **costs[seed % 4])
    found = search(problem, Budget(), seed=seed)
    assert found.stop == "stagnation"
    assert found.objective == pytest.approx(brute_force(problem)[0])


@pytest.mark.parametrize(
    ("X", "y", "skeleton", "errors"),
    [
        ([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], "1", 1),
        ([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], "1-1", 0),
        ([[0], [1], [2], [3], [1e10]], [0, 0, 1, 1, 0], "1-1", 0),
        ([[0, 1], [1, 2], [1, 0], [2, 1], [1e10, 0], [0, 1e10]], [0, 0, 1, 1, 1, 0], "1", 0),
        ([[0, 1], [1, 2], [1, 0], [2, 1], [1e300, 0], [-1e300, 0]], [0, 0, 1, 1, 1, 0], "1", 0),
        ([[0, 0], [1, 1], [3, 3], [7, 7]], [0, 1, 0, 1], "1", 1),
        ([[5, 5]] * 5, [0, 1, 1, 0, 1], "1-2", 2),
        ([[0, 7], [0, 7], [1, 7], [1, 7], [1, 7]], [0, 0, 1, 1, 0], "1-2", 1),
        ([[0], [1]], ["a", "a"], "1-2", 0),
        ([[3]], ["a"], "1", 0),
    ],
)
@pytest.mark.filterwarnings("error")
def test_awkward_data(X, y, skeleton, errors):
    problem = Problem(X, y, skeleton, splits="oblique", alpha=0)
    assert problem.errors(search(problem, Budget()).diagram) == errors


def test_separates_random_labels_with_more_features_than_rows():
    rng = np.random.default_rng(0)
    problem = Problem(rng.normal(size=(200, 400)), rng.integers(0, 2, 200), "1", splits="oblique")
    assert search(problem, Budget(iterations=200, target=0)).objective == 0


def test_shares_nodes_where_no_tree_fits():
    # The parity of three hyperplanes takes seven nodes in a tree, and five in a diagram.
    corners = np.array(list(itertools.product([-1, 1], repeat=3))).repeat(8, axis=0)
    rng = np.random.default_rng(0)
    X = (corners * rng.uniform(0.5, 3, corners.shape)) @ rng.normal(size=(3, 3))
    problem = Problem(X, corners.prod(axis=1), "1-2-2", splits="oblique", alpha=0)
    assert search(problem, Budget(iterations=20_000, target=0, stagnation=False)).objective == 0


def test_hyperplanes_keep_only_the_features_that_matter_and_sit_mid_gap():
    X = np.random.default_rng(0).normal(size=(400, 12))
    X = X[abs(X[:, 3] - X[:, 8]) > 0.2]
    X[:, 5] = 1
    problem = Problem(X, X[:, 3] > X[:, 8], "1-2", splits="oblique")
    (node,) = search(problem, Budget()).diagram.nodes.values()
    assert node.split.features == (3, 8)
    margin = node.split.score(problem.X) - node.split.threshold
    assert margin[margin > 0].min() == pytest.approx(-margin[margin < 0].max())


@pytest.mark.parametrize(("factor", "shift"), [(1e6, 0), (1e-6, 0), (1, 1000), (1e6, -3e7)])
def test_units_do_not_change_predictions(factor, shift):
    X, y = noisy()
    moved = X.copy()
    moved[:, 1] = X[:, 1] * factor + shift
    first, second = (
        search(Problem(A, y, "1-2-2", splits="oblique"), Budget(iterations=60)).diagram.predict(A)
        for A in (X, moved)
    )
    assert (first == second).all()


def test_one_iteration_is_no_worse_than_an_axis_parallel_construction():
    X = np.random.default_rng(0).random((300, 20))
    problem = Problem(X, (X[:, 0] > 0.3) ^ (X[:, 1] > 0.7), Skeleton.tree(3), splits="oblique")
    axis = Construction(random_splits=False)(problem.replace(splits="axis"))
    assert search(problem, Budget(iterations=1)).objective <= problem.objective(axis)


def test_large_data_reaches_the_planted_diagram():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(12_000, 5))
    sides = X @ rng.normal(size=(5, 2)) > 0
    flipped = rng.random(len(X)) < 0.05
    problem = Problem(X, sides.all(axis=1) ^ flipped, "1-2", splits="oblique", alpha=0)
    assert problem.errors(search(problem, Budget(iterations=15)).diagram) <= 1.05 * flipped.sum()


@pytest.mark.parametrize(
    ("load", "depth", "errors"), [(load_iris, 2, 1), (load_iris, 3, 0), (load_breast_cancer, 2, 0)]
)
def test_known_optima(load, depth, errors):
    problem = Problem(*load(return_X_y=True), Skeleton.tree(depth), splits="oblique", alpha=0)
    assert problem.errors(search(problem, Budget(target=0)).diagram) == errors


@pytest.mark.parametrize("depth", [2, 3, 4])
def test_matches_or_beats_every_published_tree(depth):
    runs = pd.read_csv(need_shared("reference", "published-trees.csv"))
    best = runs[runs.depth == depth].groupby("dataset").best_correct.max().round()
    best["blood-transfusion"] = {2: 610, 3: 615, 4: 623}[depth]
    for name, correct in best.items():
        table = pd.read_csv(need_shared("data", "soct", f"{name}.csv"))
        X, y = table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1]
        problem = Problem(X, y, Skeleton.tree(depth), splits="oblique", alpha=0)
        budget = Budget(iterations=1000, stagnation=False, target=1 - correct / len(y))
        assert search(problem, budget).stop == "target", name


def test_a_feature_that_is_rarely_set_is_found_at_any_scale():
    X = np.column_stack([np.arange(3000) % 7, np.zeros(3000)])
    X[[1, 4], 1] = 1e-12
    y = X[:, 0] + 1e13 * X[:, 1] > 5
    problem = Problem(X, y, "1", splits="oblique")
    assert search(problem, Budget(iterations=100, target=0)).objective == 0
