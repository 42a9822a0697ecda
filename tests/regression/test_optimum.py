"""Optima and bounds of regression, against enumeration."""

import math
from itertools import combinations

import numpy as np
import pyomo.environ as pyo
import pytest
from sklearn.datasets import load_diabetes
from sklearn.tree import DecisionTreeRegressor

from oddmodels import (
    FormulationError,
    RegressionProblem,
    Skeleton,
    odd_threshold_absolute,
    solve,
    terms,
)
from oddmodels.core.losses import LOSSES
from oddmodels.exact import squared_table
from oddmodels.regression.clusters import Clusters
from oddmodels.rules import max_merges, node_budget
from tests.regression.enumeration import best_tree, least_loss, optimum

SHAPES = [((1,), True), ((1, 2), True), ((1, 2), False), ((1, 1, 1), False), ((1, 2, 1), False)]


def drawn(seed, loss, shapes=SHAPES, rows=7, capped=True):
    """A problem, its optimum, and a function that values a result from its predictions."""
    rng, power = np.random.default_rng(seed), LOSSES[loss].power
    X = rng.integers(3, size=(rows, 2)).astype(float)
    y = rng.normal(size=rows).round(1) * 10.0 ** rng.integers(-6, 7) + rng.choice([0, 100])
    w = np.append([1.0, 2.5, 1.0], rng.integers(3, size=rows - 3)) if seed % 2 else np.ones(rows)
    widths, tree = shapes[rng.integers(len(shapes))]
    cap = [None, None, 2, 3][rng.integers(4)] if capped else None
    budget, price = int(rng.choice([2, 9, 9])), rng.choice([0, 0.02, 0.15])
    nodes = np.arange(sum(widths) + 1)
    if rng.random() < 0.5:
        costs, setting = price * nodes, {"split_cost": price}
    else:
        costs, setting = price * (nodes - 1).clip(0), {"alpha": price * (nodes[-1] - 1)}
    problem = RegressionProblem(
        X,
        y,
        Skeleton(widths, tree),
        loss=loss,
        max_values=cap,
        sample_weight=w,
        rules=[node_budget(budget)] if budget < 9 else [],
        **setting,
    )

    def value(result):
        assert len(set(result.predict(X))) <= (cap or rows) and result.nodes <= budget
        total = w @ np.abs(y - result.predict(X)) ** power
        return total / least_loss(y, w, power) + costs[result.nodes]

    return problem, optimum(X, y, w, widths, tree, power, costs, cap, budget), value


def check(result, best, value):
    assert result.objective == pytest.approx(value(result), abs=1e-6)
    assert result.bound <= best + 1e-6 and result.objective >= best - 1e-6
    assert result.status != "optimal" or result.objective <= best + 2e-6


SEEDS = [*range(12), *(pytest.param(s, marks=pytest.mark.slow) for s in range(12, 40))]


@pytest.mark.parametrize("seed", SEEDS)
def test_squared_loss_has_valid_bounds_and_is_proven_without_a_cap(seed):
    problem, best, value = drawn(seed, "squared")
    result = solve(problem, iterations=2000, time_limit=math.inf)
    check(result, best, value)
    if len(problem.classes) > len(problem.skeleton.nodes):
        assert result.status == "optimal"


@pytest.mark.parametrize("by_pairs", [False, True])
@pytest.mark.parametrize("seed", SEEDS[:4] + SEEDS[12:22])
def test_both_methods_prove_diagrams_with_merged_nodes(seed, by_pairs, monkeypatch):
    monkeypatch.setattr(squared_table, "has_few_splits", lambda *_: by_pairs)
    problem, best, value = drawn(seed, "squared", SHAPES[-1:], rows=9, capped=False)
    result = solve(problem, start=None, time_limit=math.inf)
    check(result, best, value)
    assert result.status == "optimal"


@pytest.mark.parametrize("seed", SEEDS[:6] + SEEDS[12:26])
def test_absolute_loss_is_proven_for_diagrams_too(seed):
    problem, best, value = drawn(seed, "absolute", capped=False)
    result = solve(problem, time_limit=math.inf)
    check(result, best, value)
    assert result.status == "optimal"


@pytest.mark.parametrize("name", ["odd-absolute", "odd-threshold-absolute"])
@pytest.mark.parametrize("seed", SEEDS[:2] + SEEDS[12:15])
def test_a_solver_alone_proves_absolute_loss(seed, name):
    problem, best, value = drawn(seed, "absolute", SHAPES[:3], rows=5)
    result = solve(problem, name, start=None, presolve=False, time_limit=math.inf)
    check(result, best, value)
    assert (result.status, result.bound_source) == ("optimal", "highs")


@pytest.mark.parametrize("by_pairs", [False, True])
@pytest.mark.parametrize("seed", SEEDS[:2] + SEEDS[12:18])
def test_both_methods_find_the_best_deep_tree(seed, by_pairs, monkeypatch):
    monkeypatch.setattr(squared_table, "has_few_splits", lambda *_: by_pairs)
    rng, depth = np.random.default_rng(seed), 4 if seed % 4 == 3 else 3
    X, y = rng.integers([2, 3, 8 if depth == 3 else 3], size=(24, 3)), rng.normal(size=24)
    w, price = rng.uniform(0.1, 2, size=24), [0, 0.03][seed % 2]
    problem = RegressionProblem(X, y, Skeleton.tree(depth), split_cost=price, sample_weight=w)
    result, total = solve(problem, start=None, time_limit=math.inf), least_loss(y, w, 2)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(best_tree(X, y, w, depth, price * total) / total)


@pytest.mark.parametrize("skeleton", [Skeleton.tree(2), Skeleton.tree(3), "1-2-2"], ids=str)
def test_both_methods_agree_beyond_one_word_of_samples_and_splits(skeleton, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.integers(10, size=(150, 5))
    y = (X[:, 0] > 4) * (X[:, 4] > 2) + (X[:, 1] > 6) + rng.normal(size=150) / 2
    problem, results = RegressionProblem(X, y, skeleton, split_cost=0.01), []
    for by_pairs in (False, True):
        monkeypatch.setattr(squared_table, "has_few_splits", lambda *_: by_pairs)
        results.append(solve(problem, start=None, time_limit=math.inf))
    assert [result.status for result in results] == ["optimal"] * 2
    assert results[0].objective == pytest.approx(results[1].objective, abs=1e-9)
    if problem.skeleton.depth == 2:
        total = 150 * y.var()
        best = best_tree(X, y, np.ones(150), 2, 0.01 * total) / total
        assert results[0].objective == pytest.approx(best)


@pytest.mark.parametrize("by_pairs", [False, True])
def test_binarised_columns_have_the_optimum_of_the_numbers(by_pairs, monkeypatch):
    monkeypatch.setattr(squared_table, "has_few_splits", lambda *_: by_pairs)
    rng = np.random.default_rng(0)
    X, y = rng.integers(4, size=(30, 3)), rng.normal(size=30)
    a, b, c = X.T
    bits = np.column_stack([a < 1, a < 2, a < 3, b > 0, b > 1, b > 2, c > 1, c > 0, c > 2, c > 2])
    result = solve(RegressionProblem(bits, y, Skeleton.tree(3), alpha=0), start=None)
    best = best_tree(X, y, np.ones(30), 3, 0) / (30 * y.var())
    assert (result.status, result.objective) == ("optimal", pytest.approx(best))


@pytest.mark.parametrize("by_pairs", [False, True])
def test_node_budgets_are_shared_between_subtrees(by_pairs, monkeypatch):
    monkeypatch.setattr(squared_table, "has_few_splits", lambda *_: by_pairs)
    y, X = np.random.default_rng(1).normal(size=7), np.arange(7.0)[:, None]
    for budget in range(1, 7):
        problem = RegressionProblem(X, y, Skeleton.tree(3), alpha=0, rules=[node_budget(budget)])
        best = optimum(X, y, np.ones(7), (1, 2, 4), True, 2, np.zeros(8), budget=budget)
        result = solve(problem, start=None, time_limit=math.inf)
        assert (result.status, result.objective) == ("optimal", pytest.approx(best))


@pytest.mark.parametrize("loss", LOSSES.values(), ids=list(LOSSES))
def test_clusters_are_the_best_runs(loss):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        y, w = np.sort(rng.normal(size=9).round(1)), rng.integers(1, 4, size=9).astype(float)
        clusters = Clusters(y, w, loss)
        for count in range(1, 5):
            best = min(
                sum(least_loss(*run, loss.power) for run in zip(np.split(y, c), np.split(w, c)))
                for c in combinations(range(1, 9), count - 1)
            )
            nearest = loss(np.subtract.outer(y, clusters.centres(count))).min(axis=1)
            assert w @ nearest == pytest.approx(best) == clusters.loss


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("splits", ["axis", "oblique"])
def test_a_diagram_is_no_worse_than_cart_with_as_many_nodes(loss, splits):
    X, y = (a[:150] for a in load_diabetes(return_X_y=True))
    problem = RegressionProblem(X, y, "1-2-4", loss=loss, splits=splits, rules=[node_budget(5)])
    result = solve(problem, solver=None, iterations=1, time_limit=math.inf)
    cart = DecisionTreeRegressor(
        criterion=f"{loss}_error", max_depth=3, max_leaf_nodes=result.nodes + 1, random_state=0
    )
    ours, theirs = (LOSSES[loss](y - m.predict(X)).sum() for m in (result, cart.fit(X, y)))
    assert ours <= theirs * (1 + 1e-9)


def test_the_search_merges_nodes_and_obeys_rules_on_arcs():
    X = np.array([[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)])
    problem = RegressionProblem(X, 2.5 * (X.sum(axis=1) % 2), "1-2-2", alpha=0)
    assert solve(problem, time_limit=math.inf).objective == 0
    unmerged = problem.replace(rules=[max_merges(0)])
    result = solve(unmerged, iterations=2000, time_limit=math.inf)
    assert result.objective == pytest.approx(0.5) and unmerged.meets_rules(result.diagram)


def test_oblique_splits_find_a_diagonal():
    X = np.random.default_rng(0).random((60, 2))
    problem = RegressionProblem(X, np.where(X[:, 0] > X[:, 1], 3.0, -1.0), "1", splits="oblique")
    result = solve(problem, time_limit=math.inf)
    assert (result.status, result.diagram.classes) == ("optimal", (-1.0, 3.0))


STEPS = RegressionProblem(np.arange(6)[:, None], [1, 1, 2, 2, 2, 20], "1", loss="absolute")


def test_a_block_may_bind_the_values():
    def close(b, model, problem):
        b.gap = pyo.Constraint(expr=model.loss.value[1] - model.loss.value[0] <= 7.5)

    result = solve(STEPS, odd_threshold_absolute().add(close=close), time_limit=math.inf)
    assert result.status == "optimal"
    assert result.diagram.classes == pytest.approx((2, 9.5))
    assert result.objective == pytest.approx((2 + 10.5) / 20)


def test_a_block_may_bind_the_rows_of_each_leaf():
    def crowded(b, model, problem):
        predicts = terms(model).predicts
        b.least = pyo.Constraint(
            [0, 1], rule=lambda b, k: sum(predicts[i, k] for i in problem.rows) >= 2
        )

    result = solve(STEPS, odd_threshold_absolute().add(crowded=crowded), time_limit=math.inf)
    assert (result.status, result.objective) == ("optimal", pytest.approx(18 / 20))


@pytest.mark.parametrize(("name", "loss"), [("odd", "absolute"), ("odd-absolute", "squared")])
def test_a_model_of_another_loss_is_refused(name, loss):
    with pytest.raises(FormulationError, match="absolute"):
        solve(STEPS.replace(loss=loss), name)
