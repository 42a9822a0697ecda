import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oddmodels as om
from oddmodels import InputError
from oddmodels.cli import main
from oddmodels.data import thesis_split
from oddmodels.experiments import Grid
from oddmodels.experiments.grid.partition import Partition

CONFIGS = Path(__file__).parents[2] / "examples" / "configs"


def keys(config, base="."):
    return {run.key for run in Grid(config, base).runs}


def test_the_grid_is_the_product_of_its_axes_with_each_data_set_together():
    grid = Grid(
        {
            "data": ["iris", "wine"],
            "partition": "3-fold",
            "seed": range(2),
            "skeleton": "1-2",
            "depth": [2, 3],
            "alpha": np.array([0, 0.1]),
            "repeats": 2,
        }
    )
    assert len(grid) == len({run.key for run in grid.runs}) == 2 * 3 * 2 * 3 * 2 * 2
    assert [run.data.label for run in grid.runs] == ["iris"] * 72 + ["wine"] * 72


def test_settings_without_effect_do_not_multiply_runs():
    grid = Grid(
        {
            "data": "iris",
            "formulation": ["odd", "odd-threshold"],
            "solver": ["highs", "none"],
            "heuristic": ["initial", "complete"],
            "warm-start": [True, False],
        }
    )
    assert len(grid) == 2 * 2 + 2 + 2  # warm, cold, and the search alone


def test_a_method_overrides_and_displaces_shared_settings():
    methods = {"a": {}, "b": {"depth": 2, "split_cost": 0}}
    a, b = Grid({"data": "iris", "skeleton": "1-2", "alpha": 0.5, "methods": methods}).runs
    names = ("skeleton", "depth", "alpha", "split_cost")
    assert [a.config[name] for name in names] == ["1-2", None, 0.5, None]
    assert [b.config[name] for name in names] == [None, 2, None, 0]


def test_spelling_and_labels_do_not_change_a_run():
    plain = keys({"data": "iris", "alpha": 1})
    assert plain == keys({"data": ["iris"], "alpha": [1.0, 1], "time-limit": 30, "seed": 0})
    assert plain == keys({"data": "iris", "methods": {"renamed": {"alpha": 1}}, "kill_after": 9})
    assert plain == keys({"data": "iris", "alpha": 1, "log": True, "objective": "none"})
    assert plain < keys({"data": "iris", "alpha": 1, "repeats": 2})


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"time_limit": 5},
        {"partition": "thesis"},
        {"presolve": False},
        {"formulation": {"name": "soct", "big_m": "all"}},
        {"heuristic": {"name": "complete", "purity": 0.9}},
        {"rules": [{"name": "node_budget", "nodes": 2}]},
        {"solver_options": {"presolve": "off"}},
        {"drop": [0]},
        {"missing": "?"},
        {"categorical": [0]},
        {"objective": "worst_class"},
        {"cost_matrix": 1 - np.eye(3)},
        {"cost_matrix": {("setosa", "virginica"): 5}},
    ],
    ids=str,
)
def test_a_real_change_makes_another_run(change):
    base = {"data": "iris", "formulation": "soct", "heuristic": "complete"}
    assert not keys(base) & keys(base | change)


def test_a_matrix_is_one_value_and_a_list_of_matrices_is_an_axis():
    matrix = [[0, 1], [5, 0]]
    assert len(Grid({"data": "iris", "cost_matrix": matrix})) == 1
    assert len(Grid({"data": "iris", "cost_matrix": [matrix, None, {"a": {"b": 2}}]})) == 3


def test_an_ablation_adds_to_the_runs_of_each_formulation_that_has_the_block():
    plain = {"data": "iris", "formulation": ["odd", "odd-threshold"]}
    runs = Grid(plain | {"ablate": ["symmetry", "pairs"]}).runs
    assert [run.config["without"] for run in runs] == [None, "symmetry", None, "symmetry", "pairs"]
    assert keys(plain) < {run.key for run in runs} and len({run.key for run in runs}) == 5


def test_the_librarys_own_objects_keep_the_keys_that_run_folders_hold():
    methods = [
        *({"formulation": make()} for make in (om.odd, om.odd_threshold, om.odd_benders, om.soct)),
        *({"formulation": make()} for make in (om.oct, om.oct_h, om.flowoct, om.flowoct_benders)),
        {"heuristic": om.LocalSearch()},
        {"heuristic": om.Construction(purity=0.9)},
        {"rules": om.rules.node_budget(2)},
    ]
    found = [key[:6] for method in methods for key in keys({"data": "iris"} | method)]
    assert " ".join(found) == (
        "9f1367 b32032 eab3e7 b10263 8aaaad 32c7a8 6c7c0c b0a0b5 787915 dfba9c 6abee9"
    )


def test_a_data_file_counts_by_its_content(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n0,a\n1,b\n")
    before = keys({"data": "a.csv"}, tmp_path)
    (tmp_path / "a.csv").rename(tmp_path / "b.csv")
    assert keys({"data": "b.csv"}, tmp_path) == before
    (tmp_path / "b.csv").write_text("x,y\n0,a\n2,b\n")
    assert keys({"data": "b.csv"}, tmp_path) != before


CODE = """
import logging, re
from dataclasses import dataclass
from oddmodels import odd, rule

LIMIT = 3
LOG, PATTERN = logging.getLogger("mine"), re.compile("a+")

def helper():
    LOG.debug(PATTERN.match("a") in {"a", "b", "c"})
    return LIMIT

@dataclass(frozen=True)
class Cap:
    def build(self, b, model, problem):
        return helper()

mine = odd().add(cap=Cap())

@rule
def few(t, problem):
    yield t.used[1] <= 1
"""


def test_users_code_counts_by_what_a_run_depends_on(tmp_path):
    methods = {"block": {"formulation": "mine"}, "rule": {"rules": ["few"]}, "plain": {}}
    config = {"data": "iris", "python": "mine.py", "methods": methods}

    def by_method(code):
        (tmp_path / "mine.py").write_text(code)
        return {run.method: run.key for run in Grid(config, tmp_path).runs}

    before = by_method(CODE)

    def changed(code):
        return [method for method, key in by_method(code).items() if key != before[method]]

    assert changed("# a comment\n\n" + CODE + "\ndef unrelated(): pass\n") == []
    assert changed(CODE.replace("LIMIT = 3", "LIMIT = 4")) == ["block"]
    assert changed(CODE.replace("a+", "b+")) == ["block"]
    assert changed(CODE.replace("<= 1", "<= 0")) == ["rule"]

    (tmp_path / "mine.py").write_text(CODE)
    script = f"from oddmodels.experiments import Grid\nfor r in Grid({config}).runs: print(r.key)"
    elsewhere = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert elsewhere.split() == list(before.values())


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"alphas": [0.1]}, "Did you mean 'alpha'"),
        ({"methods": {"a": {"solvr": "cbc"}}}, "Did you mean 'solver'"),
        ({"report": {"basline": "a"}}, "Did you mean 'baseline'"),
        ({"report": {"by": "heuristics"}}, "Did you mean 'heuristic'"),
        ({"data": ["iris", "uci/irs"]}, "uci/iris"),
        ({"data": {"name": "iris", "targt": 0}}, "Did you mean 'target'"),
        ({"data": {"name": "iris", "target": "nothing"}}, "nothing"),
        ({"data": "uci/iris"}, "iris.csv"),
        ({"solver": "hihgs"}, "Did you mean 'highs'"),
        ({"formulation": "sotc"}, "Did you mean 'soct'"),
        ({"formulation": {"name": "soct", "bigm": "all"}}, "big_m"),
        ({"heuristic": "loged"}, "Did you mean 'logged'"),
        ({"heuristic": {"name": "complete", "bottomup": False}}, "Did you mean 'bottom_up'"),
        ({"heuristic": "none"}, "nothing to run"),
        ({"rules": [{"name": "node_budget", "node": 2}]}, "Did you mean 'nodes'"),
        ({"skeleton": [1, 2, 4]}, "text such as"),
        ({"partition": "70/20"}, "add up to 100"),
        ({"alpha": [0.1, -1]}, "alpha must be"),
        ({"alpha": 0.1, "split_cost": 0.1}, "not both"),
        ({"time_limit": float("nan")}, "time_limit must be"),
        ({"presolve": "no"}, "true or false"),
        ({"seed": []}, "empty list"),
        ({"repeats": 10**9}, "Shorten an axis"),
        ({"gap": 5}, "gap must be"),
        ({"search_share": 0}, "search_share must be"),
        ({"sep": "ab"}, "one character"),
        ({"objective": "worst_clas"}, "Did you mean 'worst_class'"),
        ({"objective": {"name": "f_score", "labl": 1}}, "Did you mean 'label'"),
        ({"ablate": "symetry", "formulation": "odd"}, "Did you mean 'symmetry'"),
        ({"ablate": "symmetry"}, "Name a formulation"),
        ({"measures": ["size"]}, "function of (result, problem)"),
        ({"measures": {"gap": "size"}}, "Rename the measure"),
        ({"version": 2}, "version must be 1"),
        ({"python": "absent.py"}, "absent.py"),
    ],
    ids=str,
)
def test_a_bad_config_is_reported_before_any_run(lab, capsys, change, words):
    config = lab.config(**{"heuristic": "logged"} | change)
    offline = ["--data-folder", str(lab.folder)]
    assert main(["run", str(config), "--output", str(lab.out), *offline]) == 2
    assert words in capsys.readouterr().err
    assert not lab.out.exists()


@pytest.mark.parametrize("dry", [[], ["--dry-run"]])
def test_a_missing_solver_is_reported_before_any_run(lab, dry):
    config = lab.config(solver=["none", "cbc"], heuristic="logged")
    command = [sys.executable, "-m", "oddmodels", "run", config, "--output", lab.out, *dry]
    ended = subprocess.run(command, env={"PATH": str(lab.folder)}, capture_output=True, text=True)
    assert ended.returncode == 2
    assert "cbc" in ended.stderr.lower() and "Traceback" not in ended.stderr
    assert not lab.out.exists()


def test_a_dry_run_counts_runs_and_hours_and_writes_nothing(lab, capsys):
    config = lab.config(data=["iris", "uci/s*"], seed=[1, 2], time_limit=1800)
    assert main(["run", str(config), "--output", str(lab.out), "--dry-run", "--jobs", "4"]) == 0
    printed = capsys.readouterr().out
    assert "18 to do" in printed and "9 core-hours, or 2.25 hours" in printed
    assert not lab.out.exists()


def test_a_file_that_is_no_config_is_refused(tmp_path):
    (tmp_path / "bad.toml").write_text("data = [")
    with pytest.raises(InputError, match="not valid TOML"):
        Grid.load(tmp_path / "bad.toml")
    with pytest.raises(InputError, match="Cannot read"):
        Grid.load(tmp_path / "absent.toml")


def test_the_studies_have_their_stated_sizes():
    paths = [p for size in ("quick", "medium", "full") for p in CONFIGS.glob(f"*-{size}.toml")]
    grids = {path.stem: Grid.load(path) for path in paths}
    assert len(grids) == 10
    assert len(grids["oblique-trees-medium"]) == 10 * 3 * (6 * 2 + 1)
    assert len(grids["starts-medium"]) == 25 * 4
    assert len(grids["heuristics-full"]) == 10_800
    assert len(grids["dnf-full"]) == 1_200
    assert grids["starts-quick"].worst_case_seconds() == 180
    widths = grids["dnf-full"].runs[0].config["skeleton"].split("-")
    assert sum(map(int, widths)) == 255


@given(st.integers(1, 300), st.integers(0, 99))
def test_the_thesis_partition_is_the_thesis_split(n, seed):
    for ours, theirs in zip(Partition.parse("thesis").rows(range(n), seed), thesis_split(n, seed)):
        assert ours.tolist() == theirs.tolist()


@given(st.lists(st.sampled_from("abc"), min_size=5), st.integers(3, 5), st.booleans())
def test_folds_are_disjoint_and_stratified_and_test_each_row_once(y, folds, validated):
    partition = Partition.parse(f"{folds}-fold" + "-validated" * validated)
    parts = [partition.rows(y, 1, fold) for fold in range(folds)]
    for rows in parts:
        assert sorted(np.concatenate(rows)) == list(range(len(y)))
        assert bool(len(rows[1])) == validated
    assert sorted(np.concatenate([rows[2] for rows in parts])) == list(range(len(y)))
    assert np.ptp([sum(y[i] == "a" for i in rows[2]) for rows in parts]) <= 1
