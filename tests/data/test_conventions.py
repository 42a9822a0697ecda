"""A file to predict is read by the conventions that it shows, and otherwise by the model's."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

import oddmodels as om
from oddmodels.errors import InputError
from tests.data.forms import saved, workbook

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

GERMAN = "pay;rate;y\n" + "".join(f"{40 + 5 * i}.000;{i},4;{int(i > 4)}\n" for i in range(10))
ENGLISH = 'pay,rate,y\n"1,500",0.5,0\n"9,000",9.5,1\n'
DAY_FIRST, MONTH_FIRST = "on,y\n30/01/2024,0\n01/03/2024,1\n", "on,y\n01/30/2024,0\n03/01/2024,1\n"
FEBRUARY = pd.Timestamp("2024-02-01")


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def trained_on(content, **options):
    """A model that has been saved and loaded. Only its columns matter here."""
    data = om.load_dataset(as_bytes(content), **options)
    return om.Diagram.from_json(om.Problem(data.X, data.y).constant(0).to_json())


def read(content, model, **options):
    table = om.read_table(as_bytes(content), model=model, **options)
    return table.astype(object).where(table.notna(), None).to_numpy().tolist()


@pytest.mark.parametrize(
    ("training", "options", "new", "expected"),
    [
        (GERMAN, {}, "pay;rate\n85.000;3\n", [85_000, 3]),
        (GERMAN, {}, "85.000;3\n", [85_000, 3]),
        (GERMAN, {}, "pay\trate\n85.000\t3\n", [85_000, 3]),
        (GERMAN, {}, "pay;rate\n85.000;3.5\n", [85, 3.5]),
        (GERMAN, {}, "pay,rate\n85000,3.125\n", [85_000, 3.125]),
        (GERMAN, {}, workbook(a=[["pay", "rate"], ["85.000", 3.125]]), [85_000, 3.125]),
        (GERMAN, {}, saved("to_parquet", pd.DataFrame({"pay": ["85.000"], "rate": 3})), [85e3, 3]),
        (GERMAN, {"drop": "rate"}, "pay\n85.000\n", [85_000]),
        (GERMAN, {"drop": "rate"}, "pay;rate\n85.000;3.5\n", [85]),
        (ENGLISH, {}, 'pay,rate\n"2,000",3\n', [2000, 3]),
        (ENGLISH, {}, "pay;rate\n2000;3,125\n", [2000, 3.125]),
        (ENGLISH, {}, "pay;rate\n2.000;3,5\n", [2000, 3.5]),
        ("pay,y\n40000,0\n90000,1\n", {}, "pay;y\n85.000;1\n", [85_000]),
        ("a;v;y\n1,5;1.2;0\n2.000;1.3;1\n", {"drop": "v"}, "a;v\n1.500;1.2\n", [1500]),
        (DAY_FIRST, {}, "on\n01/02/2024\n", [FEBRUARY]),
        (MONTH_FIRST, {}, "on\n02/01/2024\n", [FEBRUARY]),
        (MONTH_FIRST, {}, "on\n01/02/2024\n13/02/2024\n", [FEBRUARY]),
        (MONTH_FIRST, {}, "on\n01.02.2024\n", [FEBRUARY]),
        (MONTH_FIRST, {}, "on,born\n01/02/2024,25/12/1990\n", [FEBRUARY]),
        (ENGLISH, {"missing": -999}, "pay,rate\n-999,-999.0\n", [None, None]),
        (ENGLISH, {"missing": "-99.9"}, "pay;rate\n7;-99,9\n", [7, None]),
        (ENGLISH, {"missing": "lost"}, "pay,rate\nlost,lost\n1,2\n3,4\n", [None, None]),
        ("r,y\n5%,0\n9%,1\n", {}, "r\n7%\n", [7]),
        ("r,y\n0.05,0\n0.09,1\n", {}, "r\n7%\n", [0.07]),
        ("size;y\n1,5;0\n2,5;1\n", {"categorical": "size"}, "size\n2.5\n", ["2,5"]),
        ("a;y\n1,5;0\n2,5;1\n", {}, "1,5\n2,5\n", [1.5]),
        (ENGLISH, {}, "pay,rate\n,-\n1,2\n", [1, 2]),
        (ENGLISH, {"missing": "-"}, "pay,rate\n-,-\n1,2\n", [None, None]),
        ("who,y\nO'Neil,0\nLee,1\n", {}, "who\nO\u2019Neil\n", ["O'Neil"]),
        ("smokes,y\nyes,0\nno,1\n", {}, "smokes\nYES\n", ["yes"]),
    ],
    ids=lambda value: repr(value[:24]) if isinstance(value, str) else "",
)
def test_the_first_sample_is_read_as_meant(training, options, new, expected):
    assert read(new, trained_on(training, **options))[0] == expected


def test_a_flag_overrides_the_model():
    assert read("pay;rate\n85.000;3\n", trained_on(GERMAN), decimal=".") == [[85, 3]]
    assert read("on\n02/01/2024\n", trained_on(DAY_FIRST), dates="mdy") == [[FEBRUARY]]
    model = trained_on(ENGLISH, missing=-999)
    assert read("pay,rate\n-999,-1\n", model, missing=-1) == [[None, None]]


@pytest.mark.parametrize(
    ("training", "new", "flag"),
    [
        ("on,y\n2024-01-30,0\n2024-03-01,1\n", "on\n01/02/2024\n", "--dates"),
        ("a,y\n0,0\n5000,1\n", "a;y\n1.234;0\n", "--decimal"),
        ("a;y\n0,5;0\n5000;1\n", "a,y\n1.234,0\n", "--decimal"),
    ],
)
def test_what_neither_file_settles_is_refused(training, new, flag):
    with pytest.raises(InputError, match=f"Line 2.*{flag}"):
        read(new, trained_on(training))


@pytest.mark.parametrize("options", [{"drop": "rate"}, {"categorical": "rate"}, {"target": "rate"}])
def test_the_whole_file_decides_the_decimal_mark(options):
    assert om.load_dataset(GERMAN.encode(), **options).X.pay[0] == 40_000


def test_the_whole_file_decides_the_order_of_dates():
    text = b"on,born,y\n01/02/2024,25/12/1990,a\n"
    assert om.load_dataset(text, drop="born").X.on[0] == FEBRUARY


def test_the_numbers_of_a_workbook_are_not_read_by_the_mark_of_its_text():
    content = workbook(a=[["a", "b", "y"], [1.234, "1.234", "u"], [5, "2,5", "v"]])
    assert om.load_dataset(content).X.iloc[0].tolist() == [1.234, 1234]


def test_the_percentages_of_a_workbook_and_of_text_agree(tmp_path):
    book = openpyxl.Workbook()
    for row in (["r", "y"], [0.25, 0], [1.5, 1]):
        book.active.append(row)
    book.active["A2"].number_format = book.active["A3"].number_format = "0%"
    book.save(path := tmp_path / "shares.xlsx")
    text = "r,y\n25%,0\n150%,1\n"
    assert read(path, trained_on(text)) == [[25], [150]]
    assert read(text, trained_on(path)) == [[0.25], [1.5]]


def test_a_table_in_python_gets_the_marks_of_the_model():
    data = om.load_dataset(b"a,y\n1,0\n-999,0\n9,1\n", missing=-999)
    schema = om.Problem(data.X, data.y).schema
    new = pd.DataFrame({"a": [-999, 5]})
    assert np.array_equal(schema.transform(new), schema.transform(new.replace(-999, np.nan)))
    assert new.a[0] == -999
    # Once the user has filled the gaps with it, the mark is a value.
    filled = om.Problem(data.X.fillna(-999), data.y).schema
    assert filled.transform(new)[:, 0].tolist() == [-999, 5]


def without_header(*order):
    rows = [{"a": a, "b": b, "y": int(b > 50)} for a in (1.5, 2.5, 3.5) for b in (10, 30, 70, 90)]
    return pd.DataFrame(rows)[list(order)].to_csv(index=False, header=False)


@pytest.mark.parametrize(
    ("order", "new", "expected"),
    [
        ("aby", ",90,1\n,70,1\n", [None, 90]),
        ("aby", "2.5,90,\n2.5,70,\n", [2.5, 90]),
        ("aby", "2.5,90,1,\n2.5,70,1,\n", [2.5, 90]),
        ("aby", ",2.5,90\n,2.5,70\n", [2.5, 90]),
        ("aby", "0,2.5,90\n1,2.5,70\n", [2.5, 90]),
        ("yba", "1,90,\n1,70,\n", [90, None]),
        ("yba", ",90,\n,70,\n", [90, None]),
        ("yba", workbook(a=[[1, 90, None], [1, 70, None]]), [90, None]),
        ("yba", workbook(a=[[90, 2.5], [70, 2.5]]), [90, 2.5]),
    ],
    ids=range(9),
)
def test_columns_without_a_header_keep_their_places(order, new, expected):
    assert read(new, trained_on(without_header(*order), target=order.index("y")))[0] == expected


@pytest.mark.parametrize("last", ["p9,,", "Zoe,,", ",7,", "p9,7,"])
def test_a_last_sample_that_lacks_most_values_gets_its_answer(last):
    model = trained_on("id,a,b,y\np1,1,2,0\np2,3,4,1\n", drop="id")
    assert len(read(f"id,a,b\np3,1,2\np4,3,4\n{last}\n", model)) == 3


@pytest.mark.parametrize("columns", [["a"], ["a", "b"]])
@pytest.mark.parametrize("gap", [0, 1, 2])
def test_a_sample_that_lacks_every_value_keeps_its_place(columns, gap):
    table = pd.DataFrame({"a": [1, 2, 3], "b": [4, 5, 6]})[columns].astype(float)
    table.iloc[gap] = np.nan
    model = trained_on(table.assign(y=[0, 1, 1]).to_csv(index=False))
    assert om.read_table(table.to_csv(index=False).encode(), model=model).equals(table)


def test_empty_cells_are_spacing_where_training_had_no_gaps():
    table = om.read_table(b"pay,rate\n1,2\n,\n3,4\n,\n", model=trained_on(ENGLISH))
    assert table.pay.tolist() == [1, 3] and "Skipped the empty line 3." in table.attrs["notes"]


def test_words_for_numbers_in_the_first_sample_are_an_error():
    with pytest.raises(InputError, match="Line 2: 'high'"):
        read("pay,rate\nhigh,low\n" + "1,2\n" * 6, trained_on(ENGLISH))


def test_two_different_columns_with_a_name_of_the_model_are_refused():
    assert read("pay,rate,pay\n1,2,1\n", trained_on(ENGLISH)) == [[1, 2]]
    with pytest.raises(InputError, match="Two different columns are named 'pay'"):
        read("pay,rate,pay\n1,2,3\n", trained_on(ENGLISH))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("decimal", ";"),
        ("sep", "::"),
        ("encoding", "hex"),
        ("dates", {"on": "y/m/d"}),
        ("missing", [1]),
        ("missing_numbers", ["1"]),
        ("header", None),
    ],
)
def test_a_damaged_reading_is_named(key, value):
    document = json.loads(trained_on(GERMAN).to_json())
    assert document["version"] == 3
    document["reading"][key] = value
    with pytest.raises(InputError, match=f"damaged: '{key}'"):
        om.Diagram.from_json(json.dumps(document))
