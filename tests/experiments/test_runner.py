import contextlib
import os
import signal

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from oddmodels import Diagram, InputError, Problem, Skeleton, solve
from oddmodels.cli import main
from oddmodels.data import load_dataset, thesis_split
from oddmodels.experiments import Grid, load_results, run_grid
from oddmodels.experiments.runner.meter import Meter
from oddmodels.experiments.store import Store
from tests.experiments.lab import SEARCH_ONLY, is_gone, sizes, until

QUIET = {"jobs": 1, "progress": False}


def test_rows_agree_with_direct_solves_and_with_scikit_learn(tmp_path):
    config = SEARCH_ONLY | {"data": "wine", "partition": "thesis", "seed": [1, 2], "depth": 3}
    config |= {"heuristic": ["complete", "cart"], "iterations": 5, "keep_models": True}
    table = run_grid(config, tmp_path, **QUIET)
    wine = load_dataset("wine")
    assert len(table) == 4
    for row in table.itertuples():
        parts = [(wine.X.iloc[r], wine.y.iloc[r]) for r in thesis_split(178, row.seed)]
        if row.heuristic == "cart":
            model = DecisionTreeClassifier(max_depth=3, random_state=row.seed).fit(*parts[0])
            visits = model.tree_.n_node_samples[model.tree_.feature >= 0][1:]
        else:
            problem = Problem(*parts[0], Skeleton.tree(3))
            options = {"solver": None, "presolve": False, "iterations": 5, "seed": row.seed}
            model = solve(problem, start="complete", **options).diagram
            assert model == Diagram.load(tmp_path / "models" / f"{row.key}.json")
            visits = [sum(model.counts[u, 0] + model.counts[u, 1]) for u in model.nodes if u]
        wrong = [int((model.predict(X) != y).sum()) for X, y in parts]
        assert [row.errors, row.validation_errors, row.test_errors] == wrong
        assert row.test_accuracy == pytest.approx(1 - wrong[2] / 44)
        assert row.support == pytest.approx(np.mean(visits) / 89)
        assert "oddmodels" in row.versions
    pd.testing.assert_frame_equal(table, load_results(tmp_path))
    written = pd.read_csv(tmp_path / "results.csv")
    assert written["objective"].tolist() == pytest.approx(table["objective"].tolist())


def test_a_changed_config_reruns_only_what_changed(lab):
    run_grid(lab.config(heuristic="logged", skeleton=sizes(1, 2, 3)), lab.out, **QUIET)
    table = run_grid(lab.config(heuristic="logged", skeleton=sizes(2, 3, 4)), lab.out, **QUIET)
    assert table["skeleton"].tolist() == sizes(2, 3, 4)
    table = run_grid(lab.config(heuristic="logged", skeleton=sizes(1, 4)), lab.out, **QUIET)
    assert table["skeleton"].tolist() == sizes(1, 4)
    assert lab.called() == [1, 2, 3, 4]


def test_a_killed_grid_resumes_with_no_row_lost_or_doubled(lab):
    config = lab.config(heuristic={"name": "logged", "wait_at": [3]}, skeleton=sizes(1, 2, 3, 4))
    runner = lab.runner(config, "--jobs", 1)
    until(lambda: 3 in lab.called())
    runner.kill()
    until(lambda: is_gone(lab.calls()[-1][1]))
    assert load_results(lab.out)["skeleton"].tolist() == sizes(1, 2)
    with open(next(lab.out.glob("runs/*")), "a") as file:
        file.write('{"version": 1, "key": "torn')

    (lab.folder / "go").touch()
    assert run_grid(config, lab.out, **QUIET)["skeleton"].tolist() == sizes(1, 2, 3, 4)
    assert lab.called() == [1, 2, 3, 3, 4]
    assert len(lab.stored()) == len(set(lab.stored())) == 4


@pytest.mark.slow
def test_ctrl_c_keeps_the_finished_rows_and_leaves_no_process(lab):
    config = lab.config(heuristic={"name": "logged", "wait_at": [2]}, skeleton=sizes(1, 2, 3))
    runner = lab.runner(config, "--jobs", 1)
    until(lambda: 2 in lab.called())
    os.killpg(runner.pid, signal.SIGINT)
    assert "1 of 3 runs" in runner.communicate(timeout=120)[0]
    assert runner.returncode == 130
    assert is_gone(lab.calls()[-1][1])
    assert pd.read_csv(lab.out / "results.csv")["status"].tolist() == ["feasible"]


@pytest.mark.parametrize("one_dies", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_two_runners_share_a_folder(lab, one_dies):
    heuristic = {"name": "logged", "wait_at": [1, 2]}
    config = lab.config(heuristic=heuristic, skeleton=sizes(*range(1, 41)))
    first, second = lab.runner(config, "--jobs", 1), lab.runner(config, "--jobs", 1)
    until(lambda: lab.called() == [1, 2])  # each is now inside a run
    lost = [size for size, _, parent in lab.calls() if one_dies and parent == first.pid]
    if one_dies:
        first.kill()
    (lab.folder / "go").touch()
    assert "40 of 40 runs" in second.communicate(timeout=240)[0]
    assert first.wait(240) == (-9 if one_dies else 0)
    assert lab.called() == sorted([*range(1, 41), *lost])
    assert len(lab.stored()) == len(set(lab.stored())) == 40
    assert len(pd.read_csv(lab.out / "results.csv")) == 40


@pytest.mark.parametrize(
    ("fault", "limits", "words"),
    [
        ("crash", {}, "Segmentation fault"),
        pytest.param("error", {}, "my bug", marks=pytest.mark.slow),
        pytest.param("memory", {"memory_gb": 0.7}, "memory_gb", marks=pytest.mark.slow),
        pytest.param("hang", {"kill_after": 10}, "kill_after", marks=pytest.mark.slow),
    ],
)
def test_a_fault_costs_one_row(lab, capsys, fault, limits, words):
    heuristic = {"name": "faulty", "fault": fault}
    config = lab.config(heuristic=heuristic, skeleton=sizes(1, 2, 3), **limits)
    command = ["run", str(config), "--output", str(lab.out), "--jobs", "1"]
    assert main(command) == 1
    assert f"1 failed ({fault})" in capsys.readouterr().out
    table = load_results(lab.out)
    assert table["status"].tolist() == ["feasible", "failed", "feasible"]
    assert table["stop_reason"][1] == fault and words in table["message"][1]

    (lab.folder / "mended").touch()
    assert main(command) == 1  # a failure is a result, until a retry is asked for
    if fault == "error":
        assert main([*command, "--retry"]) == 0
        assert load_results(lab.out)["status"].tolist() == ["feasible"] * 3


def test_objects_and_data_in_memory_reach_the_workers(tmp_path):
    from oddmodels import odd, rule

    @rule
    def only_the_root(t, problem):
        yield sum(t.used[v] for v in problem.skeleton.nodes) <= 1

    xor = {"name": "xor", "X": [[0, 0], [0, 1], [1, 0], [1, 1]], "y": list("abba")}
    config = {"data": xor, "skeleton": "1-2", "alpha": 0, "formulation": [odd(), "soct"]}
    config |= {"rules": [[], [only_the_root()]], "warm_start": False, "presolve": False}
    table = run_grid(config | {"lp_bound": True}, tmp_path, **QUIET)
    solved, refused = (table[table["formulation"] == name] for name in ("odd", "soct"))
    assert solved["errors"].tolist() == [0, 2]
    assert (solved["lp_bound"] <= solved["objective"] + 1e-9).all()
    assert refused["stop_reason"].tolist() == ["refused"] * 2


def test_a_foreign_folder_and_a_newer_format_are_refused(lab):
    lab.out.mkdir()
    (lab.out / "results.csv").write_text("precious")
    with pytest.raises(InputError, match="no run folder"):
        run_grid(lab.config(), lab.out, **QUIET)
    assert (lab.out / "results.csv").read_text() == "precious"
    (lab.out / "plan.json").write_text('{"version": 2}')
    with pytest.raises(InputError, match="Upgrade"):
        load_results(lab.out)


def test_the_estimate_counts_each_approach_at_its_own_pace(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("oddmodels.runtime.deadline.time.monotonic", lambda: clock[0])
    runs = Grid(SEARCH_ONLY | {"heuristic": ["initial", "search"], "seed": range(3)}).runs
    meter = Meter(runs, 6, shown=False)
    for run, seconds in zip(runs, [1, 9, 1]):
        meter.advance(run, {"status": "feasible", "seconds": seconds})
        clock[0] += seconds
    assert meter.text() == "3 of 6 runs, about 0:00:19 left"


def test_a_run_is_seen_while_the_folders_listing_is_stale(tmp_path, monkeypatch):
    class Stale:
        """An entry as Windows lists it while a writer has the file open."""

        def __init__(self, entry):
            self._entry = entry

        def __getattr__(self, name):
            return getattr(self._entry, name)

        def stat(self, **_):
            return os.stat_result([0] * 10)

    class Listing(list, contextlib.AbstractContextManager):
        def __exit__(self, *_):
            pass

    writer, scandir = Store(tmp_path), os.scandir
    writer.open({})
    writer.add("done", {})
    monkeypatch.setattr(os, "scandir", lambda path: Listing(map(Stale, scandir(path))))
    assert list(Store(tmp_path).records) == ["done"]
    writer.close()
