"""Files that either release wrote still load, and mean what they did."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import oddmodels as om
from oddmodels.cli import main
from oddmodels.experiments import load_results, run_grid, write_report
from oddmodels.experiments.grid import Grid
from oddmodels.experiments.store import Store
from tests.release import FIRST, SECOND, objects

TABLE = pd.read_csv(FIRST / "patients.csv")
X, y = TABLE.drop(columns=["id", "risk"]), TABLE.risk


@pytest.fixture(autouse=True, params=[FIRST, SECOND], ids=lambda folder: folder.name)
def answers(request, tmp_path, monkeypatch):
    """Work in a copy of a release's folder, and give what that release answered."""
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "pinned"))
    return json.loads(Path("answers.json").read_text())


def test_the_model_predicts_the_same(capsys, answers):
    assert main(["predict", "model.json", "patients.csv"]) == 0
    assert capsys.readouterr().out == answers["predict"]
    diagram = om.Diagram.load("model.json")
    assert diagram.predict(X).tolist() == answers["predict"].split()[1:]
    assert om.Diagram.from_json(diagram.to_json()) == diagram


def test_the_config_gives_the_same_answer_under_the_same_keys(capsys, answers):
    assert main(["fit", "patients.csv", "--config", "config.toml"]) == 0
    old, new = answers["fit"], json.loads(capsys.readouterr().out)
    assert old.keys() <= new.keys()
    same = ["status", "objective", "bound", "rows", "formulation", "solver"]
    assert {key: new[key] for key in same} == pytest.approx({key: old[key] for key in same})


def test_the_pickled_result_is_whole(answers):
    result, old = pickle.loads(Path("result.pickle").read_bytes()), dict(answers["result"])
    assert result.predict(X).tolist() == old.pop("labels")
    new = json.loads(json.dumps(result.to_dict()))
    del old["format_version"]
    assert {key: new[key] for key in old} == old
    assert result.status in result.summary()
    assert result.status in result._repr_html_()
    assert result.trace.objective.min() == pytest.approx(old["objective"])
    assert pickle.loads(pickle.dumps(result)) == result


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", ["plain", "ruled", "objects", "soct", "tuned"])
def test_a_pickled_estimator_predicts_and_fits_again(name, answers):
    if name == "tuned":
        pytest.importorskip("pandas", "3")  # it holds a table, which no older pandas can load
    estimator, old = pickle.loads(Path(f"{name}.pickle").read_bytes()), answers[name]
    assert estimator.predict(X).tolist() == old["labels"]
    assert np.allclose(estimator.predict_proba(X), old["probabilities"])
    assert type(estimator).__name__ in repr(estimator)
    again = clone(estimator)
    if name != "tuned":  # whose choice among equally good values of alpha is free
        assert again.fit(X, y).result_.objective == pytest.approx(old["objective"])


def test_the_finished_folder_does_not_run_again(capsys):
    def lines():
        return {path.name: path.read_bytes() for path in Path("finished/runs").iterdir()}

    before, old = lines(), pd.read_csv("finished/results.csv").set_index("key")
    assert main(["run", "grid.toml", "--output", "finished", "--dry-run"]) == 0
    assert f"{len(old)} in finished, 0 to do" in capsys.readouterr().out
    for table in (load_results("finished"), run_grid("grid.toml", "finished", jobs=1)):
        new = table.set_index("key").loc[old.index]
        assert set(old.columns) <= set(new.columns)
        assert new.objective.tolist() == pytest.approx(old.objective.tolist())
    assert {name: text for name, text in lines().items() if text} == before
    assert len(write_report("finished", plot_formats=())["summary"])


def test_a_finished_grid_of_objects_does_not_run_again():
    stored = Store("finished-objects").records
    assert [run.method for run in Grid(objects.grid()).runs if run.key not in stored] == []
