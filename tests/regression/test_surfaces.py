"""Regression through the estimator, the command line, grids and saved models."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from oddmodels import (
    Diagram,
    InputError,
    LocalSearch,
    ODDRegressor,
    RegressionProblem,
    alpha_path,
    near_optimal,
    rule,
    solve,
)
from oddmodels.cli import main
from oddmodels.experiments import run_grid
from oddmodels.objectives import path_length
from oddmodels.rules import max_share

X = np.arange(8.0)[:, None]
Y = np.array([1, 1, 2, 2, 7, 7, 9, 30.0])


@parametrize_with_checks([ODDRegressor(max_depth=2, time_limit=math.inf)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("loss", "values"), [("squared", (29 / 7, 30)), ("absolute", (2, 30))])
@pytest.mark.parametrize(("factor", "shift"), [(1, 0), (1e-200, 0), (1e90, 0), (1, 1e9)])
def test_leaves_are_means_or_medians_in_any_units(loss, values, factor, shift):
    model = ODDRegressor("1", loss=loss, time_limit=math.inf).fit(X, Y * factor + shift)
    assert model.result_.status == "optimal"
    assert (model.values_ - shift) / factor == pytest.approx(values)


def test_the_objective_is_one_minus_r2_plus_the_node_cost():
    model = ODDRegressor(max_depth=2, split_cost=0.01).fit(X, Y)
    assert model.result_.nodes == 2
    assert model.result_.objective == pytest.approx(1 - model.score(X, Y) + 0.02)


def test_a_cap_lets_distant_leaves_share_a_value():
    model = ODDRegressor(max_depth=2, max_values=2, time_limit=math.inf)
    model.fit(X, [1, 1, 9, 9, 9, 9, 3, 3])
    assert (model.result_.status, model.values_.tolist()) == ("optimal", [2, 9])


@pytest.mark.parametrize(
    ("y", "settings", "value", "objective"),
    [([0.1] * 8, {}, 0.1, 0), (Y, {"max_values": 1}, Y.mean(), 1), ([4.5], {}, 4.5, 0)],
)
def test_one_value_is_the_obvious_answer(y, settings, value, objective):
    model = ODDRegressor(**settings).fit(X[: len(y)], y)
    assert model.values_.tolist() == [value]
    assert (model.result_.status, model.result_.objective) == ("optimal", pytest.approx(objective))


def test_constant_features_give_the_best_constant():
    result = solve(RegressionProblem(np.ones((8, 2)), Y))
    assert (result.status, result.diagram.classes) == ("optimal", (Y.mean(),))


@rule
def accurate(t, problem):
    yield t.mismatch <= 0.5


@pytest.mark.parametrize(
    ("y", "settings", "words"),
    [
        ([np.nan, *Y[1:]], {}, "missing .* row 0"),
        ([*Y[:7], None], {}, "missing .* row 7"),
        ([np.inf, *Y[1:]], {}, "inf in row 0"),
        (list("abcdefgh"), {}, "real number"),
        (np.c_[Y, Y], {}, "one column"),
        (Y[:5], {}, "8 rows but y has 5"),
        (Y, {"loss": "huber"}, "absolute"),
        (Y, {"max_values": 0}, "max_values"),
        (Y, {"rules": [max_share(1, 0.5)]}, "reads the predictions"),
        (Y, {"rules": [accurate()]}, "no term mismatch"),
    ],
)
def test_bad_input_is_named(y, settings, words):
    with pytest.raises(InputError, match=words):
        ODDRegressor(**settings).fit(X, y)


def test_what_needs_fixed_labels_is_refused():
    with pytest.raises(InputError, match="cannot choose leaf values"):
        LocalSearch()(RegressionProblem(X, Y))
    with pytest.raises(InputError, match="from_costs"):
        near_optimal(RegressionProblem(X, Y))
    with pytest.raises(InputError, match="from_costs"):
        solve(RegressionProblem(X, Y), config={"objective": path_length(0.1)})


def test_a_result_is_a_start_and_a_path_shrinks():
    problem = RegressionProblem(X, Y, "1-2", alpha=0.001)
    first = solve(problem)
    assert problem.objective(first.diagram) == pytest.approx(first.objective)
    assert solve(problem, start=first.diagram).start_objective == pytest.approx(first.objective)
    assert list(alpha_path(problem, [0.001, 5])["nodes"]) == [3, 1]


@pytest.fixture
def prices(tmp_path):
    table = pd.DataFrame({"area": np.tile(X[:, 0], 5), "price": np.tile(Y, 5)})
    table.to_csv(tmp_path / "prices.csv", index=False)
    return str(tmp_path / "prices.csv")


def test_the_command_line_fits_saves_draws_and_predicts(prices, tmp_path, capsys):
    model, picture = tmp_path / "model.json", tmp_path / "model.txt"
    (config := tmp_path / "fit.toml").write_text('task = "values"\nloss = "absolute"')
    flags = ["--depth", "1", "--max-values", "2", "--output", str(model), "--plot", str(picture)]
    assert main(["fit", prices, "--config", str(config), *flags, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["status"] == "optimal"
    assert Diagram.load(model).classes == (2, 30) and "value 30" in picture.read_text()
    assert main(["predict", str(model), prices]) == 0
    assert [float(v) for v in capsys.readouterr().out.split()[-2:]] == [2, 30]


def test_classes_have_no_loss(prices, capsys):
    assert main(["fit", prices, "--loss", "absolute"]) != 0
    assert "loss has no meaning" in capsys.readouterr().err


@pytest.mark.slow
def test_a_grid_reports_loss_and_r2(prices, tmp_path):
    grid = {"data": prices, "task": "values", "depth": 3, "alpha": 0}
    runs = run_grid(grid | {"loss": ["squared", "absolute"], "partition": "thesis"}, tmp_path / "r")
    assert list(runs.status) == ["optimal"] * 2
    assert list(runs.train_r2) == [1, 1] and list(runs.test_cost) == [0, 0]
