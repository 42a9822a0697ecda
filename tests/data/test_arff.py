import pandas as pd
import pytest

from oddmodels.data import load_dataset
from oddmodels.errors import InputError

HEAD = "@relation r\n@attribute x numeric\n@attribute s string\n@attribute y {a,b}\n@data\n"


def load(text):
    return load_dataset(text.encode())


@pytest.mark.parametrize(
    ("line", "text", "weight"),
    [
        ("1,u,b % it's a comment, {3}", "u", None),
        ("1,'5% up',b%", "5% up", None),
        ("1,u,b,{2}", "u", 2),
        ("1,u,b {0.5} % light", "u", 0.5),
        ("{0 1, 1 'u v', 2 b}, {3}", "u v", 3),
        ("1 u  b", "u", None),
        ("1\t'u, v'\tb", "u, v", None),
        (r"1,'\t',b", "\t", None),
        (r"1,'it\'s \\ {2}',b", "it's \\ {2}", None),
        ("1,'?',b", "?", None),
        ("1,?,b", None, None),
        ("1,,b", None, None),
        ("1, O'Neil's dog ,b % c", "O'Neil's dog", None),
    ],
)
def test_rows_are_read_as_weka_reads_them(line, text, weight):
    dataset = load(f"{HEAD}0,w,a\n{line}\n")
    assert dataset.X["x"].tolist() == [0, 1] and dataset.y.tolist() == ["a", "b"]
    assert dataset.X["s"].dropna().tolist() == ["w", text][: 1 + (text is not None)]
    assert dataset.weights is None if weight is None else dataset.weights.tolist() == [1, weight]


def test_weights_stay_with_their_rows_when_one_has_no_label():
    dataset = load(HEAD + "0,u,?,{5}\n1,u,'?',{2}\n2,u,b\n")
    assert dataset.y.tolist() == ["?", "b"] and dataset.weights.tolist() == [2, 1]


def test_declarations_as_people_write_them():
    head = "@attributes x numeric % kg\n@ATTRIBUTE 'the day' DATE \"dd/MM/yyyy\"\n"
    dataset = load(head + "@attribute y{'a b',\n c}\n@data\n{0 1, 1 09/03/2020}\n")
    assert dataset.X.iloc[0].to_dict() == {"x": 1, "the day": pd.Timestamp("2020-03-09")}
    assert dataset.y.tolist() == ["a b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD.replace("@attribute s", "@atribute s") + "1,u,a\n", "Line 3: '@atribute"),
        (HEAD.replace("string", "relational") + "1,u,a\n", "Line 3"),
        (HEAD + "1,u,a,{-1}\n", "Line 6: the weight"),
        (HEAD + "{3 a}\n", "Line 6.*index from 0 to 2"),
        (HEAD + "{0 1, 2}\n", "Line 6.*pairs"),
    ],
    ids=range(5),
)
def test_the_line_at_fault_is_named(text, message):
    with pytest.raises(InputError, match=message):
        load(text)
