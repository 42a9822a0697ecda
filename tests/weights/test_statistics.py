"""Weights in thresholds, estimators, counts and held-out figures."""

import sys

import numpy as np
import pandas as pd
import pytest

from oddmodels import (
    Diagram,
    FormulationError,
    ODDClassifier,
    ODDRegressor,
    Problem,
    TunedAlphaClassifier,
    near_optimal,
    objectives,
    rule,
    rules,
    solve,
)
from oddmodels.plotting import node_support

LINE = np.arange(8.0)[:, None]


def noisy(seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(40, 2))
    return X, X @ [2, 1] + rng.normal(size=40), rng.integers(0, 4, 40)


@pytest.mark.parametrize(
    "settings",
    [
        {"objective": objectives.f_score(1)},
        {"objective": objectives.worst_class()},
        {"objective": objectives.worst_group([0, 0, 1, 1] * 2)},
        {"rules": [rules.min_recall(1, 0.7)]},
    ],
)
def test_samples_of_weight_zero_do_not_outvote_the_others(settings):
    X, y, weights = [[0], [1]] * 4, [0, 1] + [1, 0] * 3, [1, 1] + [0] * 6
    model = ODDClassifier("1", **settings).fit(X, y, sample_weight=weights)
    assert model.result_.status == "optimal" and model.score(X, y, sample_weight=weights) == 1


def test_an_absent_sample_moves_no_threshold_and_adds_no_class():
    model = ODDClassifier("1").fit([[0], [1], [10]], ["a", "odd", "b"], sample_weight=[1, 0, 1])
    assert model.classes_.tolist() == ["a", "b"]
    assert model.diagram_.nodes[0].split.threshold == 5


def test_a_rule_may_still_name_an_absent_sample():
    @rule
    def last_is_a(t, problem):
        yield t.predicts[7, "a"] == 1

    weights = [1] * 7 + [0]
    problem = Problem(LINE, list("aaabbbbb"), "1-2", sample_weight=weights, rules=[last_is_a()])
    result = solve(problem)
    assert result.status == "optimal" and "".join(result.predict(LINE)) == "aaabbbba"


def test_new_weights_bring_an_absent_class_and_category_back():
    X, y = pd.DataFrame({"pet": ["cat", "dog", "eel"], "kg": [1, None, 3]}), list("abc")
    replaced = Problem(X, y, sample_weight=[1, 1, 0]).replace(sample_weight=None)
    assert replaced.classes == ("a", "b", "c")
    assert np.array_equal(replaced.X, Problem(X, y).X)


@pytest.mark.parametrize("scale", [1e-12, 0.37, 1e12])
def test_the_scale_of_the_weights_changes_no_optimum_under_rates(scale):
    weights = np.array([3, 1, 2, 1, 1, 3, 1, 2])
    settings = {
        "rules": [rules.min_recall("b", 0.8), rules.max_share("b", 0.8)],
        "objective": objectives.f_score("a"),
    }
    whole, scaled = (
        solve(Problem(LINE, list("abaabbab"), "1", sample_weight=w, **settings))
        for w in (weights, scale * weights)
    )
    assert scaled.status == "optimal" and scaled.objective == pytest.approx(whole.objective)


def test_fractional_counts_are_reported_and_stored():
    problem = Problem(LINE, list("aaabbbba"), "1", sample_weight=[0.5] * 7 + [0.25])
    result = solve(problem)
    assert (result.rows, result.errors) == (3.75, 0.25)
    counts = Diagram.from_json(result.diagram.to_json()).counts
    assert sorted(counts.values()) == [(0.25, 2), (1.5, 0)]
    assert node_support(result.diagram) == {0: 1}
    assert near_optimal(problem, 0).to_frame()["errors"].tolist() == [0.25]


def test_near_optimal_lists_the_same_diagrams_for_weights_and_copies():
    y, weights = np.array(list("abaabbab")), [2, 0, 1, 3, 1, 0, 1, 2]
    weighted = near_optimal(Problem(LINE, y, "1-1", sample_weight=weights), 0.25)
    copies = near_optimal(Problem(LINE.repeat(weights, axis=0), y.repeat(weights), "1-1"), 0.25)
    assert len(copies) > 3 and weighted.objectives == pytest.approx(copies.objectives)


def test_count_takes_positions_or_a_mask_and_refuses_the_rest():
    @rule
    def at_most(t, problem, samples):
        yield t.predicts.count(samples, "b") <= 3

    problem = Problem(LINE, list("aaaabbbb"), "1", sample_weight=[1] * 6 + [2, 2])
    for samples in (range(4, 8), [4, 5, 6, 7], LINE[:, 0] >= 4):
        assert solve(problem.replace(rules=[at_most(samples)])).errors == 4
    with pytest.raises(FormulationError, match="positions from 0 to 7"):
        problem.replace(rules=[at_most([8])])


def test_a_heavy_sample_is_held_out_whole():
    rng = np.random.default_rng(0)
    X, y = rng.random((60, 3)), rng.integers(2, size=60)
    model = TunedAlphaClassifier(ODDClassifier(work_limit=0.02), alphas=[0], refit=False)
    light, heavy = (model.fit(X, y, np.full(60, w)).validation_.accuracy[0] for w in (1, 8))
    assert light == heavy < 0.8


@pytest.mark.parametrize(
    "model",
    [ODDClassifier("1", class_weight="balanced"), ODDRegressor("1")],
    ids=["classifier", "regressor"],
)
def test_estimators_learn_from_weights_what_they_learn_from_copies(model):
    X, y, weights = noisy()
    y, new = y if isinstance(model, ODDRegressor) else y > 0, noisy(1)[0]

    def figures(X, y, weights=None):
        model.fit(X, y, sample_weight=weights)
        found = [getattr(model, "predict_proba", model.predict)(new), model.feature_importances_]
        return np.concatenate([*map(np.ravel, found), [model.score(X, y, weights)]])

    copies = figures(X.repeat(weights, axis=0), y.repeat(weights))
    assert figures(X, y, weights) == pytest.approx(copies)


@pytest.mark.parametrize(
    "settings",
    [
        {"cost_matrix": [[0, 1], [9, 0]]},
        {"class_weight": {0: 1, 1: 9}},
        {"rules": [rules.min_recall(1, 1)]},
        {"objective": objectives.f_score(1, beta=5)},
    ],
)
def test_probabilities_are_class_shares_whatever_chose_the_label(settings):
    X, y = [[0]] * 10 + [[1]] * 9, [0] * 10 + [0] * 8 + [1]
    model = ODDClassifier("1", **settings).fit(X, y, sample_weight=[1] * 18 + [2])
    assert model.predict([[0], [1]]).tolist() == [0, 1]
    shrunk = (np.array([[10, 0], [8, 2]]) + 3 * np.array([0.9, 0.1])) / 13
    assert model.predict_proba([[0], [1]]) == pytest.approx(shrunk)


@pytest.mark.parametrize(
    ("loss", "shares"), [("squared", [0.9, 0.1]), ("absolute", [2 / 3, 1 / 3])]
)
def test_a_regressors_importances_are_shares_of_the_loss_removed(loss, shares):
    X = np.array([[0, 0, 7], [0, 1, 7], [1, 0, 7], [1, 1, 7]])
    model = ODDRegressor(max_depth=2, loss=loss, split_cost=0.01).fit(X, X[:, :2] @ [3, 1])
    root = model.diagram_.nodes[0].split.features[0]
    # Under absolute loss, a root on the weak column removes nothing.
    expected = shares if loss == "squared" or root == 0 else [1, 0]
    assert model.feature_importances_ == pytest.approx([*expected, 0])


def test_a_rate_rule_makes_no_python_object_for_each_sample():
    """Such objects made the garbage collector's work grow faster than the data."""
    symbols = []

    @rule
    def watched(t, problem):
        for relation in rules.statistical_parity("group", 0.1).relations(t, problem):
            symbols.append(sys.getallocatedblocks() - before)
            yield relation

    rng = np.random.default_rng(0)
    X, y, group = rng.random((50_000, 1)), rng.random(50_000) < 0.5, rng.random(50_000) < 0.5
    plain = Problem(X, y, "1", attributes={"group": group})
    before = sys.getallocatedblocks()
    plain.replace(rules=[watched()])
    assert len(symbols) > 0 and max(symbols) < 5_000
