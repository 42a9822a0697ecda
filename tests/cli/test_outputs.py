"""An output replaces an earlier one of its kind, and no other file."""

import shutil
from pathlib import Path

import pytest

import oddmodels as om
from oddmodels.cli.outputs import PICTURES
from tests.release import SECOND

FIT = ("fit", "iris", "--depth", 1, "--solver", "none", "--iterations", 5)
MODEL = SECOND / "model.json"


@pytest.mark.parametrize(
    "words",
    [
        (*FIT, "--output", "test.csv"),
        (*FIT, "--output", "settings.json"),
        (*FIT, "--plot", "notes.txt"),
        ("near", "iris", "--plot", "photo.png"),
        *[("show", MODEL, "--output", f"mine{suffix}") for suffix in PICTURES],
    ],
    ids=lambda words: words[-1],
)
def test_another_file_is_refused_and_kept(cli, words):
    Path(words[-1]).write_text("a,y\n1,0\n")
    code, out, err = cli(*words)
    assert (code, out) == (2, "") and f"would overwrite {words[-1]}, which is no" in err
    assert Path(words[-1]).read_text() == "a,y\n1,0\n"


@pytest.mark.parametrize("earlier", [b"", MODEL.read_bytes()], ids=["empty", "model"])
def test_an_earlier_model_is_replaced(cli, earlier):
    Path("m.json").write_bytes(earlier)
    assert cli(*FIT, "--output", "m.json")[0] == 0
    assert "setosa" in om.Diagram.load("m.json").classes


@pytest.mark.parametrize("suffix", PICTURES)
def test_an_earlier_picture_is_replaced(cli, suffix):
    assert cli("show", MODEL, "--plot", f"p{suffix}")[0] == 0
    before = Path(f"p{suffix}").read_bytes()
    assert cli("show", SECOND / "costs.json", "--plot", f"p{suffix}")[0] == 0
    assert Path(f"p{suffix}").read_bytes() != before


@pytest.mark.parametrize("name", ["report.md", "summary.csv"])
def test_a_report_replaces_only_its_own_files(cli, name):
    shutil.copytree(SECOND / "finished-tasks", "run")
    Path(name).write_text("mine")
    code, _, err = cli("report", "run", "--output", ".", "--plots")
    assert code == 2 and "which no report wrote" in err and Path(name).read_text() == "mine"
    Path(name).unlink()
    assert [cli("report", "run", "--output", ".", "--plots")[0] for _ in range(2)] == [0, 0]


def test_the_help_says_that_a_dry_run_executes_python(cli, capfd):
    with pytest.raises(SystemExit):
        cli("run", "--help")
    assert "still executes the Python files" in " ".join(capfd.readouterr().out.split())
