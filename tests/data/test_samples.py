"""Which lines of a training file are samples, and which columns are features."""

import numpy as np
import pandas as pd
import pytest

from oddmodels.data import load_dataset
from oddmodels.errors import InputError
from tests.data.forms import ROWS, STAFF, TOTAL, UNITS, saved, workbook

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def load(text, **options):
    return load_dataset(text.encode() if isinstance(text, str) else text, **options)


def test_totals_are_not_learnt_as_a_value():
    content = workbook(a=[["Staff"], [], list(STAFF), *ROWS, TOTAL])
    data = load(content, task="values", target="pay")
    assert data.y.tolist() == STAFF.pay.tolist() and "Skipped the totals on line 28." in data.notes


def test_sums_alone_show_a_total():
    text = "a,b\n" + "".join(f"{i}.5,{i % 3}\n" for i in range(10))
    assert len(load(text + "50,9\n", task="values").y) == 10
    assert len(load(text + "50,2\n", task="values").y) == 11


@pytest.mark.parametrize(
    "text",
    [
        "firm,a,y\nShell,5,1\nBP,3,0\nEni,2,0\nTotal,4,1\n",
        "cover,a,y\ntotal,1,1\npartial,1,0\ntotal,2,1\npartial,1,0\ntotal,5,2\n",
        "a,y\n" + "".join(f"{n},{n}\n" for n in (1, 1, 2, 4, 8, 16, 32)),
        "a,y\n1,1\n2,2\n3,3\n",
        "a,y\n" + "0,0\n" * 8,
        "rank,a,y\ngood,1,1\nbad,9,0\naverage,5,1\n",
    ],
    ids=range(6),
)
def test_a_sample_that_resembles_a_total_stays(text):
    assert len(load(text, task="values").y) == text.count("\n") - 1


def test_no_random_table_loses_a_sample():
    rng = np.random.default_rng(0)
    for _ in range(100):
        table = pd.DataFrame(rng.integers(-1, rng.choice([2, 4, 9]), (rng.integers(3, 12), 2)))
        text = table.set_axis(["a", "y"], axis=1).to_csv(index=False)
        assert len(load(text).y) == len(table), text


@pytest.mark.parametrize("mark", ["NA", ".", ".b", "NaN", "#N/A", "NULL", "-999.0"])
@pytest.mark.parametrize("values", [("0", "1"), ("FALSE", "TRUE"), ("no", "yes")])
@pytest.mark.parametrize("roles", [{"target": "arm"}, {"treatment": "arm"}], ids=str)
def test_a_mark_among_numbers_or_truth_values_is_no_class_or_treatment(mark, values, roles):
    text = f"a,arm,y\n1,{values[0]},5\n2,{mark},6\n3,{values[1]},7\n"
    data = load(text, missing=-999, **roles)
    assert data.X.a.tolist() == [1, 3] and data.choices == 2


@pytest.mark.parametrize(
    ("text", "options", "labels"),
    [
        ('"a","y"\n1,"drug"\n2,NA\n3,"none"\n', {}, ["drug", "none"]),
        ('"a","y"\n1,"EU"\n2,"NA"\n', {}, ["EU", "NA"]),
        ("a,y\n1,EU\n2,NA\n3,#N/A\n", {}, ["EU", "NA"]),
        ("a,y\n1,0\n2,NA\n", {"categorical": "y"}, ["0", "NA"]),
        (saved("to_parquet", pd.DataFrame({"a": 1, "y": ["0", "NA", "1"]})), {}, ["0", "1"]),
        (saved("to_stata", pd.DataFrame({"a": 1, "y": [0, np.nan, 1]})), {}, ["0", "1"]),
    ],
    ids=range(6),
)
def test_na_among_words_is_missing_only_where_the_file_says_so(text, options, labels):
    assert list(map(str, load(text, **options).y)) == labels


def test_empty_labels_are_an_error_and_no_feature_takes_their_place():
    with pytest.raises(InputError, match="'x2' is empty.*--target 1"):
        load("1.5,10,\n2.5,30,\n")


@pytest.mark.parametrize(
    ("marks", "gaps"),
    [("-99,9", [0]), (-99.9, [0]), (["-99", "9"], [1, 2]), ("-99,-1", [1]), ("x, 9", [2])],
)
def test_a_mark_with_a_comma_is_one_if_it_is_a_number(marks, gaps):
    values = load("a;y\n-99,9;u\n-99;v\n9;u\n2,5;v\n", missing=marks).X.a
    assert np.flatnonzero(values.isna()).tolist() == gaps


def test_two_marks_that_pass_for_one_number_are_refused():
    with pytest.raises(InputError, match="'98,99'.*its own --missing"):
        load("a,y\n98,u\n99,v\n1,u\n", missing="98,99")


@pytest.mark.parametrize(
    ("text", "options", "columns"),
    [
        ("a,b,a,y\n1,2,3,u\n", {}, ["a", "b", "a.1"]),
        ("a,b,a,y\n1,2,1,u\n", {}, ["a", "b"]),
        ("a,b,a,y\n1,2,3,u\n", {"drop": "a"}, ["b"]),
        ("a,b,a,y\n1,2,3,u\n", {"drop": 0}, ["b", "a.1"]),
        ("a,a.1,a,y\n1,2,3,u\n", {}, ["a", "a.1", "a.2"]),
        ("y,b,y\n1,2,1\n", {}, ["b"]),
        ("y,b,y\n1,2,1\n", {"target": "y"}, ["b"]),
    ],
)
def test_repeated_names_are_numbered_and_a_copy_is_no_feature(text, options, columns):
    assert list(load(text, **options).X) == columns


@pytest.mark.parametrize(
    ("line", "columns"),
    [(1, ["team", "pay", "rate", "joined"]), (2, ["team", "EUR", "per hour", "joined"])],
)
def test_the_advice_for_two_header_lines_keeps_every_column(line, columns):
    with pytest.raises(InputError, match=f"--header {line}"):
        load(UNITS)
    data = load(UNITS, header=line)
    assert list(data.X) == columns and data.X.iloc[:, 1].tolist() == STAFF.pay.tolist()


def test_stata_codes_become_their_labels_only_if_all_have_one():
    table = pd.DataFrame({"sex": [1, 2], "age": [30, 99], "note": ["", "x"], "y": [0, 1]})
    labels = {"sex": {1: "f", 2: "m"}, "age": {99: "refused"}}
    X = load(saved("to_stata", table, value_labels=labels)).X
    assert X.fillna("gap").to_numpy().tolist() == [["f", 30, "gap"], ["m", 99, "x"]]


@pytest.mark.parametrize(
    ("cells", "kept"),
    [("none 10 20", 3), ("None 0 1", 2), ("NA 10 20", 2), ("- yes yes", 3), ("- no yes", 2)],
)
def test_none_is_a_treatment_where_nothing_else_stands_for_zero(cells, kept):
    text = "a,arm,y\n" + "".join(f"1,{cell},5\n" for cell in cells.split())
    assert len(load(text, treatment="arm").y) == kept


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ('a,y\n -   ,u\n" 1,200.00 ",v\n (5.00),u\n', 0),
        ("y;a\nu; -   \nv; 1.200,00 \n", 0),
        ("y, a   , b\nu, -   , 1\nv, 12.5, 2\n", -1),
        ("a,y\n-,u\n5,v\n", -1),
    ],
    ids=range(4),
)
def test_a_dash_is_zero_only_as_excel_pads_it(text, first):
    assert load(text, target="y").X.a.fillna(-1)[0] == first


def test_a_slip_in_the_first_sample_does_not_make_it_a_header():
    with pytest.raises(InputError, match="Line 1 could be column names or data"):
        load("about 5.1,3.5,1.4,0\n4.9,3.0,1.3,0\n6.3,3.3,6.0,1\n")


@pytest.mark.parametrize("sep", [";", "\t"])
def test_a_decimal_comma_in_each_line_is_no_separator(sep):
    assert load("1,5;red;u\n2,5;blue;v\n3,5;red;u\n".replace(";", sep)).X.x0[0] == 1.5
