"""The same data give the same problem from NumPy, pandas with any backend, Polars and Arrow."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from oddmodels import (
    InputError,
    ODDClassifier,
    ODDPolicy,
    ODDRegressor,
    Problem,
    RegressionProblem,
    TunedAlphaClassifier,
)
from oddmodels.plotting import explain, plot_regions
from oddmodels.rules import statistical_parity
from tests.needs import need_module

Y = [0, 0, 0, 1, 1, 1]
SIZES = ["xs", "s", "m", "l", "xl", "xxl"]
SHUFFLED = pd.DataFrame({"age": range(6)}, index=[5, 3, 1, 2, 4, 0])
LIBRARIES = {
    "pandas": lambda table: table.to_pandas(),
    "nullable": lambda table: table.to_pandas().convert_dtypes(),
    "arrow-backed": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "arrow": lambda table: table,
    "polars": lambda table: need_module("polars").from_arrow(table),
}
RISING = {
    "whole": [1, 2, 3, 4, 5, 6],
    "decimal": [Decimal(k) / 4 for k in range(6)],
    "date": [datetime.date(2024, 1, 1 + k) for k in range(6)],
    "moment": [datetime.datetime(2024, 1, 1, k, tzinfo=datetime.UTC) for k in range(6)],
    "time": [datetime.time(8 + k, 30) for k in range(6)],
    "duration": [datetime.timedelta(hours=k) for k in range(6)],
}


def stump(X, y=Y, **given):
    return ODDClassifier("1", split_cost=0.01).fit(X, y, **given)


@pytest.mark.parametrize("library", LIBRARIES)
def test_every_type_of_column_is_encoded_alike(library):
    columns = {name: [*values[:5], None] for name, values in RISING.items()}
    columns |= {"ratio": [0.5, 1.5, np.nan, 2.5, None, 3.5], "flag": [True, False, None] * 2}
    table = pa.table(columns | {"pet": ["cat", "dog", None] * 2})
    expected, X = Problem(pd.DataFrame(table.to_pydict()), Y), LIBRARIES[library](table)
    problem = Problem(X, Y)
    assert problem.schema == expected.schema and np.array_equal(problem.X, expected.X)
    assert np.array_equal(expected.schema.transform(X), expected.X)
    assert len(problem.features) == 2 * len(columns) + 3


@pytest.mark.parametrize("library", LIBRARIES)
def test_nan_passes_is_missing(library):
    X = LIBRARIES[library](pa.table({"ratio": [1.0, 2.0, 3.0] + [np.nan] * 3}))
    assert stump(X).predict(X).tolist() == Y


def test_a_masked_value_is_missing():
    X = np.ma.masked_equal([[1], [3], [5], [2], [2], [2]], 2)
    assert stump(X).predict([[np.nan], [2]]).tolist() == [1, 0]


@pytest.mark.parametrize(
    "column",
    [
        lambda: RISING["time"],
        lambda: pd.period_range("2024-01", periods=6, freq="M"),
        lambda: pd.interval_range(6, 12),
        lambda: pd.arrays.ArrowExtensionArray(pa.array(pd.Categorical(SIZES, SIZES, ordered=True))),
        lambda: (pl := need_module("polars")).Series(SIZES, dtype=pl.Enum(SIZES)).to_pandas(),
    ],
    ids=["time", "period", "interval", "arrow", "polars"],
)
def test_an_ordered_type_keeps_its_order_also_in_a_model_file(column):
    X = pd.DataFrame({"c": column()})
    diagram = stump(X).diagram_
    assert type(diagram).from_json(diagram.to_json()).predict(X).tolist() == Y


@pytest.mark.parametrize("library", ["arrow", "polars"])
def test_columns_without_an_index_pair_with_any_frame_by_position(library):
    given = LIBRARIES[library](pa.table({"y": Y, "w": [1, 2] * 3, "sex": ["f", "m"] * 3}))
    y, weights, fair = given["y"], given["w"], [statistical_parity("sex", 0.5)]
    for model in (ODDClassifier("1", rules=fair), ODDRegressor("1")):
        model.fit(SHUFFLED, y, sample_weight=weights, attributes=given)
        assert model.score(SHUFFLED, y, weights) == 1 and model.result_.rows == 9


@pytest.mark.parametrize("library", ["arrow", "polars"])
def test_pictures_and_explanations_take_any_table(library):
    X = LIBRARIES[library](pa.table({"u": range(6), "v": [1, 0] * 3, "y": Y}))
    model = stump(X.select(["v", "u"]))
    assert explain(model.diagram_, X[5:]).label == 1
    assert plot_regions(model.diagram_, X, X["y"], features=["u", "v"]).get_xlabel() == "u"


def test_a_lazy_table_is_refused_with_the_fix():
    with pytest.raises(InputError, match="Collect it"):
        Problem(need_module("polars").LazyFrame({"age": Y}), Y)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("y", lambda other: Problem(SHUFFLED, other)),
        ("y", lambda other: RegressionProblem(SHUFFLED, other)),
        ("y", lambda other: stump(SHUFFLED, other)),
        ("y", lambda other: ODDRegressor().fit(SHUFFLED, other)),
        ("y", lambda other: TunedAlphaClassifier().fit(SHUFFLED, other)),
        ("y", lambda other: stump(SHUFFLED).score(SHUFFLED, other)),
        ("sample_weight", lambda other: stump(SHUFFLED, sample_weight=other)),
        ("sample_weight", lambda other: Problem(SHUFFLED, Y).replace(sample_weight=other)),
        ("attributes", lambda other: stump(SHUFFLED, attributes=other)),
        ("costs", lambda other: Problem.from_costs(SHUFFLED, pd.concat([other] * 2, axis=1))),
        ("treatment", lambda other: ODDPolicy().fit(SHUFFLED, other, Y)),
        ("outcome", lambda other: ODDPolicy().fit(SHUFFLED, Y, other)),
    ],
)
def test_an_index_in_another_order_is_an_error_that_names_it(name, call):
    with pytest.raises(InputError, match=f"index of {name}.* in another order"):
        call(pd.Series(Y))
