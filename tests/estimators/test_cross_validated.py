"""The estimators that choose their size."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import oddmodels as om
from oddmodels import InputError, ODDClassifier, ODDClassifierCV, ODDRegressorCV, rules
from oddmodels.regression.values import revalued
from oddmodels.tuning.candidates import skeleton_for
from oddmodels.tuning.oblique import with_plain_splits
from oddmodels.tuning.planes import Penalty, Planes

QUICK = {"work_limit": 0.1, "split_costs": 4, "cv": 3}


def drawn(rule, samples=200, features=5, noise=0.1, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(samples, features))
    return X, rule(X.T) ^ (rng.random(samples) < noise)


def corner(x):
    return (x[0] > -0.5) & (x[1] > -0.5)


def slope(x):
    return x[0] + x[1] - x[2] > 0


@pytest.mark.slow
@parametrize_with_checks(
    [
        kind(work_limit=0.02, split_costs=[0.01], cv=2, ridges=[1], splits=splits, skeleton="1-2-4")
        for kind, splits in ((ODDClassifierCV, "oblique"), (ODDRegressorCV, "axis"))
    ],
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_it_finds_the_size_of_the_planted_rule_and_states_its_problem():
    X, y = drawn(corner)
    model = ODDClassifierCV(**QUICK).fit(X, y)
    assert model.result_.nodes == 2 and model.score(*drawn(corner, 2000, noise=0, seed=1)) > 0.95
    problem = om.Problem(X, y, model.skeleton_, split_cost=model.split_cost_)
    assert model.result_.objective == pytest.approx(problem.objective(model.diagram_))
    assert model.result_.bound <= om.solve(problem).objective + 1e-9
    table = pd.DataFrame(model.cv_results_)
    assert table.rank_test_score[model.best_index_] == 1 and len(table) == 4
    assert table.mean_nodes.is_monotonic_increasing
    assert model.best_score_ == pytest.approx(table.mean_test_score.max())
    assert pickle.loads(pickle.dumps(model)).diagram_ == model.diagram_


@pytest.mark.parametrize("scoring", [None, "accuracy", "balanced_accuracy", "neg_log_loss"])
def test_scores_are_those_of_scikit_learn(scoring):
    X, y = drawn(lambda x: x[0] > 0.3, 90, 1)
    folds = KFold(3, shuffle=True, random_state=0)
    model = ODDClassifierCV(skeleton="1", split_costs=[0.01], cv=folds, scoring=scoring).fit(X, y)
    expected = cross_val_score(ODDClassifier("1", split_cost=0.01), X, y, cv=folds, scoring=scoring)
    assert [model.cv_results_[f"split{k}_test_score"][0] for k in range(3)] == pytest.approx(
        expected
    )


def test_the_default_score_is_the_problems_own_objective():
    X, y = drawn(lambda x: x[0] > 1, 120, 1)
    settings = {"skeleton": "1", "split_costs": [0.01], "cv": KFold(3)}
    own = ODDClassifierCV(**settings, objective=om.objectives.f_score(True)).fit(X, y)
    theirs = ODDClassifierCV(**settings, objective=om.objectives.f_score(True), scoring="f1")
    assert own.best_score_ == pytest.approx(theirs.fit(X, y).best_score_)


def test_jobs_change_nothing():
    X, y = drawn(slope)
    one, two = (ODDClassifierCV(**QUICK, n_jobs=jobs).fit(X, y) for jobs in (1, 2))
    assert one.diagram_ == two.diagram_
    assert (one.cv_results_["mean_test_score"] == two.cv_results_["mean_test_score"]).all()


def test_a_plane_wins_only_where_it_earns_its_place():
    sloped, plain = (
        ODDClassifierCV(**QUICK, splits="oblique").fit(*drawn(rule, noise=0))
        for rule in (slope, lambda x: np.round(x[3]) > 0)
    )
    assert sloped.result_.nodes == 1 and {0, 1, 2} <= set(sloped.diagram_.nodes[0].split.features)
    assert sloped.score(*drawn(slope, 2000, noise=0, seed=1)) > 0.97
    assert [node.split.features for node in plain.diagram_.nodes.values()] == [(3,)]


def test_an_oblique_result_speaks_of_all_planes():
    X, y = drawn(corner, 120)
    model = ODDClassifierCV(**QUICK, splits="oblique").fit(X, y)
    problem = om.Problem(X, y, model.skeleton_, splits="oblique", split_cost=model.split_cost_)
    assert model.result_.status == "feasible"
    assert model.result_.objective == pytest.approx(problem.objective(model.diagram_))
    assert model.result_.bound <= om.solve(problem, work_limit=0.2).objective


def test_planes_are_those_of_scikit_learn_and_lose_idle_features():
    X, y = drawn(slope, 300)
    X = X * [1, 10, 100, 1, 1] + 50
    standard = (X - X.mean(axis=0)) / X.std(axis=0)
    planes = Planes(om.Problem(X, y, splits="oblique"))
    theirs = LogisticRegression(C=1 / 4, tol=1e-10).fit(standard, y)
    split = planes.between(0, 1, Penalty(4, 0))
    ratio = theirs.decision_function(standard) / (split.score(X) - split.threshold)
    assert np.median(ratio) > 0 and ratio == pytest.approx(np.median(ratio), rel=0.01)
    assert planes.between(0, 1, Penalty(4, 4)).features == (0, 1, 2)

    target = standard @ [1, 2, 0, 0, 0] + np.random.default_rng(0).normal(size=300)
    split = Planes(om.RegressionProblem(X, target, splits="oblique")).along_target(Penalty(4, 0))
    fitted = Ridge(4).fit(standard, target).predict(standard)
    assert np.corrcoef(split.score(X), fitted)[0, 1] == pytest.approx(1)


@pytest.mark.parametrize("splits", ["axis", "oblique"])
def test_rules_weights_and_groups_go_with_their_samples(splits):
    X, y = drawn(slope, 150)
    table = pd.DataFrame(X, columns=list("abcde")).assign(kind=["p", "q"] * 73 + ["s"] * 4)
    sex, weights = X[:, 0] > 0, np.arange(150) % 3
    demands = [rules.statistical_parity("group", 0.1), rules.banned_features(["b"])]
    model = ODDClassifierCV(**QUICK | {"cv": GroupKFold(3)}, splits=splits, rules=demands)
    model.fit(table, y, weights, attributes=sex, groups=np.arange(150) // 10)
    rates = [np.average(model.predict(table)[s], weights=weights[s]) for s in (sex, ~sex)]
    assert abs(rates[0] - rates[1]) <= 0.1 + 1e-9 and model.result_.nodes
    assert "b" not in model.diagram_.tested_columns


def test_a_class_of_one_sample_is_always_trained_on():
    X, y = np.arange(21.0)[:, None], ["a"] * 10 + ["b"] * 10 + ["c"]
    model = ODDClassifierCV(**QUICK, rules=[rules.min_recall("c", 1)]).fit(X, y)
    assert model.predict(X).tolist() == y


@pytest.mark.parametrize("splits", ["axis", "oblique"])
def test_the_regressor_follows_the_signal_and_not_the_noise(splits):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    signal = 3.0 * ((X[:, 0] + X[:, 1] if splits == "oblique" else X[:, 0]) > 0)
    model = ODDRegressorCV(**QUICK, splits=splits).fit(X, signal + rng.normal(size=200) / 2)
    assert model.result_.nodes <= 3 and model.score(X, signal) > 0.9


def test_the_skeleton_grows_with_the_data_and_holds_all_classes():
    sizes = [len(skeleton_for(om.Problem(*drawn(slope, n))).nodes) for n in (50, 500, 5000)]
    assert sizes[0] < sizes[1] < sizes[2]
    many = om.Problem(np.arange(36.0)[:, None], np.arange(36) % 9)
    assert skeleton_for(many).depth >= 8


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"split_costs": []}, "split_costs must list"),
        ({"split_costs": [-1]}, "at least 0"),
        ({"ridges": [0]}, "above 0"),
        ({"scoring": ["accuracy", "f1"]}, "one score"),
        ({"cv": 1}, "at least 2 folds"),
        ({"cv": [([0, 1], [])]}, "samples to hold out"),
        ({"time_limit": -1}, "time_limit must be"),
    ],
)
def test_bad_settings_are_refused(settings, words):
    with pytest.raises(InputError, match=words):
        ODDClassifierCV(**settings).fit(*drawn(slope, 20))


def test_the_plot_marks_the_chosen_candidate():
    model = ODDClassifierCV(**QUICK, splits="oblique", ridges=[1]).fit(*drawn(slope, 60))
    (ring,) = (line for line in model.plot().lines if line.get_label() == "chosen")
    assert ring.get_ydata() == pytest.approx([model.best_score_])


def test_the_command_line_tunes_as_the_estimator_does(tmp_path, capsys):
    from oddmodels.cli import main

    X, y = drawn(corner, 80, 3)
    table = pd.DataFrame(X.round(3), columns=list("abc")).assign(y=np.where(y, "yes", "no"))
    table.to_csv(data := tmp_path / "d.csv", index=False)
    flags = ["--tune", "--work-limit", "0.1", "--json", "--output", str(tmp_path / "m.json")]
    assert main(["fit", str(data), *flags]) == 0
    model = ODDClassifierCV(work_limit=0.1).fit(table[list("abc")], table.y)
    assert om.Diagram.load(tmp_path / "m.json").nodes == model.diagram_.nodes
    assert repr(model.split_cost_) in json.loads(capsys.readouterr().out)["notes"][-1]
    assert main(["fit", str(data), "--tune", "--alpha", "0.1"]) != 0


def test_a_fold_that_can_judge_nothing_is_left_out():
    X, y = np.arange(40.0)[:, None], np.arange(40) >= 36
    with pytest.warns(UserWarning) as warned:
        model = ODDClassifierCV(**QUICK | {"cv": 5}, scoring="roc_auc").fit(X, y)
    assert any("left out 1 of the 5 folds" in str(each.message) for each in warned)
    assert model.score(X, y) == 1 and model.best_score_ > 0.8


def test_a_rule_may_name_a_category_that_a_fold_lacks():
    X, y = drawn(corner, 60, 2)
    table = pd.DataFrame(X, columns=["a", "b"]).assign(kind=["rare"] + ["p"] * 30 + ["q"] * 29)
    with pytest.warns(UserWarning, match="left out 1 of the 3 folds.*rare"):
        model = ODDClassifierCV(**QUICK, rules=[rules.fixed_split(0, "kind", "rare")]).fit(table, y)
    assert "kind" in model.diagram_.tested_columns


def test_without_any_score_nothing_is_chosen():
    X, y = drawn(corner, 30)
    with pytest.raises(InputError, match="could score no candidate"):
        ODDClassifierCV(**QUICK, scoring=lambda *_: np.nan).fit(X, y)
    impossible = [rules.node_budget(0), rules.min_recall(True, 1), rules.min_recall(False, 1)]
    with pytest.raises(om.InfeasibleError, match="meets the rules on a fold"):
        ODDClassifierCV(**QUICK, rules=impossible).fit(X, y)


def test_an_oblique_result_has_the_time_and_the_stop_of_its_search():
    X = np.random.default_rng(0).normal(size=(150, 4))
    model = ODDRegressorCV(splits="oblique", split_costs=[0.002], cv=2, work_limit=0.05)
    result = model.fit(X, X.sum(axis=1)).result_
    assert result.stop_reason == "work_limit" and result.times["search"] > 0


def test_leaves_keep_their_means_when_a_plain_split_replaces_a_plane():
    X = np.random.default_rng(0).normal(size=(60, 3))
    y = X @ [1, 0.5, 0.5]
    problem = om.RegressionProblem(X, y, "1", splits="oblique")
    node = om.Node(om.Split.oblique([1, 0.5, 0.5], 0), om.Leaf(0), om.Leaf(1))
    plane = revalued(problem, problem.diagram({0: node}))
    plain = with_plain_splits(problem, problem.place(plane), feature_price=100)
    assert len(plain.nodes[0].split.features) == 1
    values = plain.predict(X)
    assert [y[values == v].mean() for v in np.unique(values)] == pytest.approx(np.unique(values))
