import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from oddmodels import Config, __version__
from oddmodels.core import Diagram
from oddmodels.data import load_dataset
from oddmodels.tasks import fitting
from tests.needs import need_shared, need_solver
from tests.release import SECOND
from warmstart.heuristics import HEURISTICS

COMMAND = [sys.executable, "-m", "oddmodels"]
SEARCH = ["--solver", "none", "--no-presolve", "--iterations", "300", "--time-limit", "600"]
LINE = "x,y\n0,a\n1,a\n2,b\n3,b\n"


def test_fit_proves_iris_and_saves_a_model_that_predicts_the_same(cli):
    code, out, _ = cli(
        *["fit", "iris", "--depth", 2, "--alpha", 0, "--iterations", 1000, "--time-limit", 600],
        *["--json", "--output", "m.json", "--plot", "m.svg"],
    )
    result = json.loads(out)
    assert code == 0 and {"objective", "bound", "gap", "nodes", "seconds"} <= result.keys()
    assert (result["status"], result["rows"], result["errors"]) == ("optimal", 150, 6)
    header, *labels = cli("predict", "m.json", "iris")[1].splitlines()
    assert header == "species" and (load_dataset("iris").y == labels).sum() == 144
    assert "petal" in Path("m.svg").read_text(encoding="utf-8")
    assert "petal" in cli("show", "m.json")[1]
    assert cli("show", "m.json", "--plot", "m.dot")[0] == 0
    assert "digraph" in Path("m.dot").read_text(encoding="utf-8")


@pytest.mark.parametrize("solver", ["highs", pytest.param("cbc", marks=pytest.mark.slow)])
def test_a_solvers_log_stays_out_of_the_json(solver, tmp_path):
    (tmp_path / "d.csv").write_text("a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    flags = ["--depth", "1", "--no-presolve", "--no-warm-start", "--log", "--json"]
    done = subprocess.run(
        [*COMMAND, "fit", tmp_path / "d.csv", "--solver", need_solver(solver), *flags],
        capture_output=True,
        text=True,
    )
    assert json.loads(done.stdout)["errors"] == 2
    assert len(done.stderr.splitlines()) > 5


@pytest.mark.parametrize(
    ("file", "target", "rows"),
    [
        ("balance-scale.data", "0", 625),
        ("credit-approval.arff", None, 690),
        ("cylinder-bands.arff", None, 540),
        ("data_banknote_authentication.txt", None, 1372),
        ("house-votes-84.data", "0", 435),
        ("indian-liver-patient.arff", None, 583),
        ("ionosphere.data", None, 351),
        ("iris.arff", None, 150),
        ("parkinsons.data", "status", 195),
        ("soybean-small.data", None, 47),
        ("transfusion.data", None, 748),
    ],
)
def test_published_files_train_and_predict(cli, file, target, rows):
    path = need_shared("data", "raw", file)
    flags = ["--target", target] if target else []
    code, out, err = cli("fit", path, *flags, *SEARCH, "--json", "--output", "m.json")
    result = json.loads(out)
    assert code == 0 and result["rows"] == rows
    assert ("looks like an id" in err) == (file == "parkinsons.data")
    labels = cli("predict", "m.json", path)[1].splitlines()[1:]
    assert (load_dataset(path, target).y.astype(str) != labels).sum() == result["errors"]


def test_soct_implies_oblique_splits(cli):
    Path("d.csv").write_text("a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    flags = ["--formulation", "soct", "--depth", 1, "--iterations", 3, "--time-limit", 600]
    assert json.loads(cli("fit", "d.csv", *flags, "--json")[1])["errors"] == 1


def test_saved_forms_give_the_same_model(cli):
    dataset = load_dataset("wine")
    table = dataset.X.join(dataset.y)
    table.to_csv("clean.csv", index=False)
    table.to_csv("excel.csv", sep=";", decimal=",", encoding="utf-16", lineterminator="\r\n")
    table.to_excel("book.xlsx", startrow=2)
    table.to_parquet("table.parquet")
    models = set()
    for file in ("clean.csv", "excel.csv", "book.xlsx", "table.parquet"):
        assert cli("fit", file, *SEARCH, "--output", "m.json")[0] == 0
        models.add(str(json.loads(Path("m.json").read_text()) | {"reading": None}))
    assert len(models) == 1 and Diagram.load("m.json").nodes


def test_flags_override_the_config(cli):
    Path("d.csv").write_text("y|x|id\na|0|7\na|1|5\nb|2|6\nb|3|4\n")
    Path("c.toml").write_text('target = "y"\ndrop = ["id"]\nsplit-cost = 0.25\njson = true\n')
    assert json.loads(cli("fit", "d.csv", "--config", "c.toml", *SEARCH)[1])["objective"] == 0.25
    flags = ["--alpha", 0.1, "--header", "yes", "--sep", "|", "--output", "m.json"]
    assert (
        json.loads(cli("fit", "d.csv", "--config", "c.toml", *flags, *SEARCH)[1])["objective"] == 0
    )
    assert Diagram.load("m.json").schema.columns == ("x",)


def test_an_infeasible_problem_prints_its_result_and_keeps_the_old_model(cli):
    Path("d.csv").write_text("x,y\n0,a\n0,b\n1,a\n")
    rule = '[[rules]]\nname = "min_recall"\nlabel = "{}"\nlevel = 1\n'
    Path("c.toml").write_text(rule.format("a") + rule.format("b"))
    Path("m.json").write_text(old := (SECOND / "model.json").read_text())
    flags = ["--depth", 1, "--iterations", 10, "--time-limit", 600, "--json", "--output", "m.json"]
    code, out, err = cli("fit", "d.csv", "--config", "c.toml", *flags)
    assert (code, json.loads(out)["status"]) == (3, "infeasible")
    assert "Loosen a rule" in err and Path("m.json").read_text() == old


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("fti iris", "Did you mean 'fit'"),
        ("--verison", "Did you mean --version"),
        ("fit", "required: DATA"),
        ("fit irs", "Did you mean 'iris'"),
        ("fit d.csv --timelimit 3", "Did you mean --time-limit"),
        ("fit d.csv --time=3", "Did you mean --time-limit"),
        ("fit d.csv --depth two", "depth must be a whole number"),
        ("fit d.csv --depth 2 --skeleton 1-2", "not both"),
        ("fit d.csv --skeleton 1-x", "Malformed skeleton"),
        ("fit d.csv --skeleton 1-99999", "limit"),
        ("fit d.csv --alpha -1", "alpha"),
        ("fit d.csv --time-limit -1", "-1"),
        ("fit d.csv --time-limit nan", "nan"),
        ("fit d.csv --solver higs", "Did you mean 'highs'"),
        ("fit d.csv --formulation sokt", "Did you mean 'soct'"),
        ("fit d.csv --heuristic serch", "Did you mean 'search'"),
        ("fit d.csv --target z", "Unknown column 'z'"),
        ("fit d.csv --header maybe", "yes, no"),
        ("fit d.csv --config none.toml", "Cannot read"),
        ("fit d.csv --output nowhere/m.json --time-limit inf", "Cannot write"),
        ("fit d.csv --output .", "is a folder"),
        ("fit d.csv --output ./d.csv", "would overwrite the data"),
        ("fit d.csv --plot m.jpeg", "picture format"),
        ("predict d.csv d.csv", "not an oddmodels model"),
        ("show none.json", "Cannot read"),
    ],
)
def test_bad_input_exits_2_with_one_message(cli, words, message):
    Path("d.csv").write_text(LINE)
    code, out, err = cli(*words.split())
    assert (code, out) == (2, "")
    assert err.count("oddmodels: error:") == 1 and message in err.splitlines()[-1]
    assert Path("d.csv").read_text() == LINE


def test_ctrl_c_prints_and_saves_the_best_diagram(tmp_path):
    # The signal is real. It is sent once there is a diagram, which no fixed delay can promise.
    script = """
import os, signal, sys, oddmodels
from oddmodels.cli import main
solve, sent = oddmodels.solve, []
def interrupt(progress):
    if progress.diagram is not None and progress.diagram.nodes and not sent:
        sent.append(True)
        os.kill(os.getpid(), signal.SIGINT)
oddmodels.solve = lambda *args, **settings: solve(*args, **settings | {'progress': interrupt})
sys.exit(main(sys.argv[1:]))
"""
    flags = ["--solver", "none", "--time-limit", "600", "--json", "--output", tmp_path / "m.json"]
    done = subprocess.run(
        [sys.executable, "-c", script, "fit", "tic-tac-toe", *flags],
        capture_output=True,
        text=True,
    )
    result, dataset = json.loads(done.stdout), load_dataset("tic-tac-toe")
    assert (done.returncode, result["stop_reason"]) == (130, "interrupt")
    predicted = Diagram.load(tmp_path / "m.json").predict(dataset.X)
    assert (predicted != dataset.y).sum() == result["errors"]


def test_solvers_lists_each_plugin(cli):
    code, out, _ = cli("solvers")
    assert code == 0 and out.split()[:3] == ["solver", "installed", "licensed"]
    rows = {row["solver"]: row for row in json.loads(cli("solvers", "--json")[1])}
    assert {"highs", "cbc", "glpk", "gurobi", "scip"} <= rows.keys() and rows["highs"]["installed"]


@pytest.mark.parametrize(("words", "text"), [("--version", __version__), ("fit --help", "--alpha")])
def test_help_imports_nothing_heavy(words, text):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *words.split()],
        capture_output=True,
        text=True,
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and text in done.stdout and "argparse" in imported
    assert not imported & {"numpy", "pandas", "pyomo", "sklearn"}


@pytest.mark.parametrize("no_room_anywhere", [False, True])
def test_a_model_outlives_its_output_folder(cli, monkeypatch, tmp_path, no_room_anywhere):
    def removes_the_folder(problem):
        shutil.rmtree("out", ignore_errors=True)
        meanwhile.setattr(tempfile, "tempdir", str(tmp_path / ("out" * no_room_anywhere)))
        return problem.constant(0)

    monkeypatch.setattr(HEURISTICS, "registered", {"removes": removes_the_folder})
    Path("out").mkdir()
    Path("d.csv").write_text(LINE)
    flags = ["--heuristic", "removes", "--json", "--output", "out/m.json"]
    with monkeypatch.context() as meanwhile:  # pytest itself needs the temporary folder
        code, out, err = cli("fit", "d.csv", *SEARCH, *flags)
    assert code == 2 and json.loads(out)["rows"] == 4
    if no_room_anywhere:
        model = Diagram.from_json(err[err.index("{") : err.rindex("}") + 1])
    else:
        model = Diagram.load(re.search(r"saved as (\S+) instead", err)[1])
    assert (model.schema.target, model.classes) == ("y", ("a", "b"))


def test_an_objective_reads_a_column_that_no_split_may_test(cli):
    Path("d.csv").write_text("x,g,y\n" + "0,m,a\n" * 3 + "0,f,b\n0,f,a\n1,m,b\n")
    flags = ["--attributes", "g", "--objective", 'worst_group(group="g")', "--depth", 1]
    flags += ["--no-warm-start", "--no-presolve", "--time-limit", 600, "--output", "m.json"]
    result = json.loads(cli("fit", "d.csv", *flags, "--json")[1])
    assert (result["status"], result["objective"]) == ("optimal", 0.5)
    assert Diagram.load("m.json").schema.columns == ("x",)
    assert len(cli("predict", "m.json", "d.csv")[1].split()) == 7


def test_the_weights_of_an_arff_file_count(cli):
    head = "@relation r\n@attribute x numeric\n@attribute y {a,b}\n@data\n"
    Path("d.arff").write_text(head + "0,a\n0,a\n0,b,{6}\n")
    assert json.loads(cli("fit", "d.arff", *SEARCH, "--json")[1])["objective"] == 0.25


def test_the_config_of_a_fit_repeats_it_on_a_file_without_a_header(cli):
    Path("d.csv").write_text("".join(f"{x % 3 == 0:d},{x % 3},{x}\n" for x in range(30)))
    config = Config(target=0, depth=2, solver="none", presolve=False, iterations=50)
    done = fitting.fit(fitting.read("d.csv", config), config)
    Path("c.toml").write_text(done.config.to_toml())
    assert cli("fit", "d.csv", "--config", "c.toml", "--output", "m.json")[0] == 0
    assert Path("m.json").read_text().strip() == done.result.diagram.to_json().strip()
    assert cli("predict", "m.json", "d.csv")[1].split()[1:] == ["1", "0", "0"] * 10
