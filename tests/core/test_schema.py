import datetime
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddmodels.core import Leaf, Node, Problem, Schema, Split
from oddmodels.core.node import between
from oddmodels.core.tables import frames
from oddmodels.core.tables.labels import encode_labels, label_array
from oddmodels.errors import InputError


@pytest.fixture
def table():
    return pd.DataFrame(
        {
            "age": pd.array([30, None, 50, 40], dtype="Int64"),
            "colour": ["red", "green", None, "blue"],
            "sex": pd.Categorical(["f", "m", "f", "m"]),
            "smoker": [True, False, False, True],
            "size": pd.Categorical(list("SLMS"), categories=list("SML"), ordered=True),
            "seen": pd.to_datetime(["1970-01-02", "1970-01-03", "1970-01-04", "1970-01-05"]),
        }
    )


def words(schema, name, threshold=0.5):
    split = Split.axis(schema.names.index(name), threshold)
    return schema.describe(split, 1), schema.describe(split, 0)


def test_each_kind_of_column_is_encoded(table):
    schema = Schema.fit(table)
    assert dict(zip(schema.names, schema.transform(table).T.tolist())) == {
        "age": [30, 40, 50, 40],
        "age is missing": [0, 1, 0, 0],
        "colour is blue": [0, 0, 0, 1],
        "colour is green": [0, 1, 0, 0],
        "colour is red": [1, 0, 0, 0],
        "colour is missing": [0, 0, 1, 0],
        "sex is m": [0, 1, 0, 1],
        "smoker": [1, 0, 0, 1],
        "size": [0, 2, 1, 0],
        "seen": [86400, 172800, 259200, 345600],
    }
    assert schema.columns == tuple(table.columns)
    assert schema.features_of("colour") == schema.features_of(1) == (2, 3, 4, 5)
    assert schema.features_of("colour is red") == (4,)
    with pytest.raises(InputError, match="Did you mean 'colour'"):
        schema.features_of("color")


@pytest.mark.parametrize(
    "convert",
    [
        lambda t: t.astype(object),
        lambda t: t.convert_dtypes(),
        lambda t: t.convert_dtypes(dtype_backend="pyarrow"),
        lambda t: t[t.columns[::-1]].assign(extra=1),
        lambda t: t.set_axis([7, 7, 3, 1]),
        lambda t: t.to_numpy(),
        lambda t: t.to_numpy().tolist(),
        lambda t: Schema.fit(t).transform(t),
    ],
)
def test_the_same_values_in_another_container_encode_alike(table, convert):
    schema = Schema.fit(table)
    assert np.array_equal(schema.transform(convert(table)), schema.transform(table))


def test_splits_read_in_the_users_words(table):
    schema = Schema.fit(table)
    assert words(schema, "colour is red") == ("colour is red", "colour is not red")
    assert words(schema, "colour is missing") == ("colour is missing", "colour is not missing")
    assert words(schema, "age", 35) == ("age >= 35 or missing", "age < 35")
    assert words(schema, "age", 45) == ("age >= 45", "age < 45 or missing")
    assert words(schema, "smoker") == ("smoker is true", "smoker is false")
    assert words(schema, "size", 0.5) == ("size >= M", "size < M")
    assert words(schema, "seen", 2.5 * 86400) == ("seen >= 1970-01-04", "seen < 1970-01-04")
    assert words(schema, "sex is m", 2) == ("never", "always")
    assert schema.describe(Split.axis(4, 0.5).flipped()) == "colour is not red"
    oblique = Split((0, 4, 7), (-0.25, 1, -2.123456), 3)
    assert schema.describe(oblique, 0) == "-0.25 age + [colour is red] - 2.123 [smoker] < 3"


@given(st.floats(-1e300, 1e300), st.floats(-1e300, 1e300), st.booleans())
def test_a_printed_threshold_separates_the_training_values(a, b, neighbours):
    low, high = (a, np.nextafter(a, np.inf)) if neighbours or a == b else sorted((a, b))
    text = Schema.fit([[low], [high]]).describe(Split.axis(0, between(low, high)))
    assert low < float(text.removeprefix("x0 >= ")) <= high


def test_printing_drops_float_noise_but_keeps_digits_that_matter():
    assert Schema.fit([[0.1], [0.2]]).describe(Split.axis(0, between(0.1, 0.2))) == "x0 >= 0.15"
    schema = Schema.fit([[1e9, 0], [1e9 + 1, 1]])
    assert "0.1234567891" in schema.describe(Split.oblique([0.1234567891, 1], 123456789.6))


def test_unseen_and_missing_values_at_prediction():
    schema = Schema.fit(pd.DataFrame({"pet": ["cat", "dog", "eel"], "kg": [4.0, 30.0, 1.0]}))
    new = pd.DataFrame({"pet": ["owl", None], "kg": [np.nan, 2.0]})
    with pytest.warns(UserWarning, match="'owl'"):
        assert schema.transform(new).tolist() == [[0, 0, 0, 4], [0, 0, 0, 2]]
    numeric = Schema.fit(pd.DataFrame({"kg": [4.0, 30.0, 1.0]}))
    assert numeric.transform([[np.nan]]).tolist() == [[4]]


def test_numbered_categories_survive_becoming_floats():
    schema = Schema.fit(pd.DataFrame({"c": pd.Categorical([1, 2])}))
    assert schema.transform(pd.DataFrame({"c": [2.0, np.nan, 1.0]})).tolist() == [[1], [0], [0]]
    assert schema.transform([[1], [2]]).tolist() == [[0], [1]]


def test_columns_are_matched_by_name_unless_training_had_none():
    named = Schema.fit(pd.DataFrame({"a": [1, 2], "b": [3, 4]}))
    other = pd.DataFrame({"a": [1], "c": [2]})
    with pytest.raises(InputError, match="lacks the column 'b'"):
        named.transform(other)
    with pytest.raises(InputError, match="has 3 columns"):
        named.transform([[1, 2, 3]])
    with pytest.raises(InputError, match=r"Row 1, column 'b'.*'oops'"):
        named.transform(pd.DataFrame({"a": [1, 2], "b": [3, "oops"]}))
    assert Schema.fit([[0, 0]]).transform(other).tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[0, 1], [2, np.nan]], "Row 1, column 'x1' of X is NaN"),
        ([[0, 1], [2, None]], "Row 1, column 'x1' of X is NaN"),
        ([[0, 1], [-np.inf, 1]], "Row 1, column 'x0' of X holds infinity"),
        (pd.DataFrame({"a": [np.nan, np.inf]}), "Row 1, column 'a' of X holds infinity"),
        ([[0, 1], [2, "red"]], "Row 1, column 1 of X holds 'red'"),
        ([[0, 1], [2]], "differ in length"),
        ([0, 1], "2-D array"),
        ("data.csv", "it is a str"),
        (np.ones((2, 1), dtype=complex), "real numbers"),
        (pd.DataFrame({"a": [[1], [2]]}), "one value in each cell"),
        (pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"]), "named 'a'"),
        (pd.DataFrame(index=[0, 1]), "no feature columns"),
    ],
)
def test_bad_tables_get_one_clear_error(X, message):
    with pytest.raises(InputError, match=message):
        Problem(X, [0, 1])


def test_huge_finite_values_are_not_taken_for_infinity():
    assert Problem([[1.7e308], [1.7e308], [-1.7e308]], [0, 1, 0]).X[0, 0] == 1.7e308


def test_too_many_categories_are_refused_before_encoding():
    ids = [f"id{i}" for i in range(frames.MAX_CATEGORIES + 1)]
    assert len(Schema.fit(pd.DataFrame({"id": ids[1:]})).names) == frames.MAX_CATEGORIES
    with pytest.raises(InputError, match="'id' has 2,001 different values"):
        Schema.fit(pd.DataFrame({"id": ids}))
    with pytest.raises(InputError, match="Drop column 'id'"):
        Schema.fit(pd.DataFrame({"id": ids[1:] * 70}))


@pytest.mark.parametrize(
    "labels",
    [
        ["b", "a"],
        [True, False],
        [1, "1"],
        [(1, 2), (0, 3)],
        [2**63, -1],
        [datetime.datetime(2020, 1, 2), datetime.datetime(2020, 1, 1)],
    ],
)
def test_labels_keep_their_type(labels):
    for y in (labels, pd.Series(labels)):
        classes, codes = encode_labels(y)
        back = label_array(classes)[codes].tolist()
        assert back == labels and list(map(type, back)) == list(map(type, labels))


@pytest.mark.parametrize("y", [["a", None], [1, np.nan], pd.array([1, None], dtype="Int64")])
def test_a_missing_label_is_named(y):
    with pytest.raises(InputError, match="row 1 is missing"):
        encode_labels(y)


def test_a_reordered_frame_predicts_the_same():
    X = pd.DataFrame({"a": [0, 1], "b": [1, 0]})
    diagram = Problem(X, ["no", "yes"]).diagram({0: Node(Split.axis(0, 0.5), Leaf(0), Leaf(1))})
    assert diagram.predict(X[["b", "a"]]).tolist() == ["no", "yes"]


def test_arrays_need_no_pandas():
    code = (
        "import sys; from oddmodels.core import Problem, Diagram;"
        "d = Problem([[0], [1]], 'a b'.split()).constant(0);"
        "Diagram.from_json(d.to_json()).predict([[2]]);"
        "sys.exit(bool({'pandas', 'pyomo'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
