"""Splits on sets of categories."""

import string

import numpy as np
import pandas as pd
import pytest

import oddmodels as om
from oddmodels.cli import main
from oddmodels.experiments import run_grid
from oddmodels.plotting import explain, to_dot, to_svg, to_text


def lettered(count, rows=200):
    random = np.random.default_rng(0)
    letters = list(string.ascii_lowercase[:count])
    X = pd.DataFrame({"c": random.choice(letters, rows), "noise": random.random(rows)})
    return X, np.where(X.c.isin(letters[::2][:4]), "in", "out")


def test_one_node_tests_a_set_and_says_so_everywhere(tmp_path):
    X, y = lettered(10)
    result = om.solve(om.Problem(X, y, splits="subsets"))
    assert (result.status, result.errors, result.nodes) == ("optimal", 0, 1)
    result.diagram.save(tmp_path / "model.json")
    loaded = om.Diagram.load(tmp_path / "model.json")
    assert loaded == result.diagram and (loaded.predict(X) == y).all()
    for text in (to_text(loaded), to_dot(loaded), to_svg(loaded)):
        assert "c in {a, c, e, g}" in text
    assert "c not in {a, c, e, g}" in str(explain(loaded, X[y == "out"].iloc[0]))
    assert loaded.encoded(X)[1].shape[1] == 12


def test_the_kind_of_split_can_be_changed_back_and_weights_can_drop_a_category():
    X, y = lettered(6)
    axis, subsets = om.Problem(X, y, "1"), om.Problem(X, y, "1", splits="subsets")
    assert np.array_equal(subsets.replace(splits="axis").X, axis.X)
    assert np.array_equal(axis.replace(splits="subsets").X, subsets.X)
    without = subsets.replace(sample_weight=X.c != "f")
    assert without.schema == om.Problem(X[X.c != "f"], y[X.c != "f"], splits="subsets").schema
    assert om.solve(subsets, start=om.solve(axis).diagram).errors == 0


def test_with_many_categories_the_search_goes_on_and_claims_only_what_holds():
    X, y = lettered(20)
    assert om.solve(om.Problem(X, y, "1", splits="subsets")).errors == 0
    random = np.random.default_rng(1)
    X["b"] = random.integers(2, size=len(X))
    hidden = X.c.isin(random.choice(X.c.unique(), 10, replace=False)) ^ (X.b == 1)
    problem = om.Problem(X, hidden, "1-2", splits="subsets", split_cost=0.01)
    result = om.solve(problem, time_limit=20, iterations=20_000)
    assert result.status == "feasible" and result.bound <= 0.03 < result.objective
    assert "20 categories of 'c'" in result.notes[0]
    with pytest.raises(om.FormulationError, match="cannot list all subsets"):
        om.solve(problem, "odd")


def test_sets_with_awkward_names_stay_apart():
    names = ["a", "b", "a, b", "missing", "{", None]
    X = pd.DataFrame({"c": names * 2})
    problem = om.Problem(X, [0, 1, 0, 1, 1, 0] * 2, "1", splits="subsets")
    diagram = om.solve(problem).diagram
    assert diagram.schema.describe(diagram.nodes[0].split) == 'c in {a, "a, b", missing}'


def test_regression_policies_estimators_and_grids_take_subsets(tmp_path, capsys):
    X, y = lettered(8)
    values = (y == "in") * 5.0
    regressor = om.ODDRegressor("1", splits="subsets").fit(X, values)
    assert regressor.predict(X) == pytest.approx(values)
    classifier = om.ODDClassifier("1", splits="subsets").fit(X, y)
    assert (classifier.predict_proba(X).argmax(axis=1) == (y == "out")).all()
    assert classifier.feature_importances_.tolist() == [1, 0]
    treatment = np.arange(len(X)) % 2
    outcome = np.where(treatment == (y == "in"), 1.0, 0.0)
    policy = om.ODDPolicy("1", splits="subsets").fit(X, treatment, outcome)
    assert (policy.predict(X) == (y == "in")).all()
    assert policy.score(X, treatment, outcome) == pytest.approx(1, abs=0.1)
    X.assign(y=y).to_csv(data := tmp_path / "d.csv", index=False)
    config = {"data": str(data), "partition": "50/50", "skeleton": "1", "splits": "subsets"}
    assert run_grid(config, tmp_path / "runs", jobs=1).test_accuracy.tolist() == [1]
    model = str(tmp_path / "m.json")
    assert main(["fit", str(data), "--splits", "subsets", "--output", model]) == 0
    capsys.readouterr()
    assert main(["predict", model, str(data)]) == 0
    assert capsys.readouterr().out.split()[1:] == y.tolist()
