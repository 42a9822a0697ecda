import csv
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from oddmodels.core import Leaf, Node, Problem, Split


def save_model(X, y, feature, threshold, **details):
    problem = Problem(X, y)
    split = Split.axis(problem.schema.names.index(feature), threshold)
    diagram = problem.diagram({0: Node(split, Leaf(0), Leaf(1))})
    replace(diagram, schema=replace(diagram.schema, **details)).save("m.json")


@pytest.fixture
def predict(cli):
    """With a model that asks whether the code is 007, from a file whose label came first."""
    X = pd.DataFrame({"code": ["007", "7", "x7"], "kg": [1.5, 2.5, 3.5]})
    layout = ("spy", "id", "code", "kg")
    save_model(X, ["yes", "no", "no"], "code is 007", 0.5, target="spy", layout=layout)

    def run(text):
        Path("d.csv").write_text(text)
        return cli("predict", "m.json", "d.csv")

    return run


@pytest.mark.parametrize(
    "text",
    [
        "code,kg\n007,1\n7,2\n",
        "kg;note;code\n1,5;a;007\n?;b;7\n",
        "New rows\n\n,spy,code,kg\n0,,007,1\n1,?,7,2\n",
        "007,1\n7,2\n",
        "yes,p1,007,1\nno,p2,7,2\n",
        "yes,007,1\nno,7,2\n",
        "p1,007,1\np2,7,2\n",
        "code,kg\n007,1\nx7,\n",
    ],
)
def test_each_layout_is_read_by_the_models_columns_and_types(predict, text):
    assert predict(text)[:2] == (0, "spy\nyes\nno\n")


@pytest.mark.parametrize(("text", "out"), [("007,1", "spy\nyes\n"), ("code,kg\n", "spy\n")])
def test_one_row_and_no_rows(predict, text, out):
    assert predict(text)[:2] == (0, out)


def test_an_index_without_a_header_is_skipped(predict):
    assert predict("".join(f"{i},007,1\n" for i in range(25)))[1] == "spy\n" + "yes\n" * 25


def test_an_unseen_category_is_answered_with_a_warning(predict):
    code, out, err = predict("code,kg\n008,1\n")
    assert (code, out) == (0, "spy\nno\n") and "did not show: '008'" in err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("code,weight\n007,1\n", "lacks the column 'kg'"),
        ("code,kg\n007,1\n7,heavy\n", "Line 3: 'heavy' in column 'kg'"),
        ("1,2,3,4,5\n", "has 5 columns"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(predict, text, message):
    code, out, err = predict(text)
    assert (code, out) == (2, "") and message in err


@pytest.mark.parametrize("text", ["colour\ndark red\npale blue\n", "dark red\npale blue\n"])
def test_a_single_column_is_not_split_at_spaces(cli, text):
    X = pd.DataFrame({"colour": ["dark red", "pale blue"]})
    save_model(X, [0, 1], "colour is pale blue", 0.5)
    Path("d.csv").write_text(text)
    assert cli("predict", "m.json", "d.csv")[1] == "prediction\n0\n1\n"


@pytest.mark.parametrize(
    ("label", "printed"),
    [
        *[(label, label) for label in ("-1", "+1", "-", "+", "-0.5e3", 'a,"b"\\', "<script>$")],
        *[(label, "'" + label) for label in ("=1+1", "@SUM(A1)", "-2+3", "+A1", "\t=1")],
    ],
)
def test_labels_stay_text_in_a_spreadsheet(cli, label, printed):
    save_model([[0], [1]], [label, "zz"], "x0", 0.5, target="=y")
    Path("d.csv").write_text("0\n")
    out = cli("predict", "m.json", "d.csv")[1]
    assert list(csv.reader(out.splitlines())) == [["'=y"], [printed]]


def test_names_that_are_numbers_are_told_from_data_by_the_training_values(cli):
    Path("d.csv").write_text("1,0\n0,9\n")
    save_model(pd.DataFrame([[4.5, 0], [7.5, 1]]), ["a", "b"], "0", 6)
    assert cli("predict", "m.json", "d.csv")[1] == "prediction\nb\n"
    save_model(pd.DataFrame([[0, 0], [1, 1]]), ["a", "b"], "0", 0.5)
    assert "names or data" in cli("predict", "m.json", "d.csv")[2]
    assert cli("predict", "m.json", "d.csv", "--header", "no")[1] == "prediction\nb\na\n"


def test_a_closed_pipe_gives_no_traceback(predict):
    Path("d.csv").write_text("007,1\n" * 50_000)
    command = [sys.executable, "-m", "oddmodels", "predict", "m.json", "d.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"spy\n"
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 141
