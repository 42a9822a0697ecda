import io

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

from oddmodels.core import Problem
from oddmodels.data import load_dataset
from oddmodels.data.unlabelled import read_rows
from oddmodels.errors import InputError

TEXT = "-1 1:0.5 2:3\n+1 3:-2e-1\n-1\n+1 1:7\n"
VALUES = [[0.5, 3, 0], [0, 0, -0.2], [0, 0, 0], [7, 0, 0]]


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace(" ", "\t"),
        TEXT.replace("\n", " # a, b\r\n\r\n"),
        TEXT.replace("1 ", "1 qid:4 "),
        "Four rows, by hand\n" + TEXT,
    ],
    ids=range(5),
)
def test_pairs_are_read_as_numbers(text):
    dataset = load_dataset(text.encode())
    assert dataset.X.to_numpy().tolist() == VALUES and dataset.layout == ("f1", "f2", "f3", "y")
    assert list(map(repr, dataset.y.tolist())) == ["-1", "1", "-1", "1"]


@pytest.mark.parametrize("zero_based", [True, False])
def test_what_scikit_learn_writes_is_read_back(zero_based):
    rng, file = np.random.default_rng(0), io.BytesIO()
    X, y = rng.integers(-9, 9, (40, 5)) * (rng.random((40, 5)) < 0.4) / 8, rng.integers(3, size=40)
    dump_svmlight_file(X, y, file, zero_based=zero_based)
    dataset = load_dataset(file.getvalue())
    assert np.array_equal(dataset.X, X) and np.array_equal(dataset.y, y)


@pytest.mark.parametrize(
    "text",
    ["day start\nMon 12:30\nTue 13:45\n", "Mon 12:30,1\nTue 1:45,0\n", "Saved 12:30\n1,0\n2,1\n"],
)
def test_times_of_day_are_not_pairs(text):
    assert not any("LIBSVM" in note for note in load_dataset(text.encode()).notes)


@pytest.mark.parametrize("line", ["1 2:1 1:1", "1 1:x", "1 1:0,5 2:1", "1 1:inf", "1 2000000000:1"])
def test_a_bad_line_is_named(line):
    with pytest.raises(InputError, match="Line 5 is not LIBSVM"):
        load_dataset(f"{TEXT}{line}\n{TEXT}".encode())


@pytest.mark.parametrize("columns", [["f1", "f2", "f3"], ["x0", "x1", "x2"]])
@pytest.mark.parametrize("text", ["1 2:4\n0 1:1\n", "2:4\n1:1\n"])
def test_rows_to_predict_may_lack_labels_and_the_last_columns(tmp_path, columns, text):
    diagram = Problem(pd.DataFrame(VALUES, columns=columns), [0, 1, 0, 1]).constant(0)
    (path := tmp_path / "rows").write_text(text)
    rows, _ = read_rows(str(path), diagram)
    assert diagram.schema.transform(rows).tolist() == [[0, 4, 0], [1, 0, 0]]


def test_an_index_that_a_model_of_a_table_lacks_is_refused(tmp_path):
    (path := tmp_path / "rows").write_text("1 1:1 4:2\n")
    with pytest.raises(InputError, match="indices up to 4.* 3 columns"):
        read_rows(str(path), Problem(VALUES, [0, 1, 0, 1]).constant(0))
