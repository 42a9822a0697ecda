import math
import os
import pickle
import signal

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_class_weight_classifiers, parametrize_with_checks

from oddmodels import (
    Diagram,
    InfeasibleError,
    InputError,
    Leaf,
    Node,
    ODDClassifier,
    Problem,
    SOCTClassifier,
    Split,
    TunedAlphaClassifier,
    load_dataset,
    objective,
    register_objective,
)
from oddmodels.estimators.importances import gini, importances
from oddmodels.estimators.probabilities import class_shares
from oddmodels.options.registry import OBJECTIVES
from oddmodels.rules import min_recall, statistical_parity
from tests.needs import need_solver

LINE = [[0], [1], [2], [3]], ["a", "a", "b", "b"]
SEARCH = {"solver": None, "presolve": False, "time_limit": math.inf}


def quick(**settings):
    return ODDClassifier(**SEARCH | {"iterations": 2000} | settings)


def expected_failures(estimator):
    ties = "weights and repeats have the same objective, but a search may break ties differently"
    kinds = () if isinstance(estimator, SOCTClassifier) else ("dense", "sparse")
    failures = {f"check_sample_weight_equivalence_on_{kind}_data": ties for kind in kinds}
    if not isinstance(estimator, TunedAlphaClassifier):
        failures["check_class_weight_classifiers"] = (
            "under alpha the root is free, so the optimum splits off rows of any positive weight"
        )
    return failures


@parametrize_with_checks(
    [
        quick(iterations=200),
        SOCTClassifier(2, iterations=3, **SEARCH),
        TunedAlphaClassifier(quick(iterations=200), alphas=[0.01, 0.5]),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_class_weights_pass_the_check_once_the_root_has_a_cost():
    model = SOCTClassifier(2, split_cost=0.001, iterations=3, **SEARCH)
    check_class_weight_classifiers("SOCTClassifier", model)


def test_a_weight_counts_like_a_repeated_row():
    rng = np.random.default_rng(0)
    X, y, weights = (
        rng.integers(5, size=(12, 2)),
        rng.integers(2, size=12),
        rng.integers(4, size=12),
    )
    exact = ODDClassifier(max_depth=2, iterations=100, time_limit=600)
    weighted = clone(exact).fit(X, y, weights).result_
    repeated = clone(exact).fit(X.repeat(weights, axis=0), y.repeat(weights)).result_
    assert weighted.status == repeated.status == "optimal"
    assert weighted.objective == pytest.approx(repeated.objective)


@pytest.mark.parametrize("kind", [ODDClassifier, SOCTClassifier])
def test_defaults_fit_clone_and_pickle(kind):
    model = kind().fit(*LINE)
    assert is_classifier(model) and model.result_.status.startswith("optimal")
    assert clone(model).get_params() == model.get_params()
    assert pickle.loads(pickle.dumps(model)).predict(LINE[0]).tolist() == LINE[1]


def test_both_classifiers_take_the_same_parameters():
    assert ODDClassifier().get_params().keys() == SOCTClassifier().get_params().keys()


def test_raw_iris_with_string_labels():
    iris = load_dataset("iris")
    model = ODDClassifier(max_depth=2, alpha=0, iterations=1000, time_limit=600)
    predicted = model.fit(iris.X, iris.y.astype("string")).predict(iris.X)
    assert (predicted == iris.y).sum() == 144 and isinstance(predicted[0], str)
    assert np.array_equal(model.predict(iris.X.iloc[:, ::-1]), predicted)
    assert list(model.feature_names_in_) == list(iris.X)
    with pytest.raises(InputError, match="lacks the column"):
        model.predict(iris.X.iloc[:, 1:])
    assert cross_val_score(quick(), iris.X, iris.y, cv=3).mean() > 0.85


@pytest.mark.slow
def test_a_pipeline_in_a_parallel_grid_search():
    iris = load_dataset("iris")
    grid = {"oddclassifier__max_depth": [1, 2]}
    search = GridSearchCV(make_pipeline(StandardScaler(), quick()), grid, cv=3, n_jobs=2)
    assert search.fit(iris.X, iris.y).best_params_ == {"oddclassifier__max_depth": 2}
    assert search.best_score_ > 0.85


def test_a_sparse_encoder_can_come_first():
    data = load_dataset("monks-3")
    assert make_pipeline(OneHotEncoder(), quick()).fit(data.X, data.y).score(data.X, data.y) > 0.9
    with pytest.raises(InputError, match="must be made dense"):
        quick().fit(sparse.csr_array((4, 10**8)), LINE[1])


def test_categories_are_remembered_and_an_unseen_one_fails_the_test():
    X = pd.DataFrame({"pet": ["cat", "dog", "cat", "dog"]})
    model = quick().fit(X, [0, 1, 0, 1])
    assert model.predict(X).tolist() == model.predict(X.to_numpy()).tolist() == [0, 1, 0, 1]
    new = pd.DataFrame({"pet": ["owl", None]})  # neither "is dog"
    for predictor in (model, Diagram.from_json(model.diagram_.to_json())):
        with pytest.warns(UserWarning, match="'owl'"):
            assert predictor.predict(new).tolist() == [0, 0]


def test_missing_values_in_an_array_can_carry_the_class():
    X = np.array([[1], [np.nan], [2], [np.nan], [3]])
    assert quick().fit(X, [0, 1, 0, 1, 0]).predict([[np.nan], [2]]).tolist() == [1, 0]


@pytest.mark.parametrize(
    "y", [[True, True, False, False], [1, 1, "1", "1"], [(0, 1), (0, 1), (1, 0), (1, 0)]]
)
def test_labels_of_any_type(y):
    for model in (quick(), TunedAlphaClassifier(quick(), alphas=[0.1])):
        assert model.fit(LINE[0], y).predict(LINE[0]).tolist() == y
        assert model.score(LINE[0], [y[0]] * 4, sample_weight=[1, 2, 0, 1]) == 0.75


def test_a_refit_starts_afresh_and_a_failed_one_leaves_nothing():
    model = quick().fit(pd.DataFrame({"a": [0, 1], "b": [1, 1]}), [5, 6]).fit(*LINE)
    assert model.predict(LINE[0]).tolist() == LINE[1] and not hasattr(model, "feature_names_in_")
    with pytest.raises(InputError, match="Row 1, column 'x0' of X holds infinity"):
        model.fit([[0], [np.inf]], [0, 1])
    with pytest.raises(NotFittedError):
        model.predict(LINE[0])


def test_iterations_make_a_fit_reproducible():
    wine = load_dataset("wine")
    first, second = (quick(random_state=3).fit(wine.X, wine.y).diagram_ for _ in range(2))
    assert first == second


def test_probabilities_paths_and_exits_agree():
    data = load_dataset("tic-tac-toe")
    model = quick().fit(data.X, data.y)
    exit_of, paths = model.apply(data.X), model.decision_path(data.X).toarray()
    by_exit, chances = pd.get_dummies(data.y).groupby(exit_of), model.predict_proba(data.X)
    shrinkage = 3 / (3 + by_exit.transform("size").to_numpy()[:, None])
    assert (abs(chances - by_exit.transform("mean")) <= shrinkage).all(axis=None)
    assert (
        chances.min() > 0
        and (model.classes_[chances.argmax(axis=1)] == model.predict(data.X)).all()
    )
    nodes = list(model.diagram_.nodes)
    assert np.array_equal(paths[:, len(nodes) :].argmax(axis=1) + len(nodes), exit_of)
    for column, v in enumerate(nodes):
        counts = model.diagram_.counts
        assert paths[:, column].sum() == sum(counts[v, 0]) + sum(counts[v, 1])


def test_shares_are_shrunk_towards_those_upstream_but_keep_their_majority():
    X, y = [[0]] * 12 + [[1]] * 7 + [[2]], ["a"] * 12 + ["b"] * 7 + ["c"]
    model = ODDClassifier("1-1", alpha=0.01).fit(X, y)
    assert sorted(map(sum, model.diagram_.counts.values())) in ([1, 7, 8, 12], [1, 7, 12, 19])
    start = model.diagram_.with_nodes(
        {0: Node(Split.axis(0, 0.5), Leaf(0), 1), 1: Node(Split.axis(0, 1.5), Leaf(1), Leaf(2))}
    )
    root = np.array([12, 7, 1]) / 20
    node = (np.array([0, 7, 1]) + 3 * root) / 11
    first, second, third = class_shares(start, Problem(X, y))
    assert first == pytest.approx((np.array([12, 0, 0]) + 3 * root) / 15)
    assert second == pytest.approx((np.array([0, 7, 0]) + 3 * node) / 10)
    assert third.argmax() == 2 and third[1] == pytest.approx(third[2])
    assert third[0] == pytest.approx(3 * node[0] / 4)


def test_a_bare_leaf_with_a_minority_label_has_the_shares_of_all_samples():
    model = quick(cost_matrix={("b", "a"): 10}).fit([[0]] * 3, ["a", "a", "b"])
    assert model.predict([[0]]).tolist() == ["b"]
    assert model.predict_proba([[0]])[0] == pytest.approx([2 / 3, 1 / 3])
    assert model.apply([[0]]).tolist() == [0] and model.decision_path([[0]]).toarray() == [[1]]


@pytest.mark.parametrize("solver", ["highs", "cbc", "glpk", "gurobi", "scip"])
def test_contradictory_rules_raise_the_same_error_on_every_solver(solver):
    rules = [min_recall("a", 1), min_recall("b", 1), statistical_parity([0, 0, 1, 1], 0)]
    model = ODDClassifier(
        max_depth=1, rules=rules, solver=need_solver(solver), iterations=10, time_limit=600
    )
    with pytest.raises(InfeasibleError, match="infeasible"):
        model.fit(*LINE)


@pytest.mark.parametrize("as_column", [True, False])
def test_groups_follow_their_rows_through_cross_validation(as_column):
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=90)
    X = pd.DataFrame({"score": (rng.normal(size=90) + 1.5 * group).round(1), "z": rng.random(90)})
    y = X["score"] > 0.7
    X, params = (X.assign(group=group), {}) if as_column else (X, {"attributes": group})
    model = quick(max_depth=2, rules=[statistical_parity("group", 0.1)])
    folds = cross_validate(
        model, X, y, cv=3, params=params, return_estimator=True, return_indices=True
    )

    def gap(labels, rows):
        return np.ptp(pd.Series(labels).groupby(group[rows]).mean())

    for fitted, rows in zip(folds["estimator"], folds["indices"]["train"]):
        assert gap(fitted.predict(X.iloc[rows]), rows) <= 0.1 + 1e-9 < gap(y.to_numpy()[rows], rows)


def test_ctrl_c_stops_the_fit_and_keeps_the_best_diagram():
    def interrupted_start(problem):
        os.kill(os.getpid(), signal.SIGINT)
        return problem.constant(0)

    model = ODDClassifier(start=interrupted_start)
    with pytest.raises(KeyboardInterrupt):
        model.fit(*LINE)
    assert model.result_.stop_reason == "interrupt" and len(model.predict(LINE[0])) == 4


def test_held_out_rows_reject_an_alpha_that_overfits_and_one_that_underfits():
    rng = np.random.default_rng(0)
    X = rng.random((300, 6))
    y = ((X[:, 0] > 0.3) & (X[:, 1] > 0.3)) ^ (rng.random(300) < 0.15)
    model = TunedAlphaClassifier(quick(iterations=50_000), alphas=[0, 0.5, 50], refit=False)
    model.fit(X, y)
    assert model.alpha_ == 0.5 and model.result_.rows == 200
    assert np.allclose(model.validation_.cost, 1 - model.validation_.accuracy)
    assert model.set_params(refit=True, alphas=[0.5]).fit(X, y).result_.rows == 300


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (ODDClassifier("1-2", max_depth=2), LINE[0], "skeleton or max_depth"),
        (ODDClassifier(alpha=0.5, split_cost=1), LINE[0], "not both"),
        (ODDClassifier(solver="higs"), LINE[0], "Did you mean 'highs'"),
        (ODDClassifier(), [[0], [1], ["red"], [3]], "Row 2, column 0.*DataFrame"),
        (ODDClassifier(), [[0], [1], [2, 2], [3]], "differ in length"),
        (TunedAlphaClassifier(alphas=[0.1, -1]), LINE[0], "alpha"),
        (TunedAlphaClassifier(validation_fraction=1), LINE[0], "between 0 and 1"),
    ],
)
def test_bad_settings_are_refused(model, X, message):
    with pytest.raises(InputError, match=message):
        model.fit(X, LINE[1])


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_weights_may_name_a_class_that_a_fold_lacks():
    X, y = np.arange(9.0)[:, None], [0] * 4 + [1] * 4 + [2]
    model = quick(class_weight={0: 1, 1: 2, 2: 5}, cost_matrix={(0, 1): 2, (2, 0): 3})
    fitted = cross_validate(model, X, y, cv=2, error_score="raise", return_estimator=True)
    assert sorted(len(one.classes_) for one in fitted["estimator"]) == [2, 3]
    tie = quick(class_weight={"a": 1, "b": 3, "c": 9}).fit([[0]] * 3, list("aab"))
    assert tie.predict([[0]]).tolist() == ["b"]


def test_a_misspelt_label_is_still_caught():
    with pytest.raises(InputError, match="Did you mean 'ill'"):
        quick(class_weight={"well": 1, "il": 5}).fit([[0], [1]], ["well", "ill"])


def test_importances_are_those_of_the_same_tree_in_scikit_learn():
    wine = load_dataset("wine")
    weights = np.random.default_rng(0).uniform(1, 3, len(wine.y))
    tree = DecisionTreeClassifier(max_depth=1, random_state=0).fit(wine.X, wine.y, weights)
    stump = quick(max_depth=1, start=tree).fit(wine.X, wine.y, weights)
    assert stump.feature_importances_.tolist() == tree.feature_importances_.tolist()
    # y = a and b: the root removes 1/2 of the impurity 3/2, and its child the other 1.
    X = pd.DataFrame({"noise": [7] * 4, "a": list("ppqq"), "b": [0, 1, 0, 1]})
    found = quick(max_depth=2, alpha=0.01).fit(X, [0, 0, 0, 1]).feature_importances_
    assert found[0] == 0 and sorted(found[1:]) == pytest.approx([1 / 3, 2 / 3])
    assert quick().fit(X, [0] * 4).feature_importances_.tolist() == [0, 0, 0]


def test_an_oblique_splits_importance_does_not_depend_on_units():
    X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1.0]]), [0, 0, 0, 1]
    problem = Problem(X * [1, 1000], y, "1", splits="oblique")
    diagram = problem.diagram({0: Node(Split.oblique([1, 0.001], 1.5), Leaf(0), Leaf(1))})
    weights = np.ones(4)
    found = importances(diagram, problem, weights, gini(problem, weights))
    assert found == pytest.approx([0.5, 0.5])


def test_large_integers_that_merge_get_a_warning():
    X = 1_700_000_000_000_000_000 + np.array([[0], [10], [20], [30]])
    with pytest.warns(UserWarning, match="15 digits"):
        quick().fit(X, [0, 0, 1, 1])


def test_objectives_work_by_name_and_judge_the_held_out_rows(monkeypatch):
    @objective
    def missed(t, problem, label):
        yield sum(1 - t.predicts[i, label] for i in problem.rows_of(label))

    monkeypatch.setattr(OBJECTIVES, "registered", {})
    register_objective("missed", missed)
    X, y = [[0]] * 9, ["common"] * 6 + ["rare"] * 3
    model = quick(objective={"name": "missed", "label": "rare"})
    assert clone(model).fit(X, y).predict([[0]]).tolist() == ["rare"]
    tuned = TunedAlphaClassifier(model, alphas=[0.1]).fit(X, y)
    assert tuned.validation_[["cost", "accuracy"]].values.tolist() == [[0, 1 / 3]]
