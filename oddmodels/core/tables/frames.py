"""Encoding the columns of a DataFrame. Only a table makes the core import pandas."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from oddmodels.core.tables.categories import category_text, meant, warn_of_unseen
from oddmodels.core.tables.column import EPOCH, Column
from oddmodels.core.tables.marks import is_mark
from oddmodels.core.tables.matrix import (
    MAX_EXPANDED_CELLS,
    all_finite,
    require_finite,
    warn_if_merged,
)
from oddmodels.core.tables.weights import lower_median
from oddmodels.errors import InputError

#: The most categories in one column.
MAX_CATEGORIES = 2000

_KIND_OF_CONTENT = {
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal"], "number"),
    **dict.fromkeys(["timedelta", "timedelta64", "empty"], "number"),
    **dict.fromkeys(["date", "datetime", "datetime64", "period"], "date"),
    "time": "time",
    "interval": "ordered",
    "boolean": "boolean",
}
#: The kinds of column among whose values a text such as "NA" is missing.
_MARKED = ("number", "boolean", "date", "time")
_TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "1": 1.0, "0": 0.0}


def fit_columns(frame: pd.DataFrame, weights: np.ndarray) -> tuple[Column, ...]:
    """Learn each column's encoding from samples with these positive weights."""
    columns = tuple(_fit(str(name), values, weights) for name, values in frame.items())
    wide = [column for column in columns if column.kind == "category"]
    width = sum(len(column.categories) for column in wide)
    if width * len(frame) > MAX_EXPANDED_CELLS:
        widest = max(wide, key=lambda column: len(column.categories))
        raise InputError(
            f"The categories need {width:,} features for each of {len(frame):,} samples, and the "
            f"limit is {MAX_EXPANDED_CELLS:,} cells. Drop column {widest.name!r}, group its rare "
            "values, or use fewer samples."
        )
    return columns


def _kind(name: str, values: pd.Series) -> str:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return "ordered" if values.cat.ordered and values.notna().any() else "category"
    present = values.dropna() if values.hasnans else values
    content = pd.api.types.infer_dtype(present)
    if content == "complex":
        raise InputError(f"Column {name!r} holds complex numbers. Give real ones.")
    if content in ("mixed", "mixed-integer"):
        others = [value for value in _factorised(name, present)[1] if not is_mark(value)]
        content = pd.api.types.infer_dtype(others)
        return kind if (kind := _KIND_OF_CONTENT.get(content)) in _MARKED else "category"
    return _KIND_OF_CONTENT.get(content, "category")


def _fit(name: str, values: pd.Series, weights: np.ndarray) -> Column:
    kind = _kind(name, values)
    if kind == "category":
        distinct = _factorised(name, values)[1]
        if len(distinct) > MAX_CATEGORIES:
            raise InputError(
                f"Column {name!r} has {len(distinct):,} different values, and the limit for "
                f"categories is {MAX_CATEGORIES:,}. Drop it if it is an id or free text, convert "
                "it if it holds numbers, or group its rare values."
            )
        return Column(
            name, kind, tuple(sorted(set(map(category_text, distinct)))), bool(values.hasnans)
        )

    levels = tuple(map(category_text, _levels(values))) if kind == "ordered" else ()
    column = Column(name, kind, levels)
    numbers = _numbers(column, values)
    if kind in ("number", "date"):
        warn_if_merged(name, values, numbers)
    known = np.isfinite(numbers)
    # The lower median is one of the values, so filling in makes no new place for a threshold.
    fill = lower_median(numbers[known], weights[known]) if known.any() else 0.0
    return replace(column, marks_missing=not known.all(), fill=fill).measured(numbers[known])


def _levels(values: pd.Series) -> Any:
    """The categories of an ordered column, rising."""
    is_listed = isinstance(values.dtype, pd.CategoricalDtype)
    return values.cat.categories if is_listed else sorted(values.dropna().unique())


def encode(
    columns: Sequence[Column],
    values: Sequence[pd.Series],
    order: Literal["C", "F"] = "F",
    warn: bool = True,
) -> np.ndarray:
    """The features of these columns, by default each contiguous in memory."""
    widths = [len(column.features) for column in columns]
    matrix = np.zeros((len(values[0]) if values else 0, sum(widths)), order=order)
    j = 0
    for column, series, width in zip(columns, values, widths):
        if column.kind == "category":
            places = _places(column, series, warn)
            rows = np.flatnonzero(places >= 0)
            matrix[rows, j + places[rows]] = 1
        else:
            matrix[:, j] = numbers = _numbers(column, series, warn)
            if not all_finite(numbers):
                if column.fill is not None:
                    matrix[np.isnan(matrix[:, j]), j] = column.fill
                require_finite(matrix[:, j : j + 1], [column.name])
        end = j + width - len(column.subsets)
        if column.marks_missing:
            is_listed = column.kind in ("category", "ordered")
            matrix[:, end - 1] = series.isna().to_numpy() if is_listed else np.isnan(numbers)
        if column.subsets:
            matrix[:, end : j + width] = matrix[:, j:end] @ column.membership
        j += width
    return matrix


def number_of(column: Column, value: Any) -> float:
    """The number for a value of a column without categories, such as a date or a level."""
    try:
        number = float(_numbers(column, pd.Series([value], dtype=object))[0])
    except InputError:
        number = np.nan
    if not np.isfinite(number):
        wanted = f"one of {list(column.categories)}" if column.categories else f"a {column.kind}"
        raise InputError(f"{value!r} is no value of column {column.name!r}. Give {wanted}.")
    return number


def as_it_is(columns: Sequence[Column], frame: pd.DataFrame) -> np.ndarray | None:
    """The values, usually without a copy, if these columns need no encoding."""
    if any(column.kind != "number" or column.marks_missing for column in columns):
        return None
    if not all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in frame.dtypes):
        return None
    matrix = frame.to_numpy(dtype=np.float64)
    return matrix if all_finite(matrix) else None


def _factorised(name: str, values: pd.Series) -> tuple[np.ndarray, Any]:
    try:
        return pd.factorize(values)
    except (TypeError, NotImplementedError):
        raise InputError(
            f"Column {name!r} holds lists or other containers. Give one value in each cell."
        ) from None


def _places(column: Column, values: pd.Series, warn: bool) -> np.ndarray:
    """Each value's feature or rank; -1 if it has none, as when it is missing or was not seen."""
    codes, distinct = _factorised(column.name, values)
    categories = meant(column, distinct)
    if warn and None in categories:
        warn_of_unseen(column, [v for v, known in zip(distinct, categories) if known is None])
    place: dict[str | None, int] = {
        c: k for k, c in enumerate(column.indicated or column.categories)
    }
    return np.array([*(place.get(category, -1) for category in categories), -1])[codes]


def _numbers(column: Column, values: pd.Series, warn: bool = False) -> np.ndarray:
    """The single feature of a column that is not a category, with NaN where it is missing."""
    if column.kind == "ordered":
        places = _places(column, values, warn)
        return np.where(places < 0, np.nan, places)
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.start_time
    stored = values.dtype.kind
    if stored == "b" or (stored in "iuf" and column.kind == "number"):
        if column.kind in ("number", "boolean"):
            if isinstance(values.dtype, np.dtype):
                return values.to_numpy(dtype=np.float64)
            return values.to_numpy(dtype=np.float64, na_value=np.nan)
    elif stored == "M" and column.kind == "date":
        return _seconds(values)

    codes, distinct = _factorised(column.name, values)
    numbers = np.full(len(distinct) + 1, np.nan)
    for k, value in enumerate(distinct):
        try:
            numbers[k] = _number(column.kind, value)
        except (TypeError, ValueError, KeyError, OverflowError):
            shown = value.item() if isinstance(value, np.generic) else value
            raise InputError(
                f"Row {int(np.argmax(codes == k))}, column {column.name!r} of X holds "
                f"{shown!r:.60}, but the model needs a {column.kind} there. Correct or convert it."
            ) from None
    return numbers[codes]


def _seconds(dates: Any) -> np.ndarray:
    # Of dates held by Arrow, pandas 2 makes a plain Index.
    moments = pd.DatetimeIndex(pd.to_datetime(pd.Index(dates), utc=True))
    moments = moments.tz_convert(None).as_unit("us")
    return (moments.to_numpy() - np.datetime64(EPOCH)) / np.timedelta64(1, "s")


def _number(kind: str, value: Any) -> float:
    if is_mark(value):
        return np.nan
    if kind == "boolean":
        return _TRUTH[category_text(value).strip().lower()]
    if kind == "time":
        clock = time.fromisoformat(value) if isinstance(value, str) else value
        return float(_seconds([datetime.combine(EPOCH, clock)])[0])
    if kind == "date":
        if isinstance(value, Real):
            raise TypeError
        value = value.start_time if isinstance(value, pd.Period) else value
        read = pd.Timestamp.fromisoformat if isinstance(value, str) else pd.Timestamp
        return float(_seconds([read(value)])[0])
    return value.total_seconds() if hasattr(value, "total_seconds") else float(value)
