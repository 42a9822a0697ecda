import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest

from oddmodels.core import Problem
from oddmodels.errors import InputError

CLOSE = 17 * 10**17 + np.array([0, 10, 20, 30])


@pytest.mark.parametrize(
    "table",
    [
        lambda values: values[:, None],
        lambda values: [[int(value) * 100] for value in values],
        lambda values: pd.DataFrame({"x0": values}),
        lambda values: pd.DataFrame({"x0": [*values[:3], None]}, dtype="Int64"),
        lambda values: pd.DataFrame({"x0": pd.to_datetime(values)}),
    ],
)
def test_values_that_merge_as_floats_get_a_warning(table):
    with pytest.warns(UserWarning, match="'x0' differ only beyond 15 digits"):
        Problem(table(CLOSE), [0, 0, 1, 1])
    with warnings.catch_warnings(action="error"):
        Problem(table(CLOSE + 10**9 * np.arange(4)), [0, 0, 1, 1])


def test_continuous_labels_get_a_warning_and_many_real_classes_do_not():
    X = np.arange(214.0)[:, None]
    with pytest.warns(UserWarning, match="214 different values.*regression"):
        Problem(X, X[:, 0] / 7)
    with warnings.catch_warnings(action="error"):
        assert len(Problem(X, np.arange(214) % 26).classes) == 26
        assert Problem(X, np.arange(214) % 2 / 2).classes == (0, 0.5)


@pytest.mark.parametrize(
    ("rows", "classes", "limit"), [(20_000, 20_000, "1,000"), (10**6, 900, 250)]
)
def test_too_many_classes_are_refused_before_the_table_is_read(rows, classes, limit):
    with pytest.raises(InputError, match=f"limit is {limit} classes.*regression"):
        Problem(None, np.arange(rows) % classes)


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_labels_are_sorted_and_a_gap_is_named(dtype):
    problem = Problem(np.eye(3), pd.Series(["b", "a", "b"], dtype=dtype))
    assert problem.classes == ("a", "b") and problem.y.tolist() == [1, 0, 1]
    with pytest.raises(InputError, match="label of row 1 is missing"):
        Problem(np.eye(3), pd.Series(["b", None, "a"], dtype=dtype))


@pytest.mark.parametrize(
    "table", [np.asarray, np.asfortranarray, lambda X: X.astype(np.float32), pd.DataFrame]
)
def test_a_problem_makes_one_copy_of_the_table(table):
    X = table(np.random.default_rng(0).random((10_000, 40)))
    y = np.arange(len(X)) % 2
    Problem(X[:5], y[:5])  # imports are not counted
    tracemalloc.start()
    try:
        problem = Problem(X, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.4 * problem.X.nbytes
    assert np.array_equal(problem.X, X) and not np.shares_memory(problem.X, np.asarray(X))


def test_columns_come_back_as_given_after_the_table_changes():
    table = pd.DataFrame({"c": list("xyz"), "f": [0.5, 1, 2], 7: [1, 2, 3], "g": [1, np.nan, 2]})
    problem, given = Problem(table, [0, 1, 0]), table.copy()
    table.iloc[0] = table.iloc[2]
    for j, (name, values) in enumerate(given.items()):
        for key in (j, str(name)):
            pd.testing.assert_series_equal(pd.Series(problem.column(key), name=name), values)


def test_values_that_would_overflow_an_oblique_split_are_refused():
    problem = Problem([[0, 1e308], [1, -1.7e308]], [0, 1])
    with pytest.raises(InputError, match="Row 1, column 'x1'.*limit for oblique"):
        problem.replace(splits="oblique")
