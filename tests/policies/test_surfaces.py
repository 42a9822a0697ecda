"""Decisions in files, on the command line, in grids and in pictures."""

import json

import numpy as np
import pandas as pd
import pytest

import oddmodels as om
from oddmodels.experiments import Grid
from oddmodels.experiments.reporting import tables
from oddmodels.experiments.reporting.analysis import Analysis
from oddmodels.experiments.rows import tidy
from oddmodels.experiments.runner.bench import Bench
from oddmodels.plotting import explain, node_support, to_dot, to_svg, to_text
from oddmodels.tasks import fitting
from tests.cli.conftest import cli  # noqa: F401

MACHINES = "keep,age,replace\n-4,1,2\n-2,2,2\n5,8,2\n7,9,2\n"
TRIAL = "arm,age,chance,gain\n" + "".join(
    f"{arm},{age},0.5,{(arm == 'drug') * (3 if age > 5 else -3)}\n"
    for age in range(12)
    for arm in ("drug", "none")
)


def stump(labels, task="decisions"):
    costs = [[0, 1], [0, 1], [1, 0]]
    problem = om.Problem.from_costs([[0], [1], [2]], costs, "1", labels=labels, task=task)
    root = om.Node(om.Split.axis(0, 1.5), om.Leaf(0), om.Leaf(1))
    return problem.with_counts(problem.diagram({0: root}))


def test_pictures_show_the_decision_and_no_class():
    diagram = stump(["wait", 7])
    assert to_text(diagram).splitlines()[1:] == [
        "  no  -> decision wait  2 samples",
        "  yes -> decision 7  1 sample",
    ]
    assert ">decision 7<" in to_svg(diagram) and "decision 7\\n1 sample" in to_dot(diagram)
    assert "class " not in to_svg(diagram) + to_dot(diagram) and "[2" not in to_svg(diagram)
    assert repr(explain(diagram, [0])).endswith("-> decision wait")
    assert node_support(diagram) == {0: 1}


@pytest.mark.parametrize(
    ("values", "shown"),
    [([1 / 3, 123456.7], ["0.3333", "123457"]), ([1.00001, 1.00002], ["1.00001", "1.00002"])],
)
def test_values_are_rounded_but_stay_apart(values, shown):
    assert [line.split()[3] for line in to_text(stump(values, "values")).splitlines()[1:]] == shown


def test_only_models_that_need_it_have_the_new_version():
    policy = stump(["b", "a"])
    document, back = json.loads(policy.to_json()), om.Diagram.from_json(policy.to_json())
    assert (document["version"], document["task"]) == (3, "decisions")
    assert back == policy and back.counts == {(0, 0): (2,), (0, 1): (1,)}
    classifier = json.loads(om.Problem([[0], [1]], [0, 1]).constant(0).to_json())
    assert classifier["task"] == "classes"
    for task in ("ranks", None, "classes"):
        with pytest.raises(om.InputError, match="damaged"):
            om.Diagram.from_json(json.dumps(document | {"task": task}))


def test_fit_and_predict_from_costs(cli, tmp_path):  # noqa: F811
    (tmp_path / "m.csv").write_text(MACHINES)
    (tmp_path / "bare.csv").write_text(MACHINES.partition("\n")[2])
    code, out, _ = cli(
        *["fit", "m.csv", "--costs", "keep,replace", "--depth", "1", "--output", "m.json"]
    )
    assert code == 0 and "decision replace" in out and "-0.5" in out and "error" not in out
    for name in ("m.csv", "bare.csv"):
        labels = cli("predict", "m.json", name)[1].split()
        assert labels == ["decision", "keep", "keep", "replace", "replace"]


def test_a_config_with_a_budget_repeats_itself():
    budget = 'max_share(label="drug", share=0.25)'
    config = om.Config(treatment="arm", propensity=2, depth=1, rules=budget, split_cost=0)
    dataset = fitting.read((TRIAL + "drug,3,0.5,NA\n,3,0.5,1\n").encode(), config)
    assert list(dataset.X) == ["age"] and sum("left out" in n for n in dataset.notes) == 2
    done = fitting.fit(dataset, config)
    assert list(done.result.predict(dataset.X)) == ["none"] * 18 + ["drug"] * 6
    assert done.result.diagram.schema.target == "arm"
    assert 'target = "gain"' in done.config.to_toml() and "errors" not in done.result.to_dict()


@pytest.mark.parametrize(
    ("text", "given", "words"),
    [
        (TRIAL, {"task": "decisions"}, "--treatment .* or from --costs"),
        (TRIAL, {"propensity": "chance"}, "Give --treatment"),
        (TRIAL, {"treatment": "arm", "task": "values"}, "are for decisions"),
        (TRIAL, {"treatment": "arm", "target": "arm"}, "both the target and the treatment"),
        (TRIAL, {"treatment": "age", "target": "arm"}, "'arm' must hold numbers.*'drug'"),
        (TRIAL, {"treatment": "arm", "class_weight": "balanced"}, "class_weight has no meaning"),
        (TRIAL, {"target": "arm", "score_method": "direct"}, "score_method has no meaning"),
        (TRIAL.replace("0.5", "0"), {"treatment": 0, "propensity": 2}, "propensity of 0"),
        (TRIAL.replace("none", "drug"), {"treatment": "arm"}, "Every sample got"),
        (MACHINES, {"costs": "keep"}, "at least two"),
        (MACHINES, {"costs": "keep,replace", "target": "age"}, "in place of"),
        (MACHINES + ",3,2\n", {"costs": "keep,replace"}, "row 5 has no value"),
    ],
    ids=lambda value: "" if "\n" in value else str(value),
)
def test_bad_files_and_keys_are_refused(text, given, words):
    config = om.Config(**given)
    with pytest.raises(om.InputError, match=words):
        fitting.build_problem(fitting.read(text.encode(), config), config)


def run(grid):
    rows, bench = [], Bench()
    for trial in Grid(grid).runs:
        record = bench.run(trial, None if rows else trial.data.load(None))
        assert "traceback" not in record, record["traceback"]
        rows.append(trial.columns | record["row"])
    return tidy(rows, list(trial.columns))


def test_a_grid_chooses_by_cost_and_reports_no_accuracy():
    age = np.arange(40) % 2
    X = pd.DataFrame({"age": age, "keep": 6.0 * age - 3, "replace": 0.0})
    data = {"name": "machines", "X": X, "costs": ["keep", "replace"]}
    table = run({"data": [data], "partition": "thesis", "depth": 1, "split_cost": [0.1, 9]})
    test = om.data.thesis_split(40, 0)[2]
    assert table["test_cost"][0] == pytest.approx(-3 * np.mean(age[test] == 0))
    assert not [column for column in table if "error" in column or "accuracy" in column]
    assert tables.accuracy(Analysis(table))["split_cost"].tolist() == [0.1]


def test_a_grids_default_node_cost_follows_the_scale_of_the_outcome():
    age, arm = np.arange(120) // 4, np.arange(120) % 2
    X = pd.DataFrame({"age": age, "arm": arm, "chance": 0.5})
    y = 1e-4 * arm * np.where((age >= 10) & (age < 20), 1, -1)
    data = {"name": "trial", "X": X, "y": y, "treatment": "arm", "propensity": "chance"}
    grid = {"data": [data], "depth": 2, "score_method": "inverse-propensity"}
    assert run(grid | {"alpha": 0.1})["nodes"][0] < 2
    assert run(grid)["nodes"][0] == 2
    assert Grid(grid).runs[0].key != Grid(grid | {"alpha": 0.1}).runs[0].key


def test_a_grid_row_tells_of_poor_overlap():
    X = pd.DataFrame({"age": range(6), "arm": [0, 1] * 3, "chance": [0.001] + [0.5] * 5})
    data = {"name": "trial", "X": X, "y": range(6), "treatment": "arm", "propensity": "chance"}
    with pytest.warns(UserWarning, match="Poor overlap"):
        assert "Poor overlap" in run({"data": [data], "depth": 1})["message"][0]


def test_a_grid_judges_every_score_method_alike(tmp_path):
    (tmp_path / "t.csv").write_text(TRIAL)
    data = {"name": str(tmp_path / "t.csv"), "treatment": "arm", "propensity": "chance"}
    table = run(
        {"data": [data], "depth": 1, "alpha": 0, "score_method": ["direct", "inverse-propensity"]}
    )
    assert table["objective"][1] == pytest.approx(-1.5) != table["objective"][0]
    assert table["train_cost"][0] == table["train_cost"][1] == pytest.approx(-1.5, abs=0.3)
