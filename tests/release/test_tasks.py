"""Policies and regression models that the second release wrote still load, and predict the same."""

import json
import pickle
import shutil
from pathlib import Path

import pandas as pd
import pytest
from sklearn.base import clone

import oddmodels as om
from oddmodels.cli import main
from oddmodels.experiments import load_results, write_report
from tests.release import SECOND

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")

ANSWERS = json.loads((SECOND / "tasks.json").read_text())
TASKS = ["treatment", "costs", "values"]
TABLE = om.read_table(SECOND / "trial.csv")
X = TABLE[["age", "joined", "ward"]]


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SECOND, tmp_path / "pinned"))


def unpickled(name):
    pytest.importorskip("pandas", "3")  # some hold a table, which no older pandas can load
    return pickle.loads(Path(f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("task", TASKS)
def test_a_model_of_version_2_predicts_the_same(task, capsys):
    assert json.loads(Path(f"{task}.json").read_text())["version"] == 2
    assert main(["predict", f"{task}.json", "trial.csv"]) == 0
    assert capsys.readouterr().out == ANSWERS[task]["predict"]
    diagram = om.Diagram.load(f"{task}.json")
    assert om.Diagram.from_json(diagram.to_json()) == diagram


@pytest.mark.parametrize("task", TASKS)
def test_a_config_gives_the_same_labels_under_the_same_keys(task, capsys):
    assert main(["fit", "trial.csv", "--config", f"{task}.toml", "--output", "new.json"]) == 0
    assert ANSWERS[task]["fit"].keys() <= json.loads(capsys.readouterr().out).keys()
    assert main(["predict", "new.json", "trial.csv"]) == 0
    assert capsys.readouterr().out == ANSWERS[task]["predict"]


@pytest.mark.parametrize("name", [name for name in ANSWERS if name not in TASKS])
def test_a_pickle_is_whole_and_predicts_the_same(name):
    thing, old = unpickled(name), dict(ANSWERS[name]["result"])
    assert thing.predict(X).tolist() == ANSWERS[name]["labels"]
    result = getattr(thing, "result_", thing)
    new = json.loads(json.dumps(result.to_dict()))
    del old["format_version"]
    assert {key: new[key] for key in old} == old
    assert result.status in result.summary()
    assert om.Diagram.from_json(result.diagram.to_json()) == result.diagram
    assert pickle.loads(pickle.dumps(thing)).predict(X).tolist() == ANSWERS[name]["labels"]


def test_a_pickled_policy_is_evaluated_with_its_own_models():
    value = unpickled("policy").score(X, TABLE.arm, TABLE.gain)
    assert value == pytest.approx(ANSWERS["policy"]["value"])


@pytest.mark.parametrize(
    ("name", "given"),
    [("policy", ["arm", "gain"]), ("median", ["gain"])],
)
def test_a_pickled_estimator_fits_again(name, given):
    again = clone(unpickled(name)).fit(X, *(TABLE[column] for column in given))
    assert again.predict(X).tolist() == ANSWERS[name]["labels"]


def test_the_finished_folder_does_not_run_again(capsys):
    old = pd.read_csv("finished-tasks/results.csv")
    assert main(["run", "tasks.toml", "--output", "finished-tasks", "--dry-run"]) == 0
    assert "3 in finished-tasks, 0 to do" in capsys.readouterr().out
    assert load_results("finished-tasks").objective.tolist() == pytest.approx(
        old.objective.tolist()
    )
    assert len(write_report("finished-tasks", plot_formats=())["summary"])
    kept = [om.Diagram.load(f"finished-tasks/models/{key}.json").task for key in old.key]
    assert kept == ["decisions", "decisions", "values"]
