"""Monotone rules and pinned splits, wherever a user can state them."""

import json
import pickle

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest

import oddmodels as om
from oddmodels import rules
from oddmodels.cli import main
from oddmodels.testing import brute_force

HILL = pd.DataFrame({"x": np.arange(9.0)}), list("aaabbbbaa")


def test_the_rule_binds_between_the_samples_too():
    """No sample dominates another, so any rule on the samples alone would allow a perfect tree."""
    X = pd.DataFrame({"x": [0, 1, 2, 3], "z": [0, 0, 1, 1]})
    X["id"] = [3, 2, 1, 0]
    problem = om.Problem(
        X, list("baba"), "1-2", split_cost=0.01, rules=[rules.banned_features("id")]
    )
    assert om.solve(problem).errors == 0
    result = om.solve(problem.replace(rules=[*problem.rules, rules.monotone("x")]))
    assert (result.status, result.errors) == ("optimal", 2) and result.diagram.is_monotone("x")


def test_categories_exclude_each_other():
    X = pd.DataFrame({"x": [0, 9, 0], "c": ["blue", "green", "red"]})
    nodes = {
        0: om.Node(om.Split.axis(0, 5), 1, 2),
        1: om.Node(om.Split.axis(3, 0.5), om.Leaf(0), om.Leaf(1)),  # is red
        2: om.Node(om.Split.axis(2, 0.5), om.Leaf(1), om.Leaf(0)),  # is green
    }
    diagram = om.Problem(X, [0, 1, 1]).diagram(nodes)
    assert diagram.is_monotone("x") and not diagram.is_monotone("x", "decreasing")
    assert diagram.counterexample("x", "decreasing").c.tolist() == ["blue", "blue"]


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_values_rise_and_beat_scikit_learns_monotone_tree(loss):
    from sklearn.tree import DecisionTreeRegressor

    random = np.random.default_rng(0)
    X = random.random((150, 3))
    y = X[:, 0] + np.sin(9 * X[:, 0]) * X[:, 1] + random.normal(0, 0.1, 150)
    settings = {"loss": loss, "split_cost": 0, "rules": [rules.monotone(0)]}
    problem = om.RegressionProblem(X, y, om.Skeleton.tree(2), **settings)
    result = om.solve(problem, time_limit=20, iterations=30_000)
    lines = np.repeat(random.random((50, 1, 3)), 200, axis=1)
    lines[:, :, 0] = np.linspace(-1, 2, 200)
    assert (np.diff(result.predict(lines.reshape(-1, 3)).reshape(50, 200)) >= 0).all()
    tree = DecisionTreeRegressor(max_depth=2, monotonic_cst=[1, 0, 0]).fit(X, y)
    assert result.bound <= result.objective <= problem.relative_loss(tree.predict(X)) + 1e-9
    assert not om.solve(problem.replace(rules=[])).diagram.is_monotone(0)


def test_a_pinned_root_of_a_regression_tree_is_proven():
    X, y = np.arange(8.0)[:, None], [0, 0, 1, 1, 5, 5, 9, 9]
    settings = {"split_cost": 0, "rules": [rules.fixed_split(0, 0, 1.25)]}
    result = om.solve(om.RegressionProblem(X, y, om.Skeleton.tree(2), **settings))
    assert result.status == "optimal" and result.diagram.nodes[0].split.threshold == 1.25
    assert result.objective == pytest.approx(16 / np.sum((y - np.mean(y)) ** 2))


TABLE = pd.DataFrame(
    {
        "day": pd.date_range("2024-01-01", periods=8),
        "size": pd.Categorical([1, 5, 9, 5] * 2, ordered=True),
        "colour": ["blue", "green", "red", "white"] * 2,
        "sex": ["f", "m"] * 4,
        "member": [True, True, False, False] * 2,
    }
)


@pytest.mark.parametrize(
    ("feature", "threshold", "words"),
    [
        ("day", "2024-01-04", "day >= 2024-01-04"),
        ("size", 9, "size >= 9"),
        ("colour", "Red", "colour is red"),
        ("colour is red", None, "colour is red"),
        ("colour", ["white", "blue"], "colour in {blue, white}"),
        ("colour", ["green", "red"], "colour in {blue, white}"),
        ("sex", "f", "sex is m"),
        ("member", False, "member is true"),
        ("member", None, "member is true"),
    ],
)
def test_a_pin_is_in_the_users_units(feature, threshold, words):
    pin = rules.fixed_split(0, feature, threshold)
    result = om.solve(om.Problem(TABLE, list("aaaabbbb"), "1-2", splits="subsets", rules=[pin]))
    assert result.status == "optimal"
    assert result.diagram.schema.describe(result.diagram.nodes[0].split) == words


@pytest.mark.parametrize(
    ("stated", "words"),
    [
        (rules.monotone("colour"), "has no order"),
        (rules.monotone("day", "up"), "increasing"),
        (rules.monotone("day", label="c"), "label"),
        (rules.fixed_split(3, "day", "2024-01-04"), "nodes are 0 to 2"),
        (rules.fixed_split(0, "day"), "give the threshold"),
        (rules.fixed_split(0, "day", 7), "Give a date"),
        (rules.fixed_split(0, "size", 7), "one of"),
        (rules.fixed_split(0, "colour", "rde"), "red"),
        (rules.fixed_split(0, "colour", ["red", "blue"]), 'splits="subsets"'),
    ],
    ids=str,
)
def test_a_bad_rule_names_its_cause(stated, words):
    with pytest.raises(om.FormulationError, match=words):
        om.Problem(TABLE, list("aaaabbbb"), "1-2", rules=[stated])


@pytest.mark.parametrize("stated", [rules.monotone("x"), rules.fixed_split(0, "x", 2.2)], ids=str)
def test_what_cannot_state_the_rule_refuses_it_by_name(stated, tmp_path):
    problem = om.Problem(*HILL, om.Skeleton.tree(2), rules=[stated])
    name = stated.name.split("(")[0]
    for formulation in ("odd", "oct", "binoct"):
        with pytest.raises(om.FormulationError, match=f"{formulation} cannot state rule {name}"):
            om.solve(problem, formulation)
    with pytest.raises(om.FormulationError, match=f"{name}.*axis-parallel"):
        problem.replace(splits="oblique")
    with pytest.raises(om.InputError, match=f"cannot judge {name}"):
        brute_force(problem)
    with pytest.raises(om.InputError, match=f"do not cover the rule {name}"):
        om.certify(problem, om.solve(problem), tmp_path / "proof.cert")


def test_only_a_rule_reads_thresholds():
    @om.objective
    def low(t, problem):
        yield t.threshold_at_most[0, "x", 3]

    with pytest.raises(om.FormulationError, match="only a rule"):
        om.Problem(*HILL, objective=low())
    with pytest.raises(om.FormulationError, match="only a rule"):
        om.terms(om.odd_threshold().build(om.Problem(*HILL, "1"))).threshold_at_most  # noqa: B018


def test_blocks_and_edits_keep_the_rule_until_it_is_switched_off():
    def two_nodes(b, model, problem):
        b.two = pyo.Constraint(expr=sum(model.topology.used.values()) <= 2)

    problem = om.Problem(*HILL, "1-2", split_cost=0.01, rules=[rules.monotone("x")])
    assert om.solve(problem, om.odd_threshold().add(two=two_nodes)).errors == 2
    model = om.odd_threshold().build(problem)
    assert not om.inject(model, om.solve(problem.replace(rules=[])).diagram)
    model.topology.used[2].setlb(-1)  # which leaves the model to the solver alone
    assert om.solve(model).errors == 2
    for part in ("rules", "monotone"):
        model = om.odd_threshold().build(problem)
        model.component(part).deactivate()
        assert om.solve(model).errors == 0


def test_clashing_pins_are_a_conflict_and_lists_obey_the_rule():
    pins = [rules.fixed_split(0, "x", 2.2), rules.monotone("x"), rules.fixed_split(0, "x", 2.4)]
    result = om.solve(om.Problem(*HILL, "1-2", rules=pins))
    assert result.conflict == (str(pins[0]), str(pins[2]))
    listed = om.near_optimal(om.Problem(*HILL, "1-2", rules=pins[1:2]), within=1)
    steps = {"a" * k + "b" * (9 - k) for k in range(10)}
    assert listed.complete and {"".join(labels) for labels in listed.predict(HILL[0])} == steps


def test_estimators_configs_and_the_command_line_take_the_rules(tmp_path, capsys):
    stated = [
        {"name": "monotone", "feature": "x"},
        "fixed_split(node=0, feature='x', threshold=2.2)",
    ]
    fitted = pickle.loads(pickle.dumps(om.ODDClassifier("1-2", rules=stated).fit(*HILL)))
    assert fitted.diagram_.is_monotone("x") and fitted.diagram_.nodes[0].split.threshold == 2.2
    HILL[0].assign(y=HILL[1]).to_csv(path := tmp_path / "hill.csv", index=False)
    flags = ["--rules", "monotone(feature='x', direction='decreasing')", "--skeleton", "1-2"]
    assert main(["fit", str(path), *flags, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["errors"] == 3


@pytest.mark.parametrize("skeleton", [om.Skeleton.tree(3), "1-2-2"], ids=str)
def test_reoptimising_keeps_the_nodes_and_equals_pinning_them(skeleton):
    wine = om.load_dataset("wine")
    problem = om.Problem(wine.X[::3], wine.y[::3], skeleton, split_cost=0.005)
    rough = om.solve(problem, start="initial", solver=None, presolve=False).diagram
    keep = list(rough.nodes)[:2]
    result = om.reoptimise(problem, rough, keep)
    assert result.status == "optimal" and result.objective <= problem.objective(rough)
    assert all(result.diagram.nodes[u].split == rough.nodes[u].split for u in keep)
    assert keep[1] in result.diagram.nodes[0].targets and f"nodes={keep}" in result.summary()
    hurried = om.reoptimise(problem, rough, keep, solver=None, iterations=1)
    assert hurried.objective <= problem.objective(rough)
    with pytest.raises(om.InputError, match="no node 99"):
        om.reoptimise(problem, rough, [99])


def test_the_search_alone_places_deep_pins_and_stays_monotone():
    data = om.load_dataset("breast-cancer")
    stated = [rules.fixed_split(0, "mean radius", 14), rules.fixed_split(4, "worst area", 800)]
    stated += [rules.monotone("worst area"), rules.monotone("mean texture")]
    problem = om.Problem(data.X, data.y, om.Skeleton.tree(4), split_cost=0.002, rules=stated)
    result = om.solve(problem, solver=None, iterations=60_000, time_limit=60)
    assert problem.meets_rules(result.diagram) and result.errors < 30


def test_a_kept_split_keeps_its_level_in_data_with_more_levels():
    def sizes(levels):
        return pd.DataFrame({"size": pd.Categorical(levels * 2, levels, ordered=True)})

    diagram = om.solve(om.Problem(sizes([*"SML"]), list("aab") * 2, "1")).diagram
    problem = om.Problem(sizes(["XS", *"SML"]), list("aaab") * 2, "1")
    assert problem.errors(diagram) == om.reoptimise(problem, diagram, [0]).errors == 0
    with pytest.raises(om.InputError, match="same categories"):
        om.Problem(sizes([*"LMS"]), list("aab") * 2, "1").place(diagram)


@pytest.mark.parametrize(("threshold", "y"), [(1.5, [1, 2, 2, 1]), (9, [1, 1, 2, 2])])
def test_a_pinned_regression_split_may_gain_nothing(threshold, y):
    pin = rules.fixed_split(0, 0, threshold)
    result = om.solve(om.RegressionProblem([[0], [1], [2], [3]], y, "1", rules=[pin]))
    assert result.status == "optimal" and result.objective == pytest.approx(1)
    assert result.diagram.nodes[0].split.threshold == threshold


def test_a_diagram_with_millions_of_paths_is_checked():
    """Its first 30 layers work out a parity, which chooses between two rising splits."""
    problem = om.Problem(np.eye(31), np.arange(31) % 2, "1")
    nodes = {61 + k: om.Node(om.Split.axis(30, k), om.Leaf(0), om.Leaf(1)) for k in (0, 1)}
    nodes[0] = om.Node(om.Split.axis(0, 0.5), 3, 4)
    for j in range(1, 30):
        for odd in (0, 1):
            nodes[2 * j + 1 + odd] = om.Node(
                om.Split.axis(j, 0.5), 2 * j + 3 + odd, 2 * j + 4 - odd
            )
    assert problem.diagram(nodes).is_monotone(30) and not problem.diagram(nodes).is_monotone(3)
