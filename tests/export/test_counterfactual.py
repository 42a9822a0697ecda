"""The least change, against trying every cell of a diagram; and the block in a user's model."""

import itertools
import math

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest

import oddmodels as om
from tests.export.random_diagrams import random_diagram

COLOURS = ["blue", "green", "red", "white"]


def fitted(seed, splits="subsets"):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": random.integers(20, 70, 60).astype(float),
            "debt": random.exponential(1e4, 60),
            "colour": random.choice(COLOURS, 60),
        }
    )
    problem = om.Problem(X, random.choice(list("abc"), 60), "1-2-2", splits=splits, alpha=0.01)
    return om.solve(
        problem, solver=None, iterations=200 if splits == "oblique" else 5000
    ).diagram, X


def least_change(diagram, X, sample, label, fixed):
    options = {"colour": COLOURS}
    for j, name in enumerate(["age", "debt"]):
        cuts = [n.split.threshold for n in diagram.nodes.values() if n.split.features == (j,)]
        options[name] = [sample[name], *cuts, *(math.nextafter(t, 0) for t in cuts)]
    options |= {name: [sample[name]] for name in fixed}
    grid = pd.DataFrame(itertools.product(*options.values()), columns=list(options))
    size = (grid.colour != sample.colour).astype(float)
    size += sum((grid[name] - sample[name]).abs() / np.ptp(X[name]) for name in ("age", "debt"))
    return size[diagram.predict(grid) == label].min()


@pytest.mark.parametrize("seed", range(4))
def test_the_change_is_the_least(seed):
    diagram, X = fitted(seed)
    for i, label, fixed in itertools.product(range(3), "abc", [(), ("age",), ("colour", "debt")]):
        least = least_change(diagram, X, X.iloc[i], label, fixed)
        if math.isnan(least):
            with pytest.raises(om.InfeasibleError, match="held fixed|short of"):
                om.counterfactual(diagram, X.iloc[i], label, fixed=fixed)
            continue
        found = om.counterfactual(diagram, X.iloc[i], label, fixed=fixed)
        assert found.distance == pytest.approx(least, abs=1e-4)
        assert diagram.predict(found.sample) == [label] and not {*fixed} & {*found.changes}
        assert {name for name in X if found.sample[name][0] != X[name][i]} == {*found.changes}


def test_an_oblique_split_is_crossed_along_its_cheapest_column():
    X = pd.DataFrame({"a": [0.0, 10.0], "b": [0.0, 1.0]})
    plane = om.Node(om.Split.oblique([1, 2], 5), om.Leaf(0), om.Leaf(1))
    diagram = om.Problem(X, ["no", "yes"], "1", splits="oblique").diagram({0: plane})
    assert om.counterfactual(diagram, [1, 0]).changes == {"a": (1, pytest.approx(5, abs=1e-3))}
    dear = om.counterfactual(diagram, {"a": 4, "b": 0}, costs={"a": 10})
    assert dear.changes == {"b": (0, pytest.approx(0.5, abs=1e-3))} and dear.label == "yes"


@pytest.mark.filterwarnings("ignore:Column .* holds values that training did not show")
def test_every_kind_of_column_can_change_and_missing_values_stay():
    changed = set()
    for seed in range(60):
        diagram, table, kinds = random_diagram(seed)
        row = table.iloc[[seed]]
        try:
            found = om.counterfactual(diagram, row)
        except om.InfeasibleError:
            continue
        assert diagram.predict(found.sample)[0] == found.label != diagram.predict(row)[0]
        assert all(old is not None for old, _ in found.changes.values())
        changed |= {kinds[name] for name in found.changes}
    assert changed >= {"number", "category", "boolean", "ordered", "date", "time"}


def test_a_model_optimises_over_a_regression_diagram():
    X = pd.DataFrame({"price": np.arange(1.0, 11)})
    diagram = om.solve(om.RegressionProblem(X, [9] * 4 + [5] * 3 + [1] * 3, "1-2")).diagram
    model = pyo.ConcreteModel()
    model.price = pyo.Var(bounds=(1, 10))
    model.sales = om.embed(diagram, {"price": model.price}, gap=0.01)
    model.enough = pyo.Constraint(expr=model.sales.value >= 5)
    model.highest = pyo.Objective(expr=model.price, sense=pyo.maximize)
    pyo.SolverFactory("appsi_highs").solve(model)
    assert model.price.value == pytest.approx(7.49)
    assert pyo.value(model.sales.value) == pytest.approx(5)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda m: {"age": m.free}, "finite bounds"),
        (lambda m: {"colour": m.bounded}, "Map each to a binary"),
        (lambda m: {"colour": {"gren": m.bounded}}, "green"),
        (lambda m: {"age": {"young": m.bounded}}, "has no categories"),
    ],
)
def test_bad_inputs_are_refused(change, words):
    X = pd.DataFrame({"age": [1, 2, 3, 4], "colour": COLOURS})
    nodes = {
        0: om.Node(om.Split.axis(0, 2.5), om.Leaf(0), 1),
        1: om.Node(om.Split.axis(1, 0.5), om.Leaf(0), om.Leaf(1)),
    }
    diagram, model = om.Problem(X, list("abab")).diagram(nodes), pyo.ConcreteModel()
    model.free, model.bounded = pyo.Var(initialize=1), pyo.Var(bounds=(0, 1))
    model.free.fix()
    with pytest.raises(om.InputError, match=words):
        om.embed(diagram, {"age": 3, "colour": "red"} | change(model))
    with pytest.raises(om.InputError, match="tests column 'colour'"):
        om.embed(diagram, {"age": 3})


def stump_or_two(X, y):
    return om.solve(om.Problem(X, list(y), "1-2", split_cost=0.001))


def test_an_outlier_or_a_tiny_cost_does_not_hide_the_least_change():
    result = stump_or_two(pd.DataFrame({"x": [*range(11), 1e7]}), "bbaaaaaaabbb")
    assert om.counterfactual(result, {"x": 8}).changes == {"x": (8, 8.5)}
    either = stump_or_two(pd.DataFrame({"x": [0, 1, 0, 1], "z": [0, 0, 1, 1]}), "abbb")
    found = om.counterfactual(either, [0, 0], costs={"x": 1e-7, "z": 1e-8})
    assert list(found.changes) == ["z"]


@pytest.mark.parametrize(
    "values",
    [
        pd.date_range("2024-01-01", periods=6, freq="100ms", tz="Asia/Tokyo"),
        pd.to_timedelta(range(6), "h"),
        pd.Categorical([1, 2, 3, 4, 5, 6]),
        np.linspace(-1, 1, 6) * 1.7e308,
        np.arange(6) * 1e-310,
    ],
    ids=["dates", "durations", "codes", "huge", "tiny"],
)
def test_a_change_is_found_at_any_scale_and_keeps_its_type(values):
    X = pd.DataFrame({"v": values})
    result = stump_or_two(X, "aabbaa")
    for i in (0, 5):
        found = om.counterfactual(result, X.iloc[[i]])
        assert result.predict(found.sample) == ["b"] and not isinstance(found.sample.v[0], str)
        assert getattr(found.sample.v[0], "tz", None) == getattr(X.v[0], "tz", None)


def test_a_refusal_says_what_was_held():
    result = stump_or_two(pd.DataFrame({"income": [10, 20, np.nan, 30, 80, 90]}), "aaaabb")
    with pytest.raises(om.InfeasibleError, match="gives 'b' while 'income' stays missing"):
        om.counterfactual(result, {"income": np.nan})


def test_a_point_that_is_pushed_onto_a_threshold_is_predicted_as_the_block_says():
    for seed in range(8):
        x = np.random.default_rng(seed).random((2000, 1))
        result, model = stump_or_two(x, np.where(x[:, 0] > 0.4, "b", "a")), pyo.ConcreteModel()
        model.x, model.shift = pyo.Var(bounds=(-0.3, 1)), pyo.Param(initialize=0, mutable=True)
        model.tree = om.embed(result, {0: model.x})
        model.wanted = pyo.Constraint(expr=model.tree.predicts["b"] == 1)
        model.least = pyo.Objective(expr=model.x)
        pyo.SolverFactory("appsi_highs").solve(model)
        assert result.predict([[model.x.value]]) == ["b"]
    with pytest.raises(om.InputError, match="mutable parameter"):
        om.embed(result, {0: model.x + model.shift})
