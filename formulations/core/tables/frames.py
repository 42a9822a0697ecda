"""Encoding the columns of a DataFrame. This module alone in the core imports pandas."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from formulations.core.tables.column import EPOCH, Column
from formulations.core.tables.matrix import (
    MAX_EXPANDED_CELLS,
    all_finite,
    require_finite,
    warn_if_merged,
)
from formulations.errors import InputError

#: The most categories in one column.
MAX_CATEGORIES = 2000

_KIND_OF_CONTENT = {
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal"], "number"),
    **dict.fromkeys(["timedelta", "timedelta64", "empty"], "number"),
    **dict.fromkeys(["date", "datetime", "datetime64"], "date"),
    "boolean": "boolean",
}
_TRUTH = {"true": 1.0, "false": 0.0, "1": 1.0, "0": 0.0}


def as_frame(X: Any) -> pd.DataFrame:
    """A pandas DataFrame from one of pandas, Polars or Arrow, or from a 2-D array."""
    if isinstance(X, pd.DataFrame):
        return X
    return X.to_pandas() if hasattr(X, "to_pandas") else pd.DataFrame(X)


def fit_columns(frame: pd.DataFrame) -> tuple[Column, ...]:
    """Learn each column's encoding."""
    columns = tuple(_fit(str(name), values) for name, values in frame.items())
    wide = [column for column in columns if column.kind == "category"]
    width = sum(len(column.categories) for column in wide)
    if width * len(frame) > MAX_EXPANDED_CELLS:
        widest = max(wide, key=lambda column: len(column.categories))
        raise InputError(
            f"The categories need {width:,} features for each of {len(frame):,} rows, and the "
            f"limit is {MAX_EXPANDED_CELLS:,} cells. Drop column {widest.name!r}, group its rare "
            "values, or use fewer rows."
        )
    return columns


def _fit(name: str, values: pd.Series) -> Column:
    missing = bool(values.isna().any())
    if isinstance(values.dtype, pd.CategoricalDtype):
        kind = "ordered" if values.cat.ordered and values.notna().any() else "category"
    else:
        content = pd.api.types.infer_dtype(values.dropna() if missing else values)
        if content == "complex":
            raise InputError(f"Column {name!r} holds complex numbers. Give real ones.")
        kind = _KIND_OF_CONTENT.get(content, "category")

    if kind == "category":
        distinct = _factorised(name, values)[1]
        if len(distinct) > MAX_CATEGORIES:
            raise InputError(
                f"Column {name!r} has {len(distinct):,} different values, and the limit for "
                f"categories is {MAX_CATEGORIES:,}. Drop it if it is an id or free text, convert "
                "it if it holds numbers, or group its rare values."
            )
        return Column(name, kind, tuple(sorted(set(map(_text, distinct)))), missing)

    levels = tuple(map(_text, values.cat.categories)) if kind == "ordered" else ()
    column = Column(name, kind, levels, missing)
    numbers = _numbers(column, values)
    if kind in ("number", "date"):
        warn_if_merged(name, values, numbers)
    present = numbers[np.isfinite(numbers)]
    # The lower median is one of the values, so filling in makes no new place for a threshold.
    fill = float(np.quantile(present, 0.5, method="lower")) if len(present) else 0.0
    return replace(column, fill=fill).measured(present)


def encode(
    columns: Sequence[Column], values: Sequence[pd.Series], order: Literal["C", "F"] = "F"
) -> np.ndarray:
    """The features of these columns, by default each contiguous in memory."""
    widths = [len(column.features) for column in columns]
    matrix = np.zeros((len(values[0]) if values else 0, sum(widths)), order=order)
    j = 0
    for column, series, width in zip(columns, values, widths):
        if column.kind == "category":
            places = _places(column, series)
            rows = np.flatnonzero(places >= 0)
            matrix[rows, j + places[rows]] = 1
        else:
            matrix[:, j] = numbers = _numbers(column, series)
            if not all_finite(numbers):
                if column.fill is not None:
                    matrix[np.isnan(matrix[:, j]), j] = column.fill
                require_finite(matrix[:, j : j + 1], [column.name])
        if column.marks_missing:
            matrix[:, j + width - 1] = series.isna().to_numpy()
        j += width
    return matrix


def as_it_is(columns: Sequence[Column], frame: pd.DataFrame) -> np.ndarray | None:
    """The values, usually without a copy, if these columns need no encoding."""
    if any(column.kind != "number" or column.marks_missing for column in columns):
        return None
    if not all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in frame.dtypes):
        return None
    matrix = frame.to_numpy(dtype=np.float64)
    return matrix if all_finite(matrix) else None


def _text(value: Any) -> str:
    """Categories are matched by text. A gap makes pandas turn 1 into 1.0, so both are "1"."""
    if isinstance(value, Real) and not isinstance(value, int) and float(value).is_integer():
        return str(int(value))  # type: ignore[call-overload]
    return str(value)


def _factorised(name: str, values: pd.Series) -> tuple[np.ndarray, Any]:
    try:
        return pd.factorize(values)
    except (TypeError, NotImplementedError):
        raise InputError(
            f"Column {name!r} holds lists or other containers. Give one value in each cell."
        ) from None


def _places(column: Column, values: pd.Series) -> np.ndarray:
    """Each value's feature or rank; -1 if it has none, as when it is missing or was not seen."""
    codes, distinct = _factorised(column.name, values)
    place = {category: k for k, category in enumerate(column.indicated or column.categories)}
    return np.array([*(place.get(_text(value), -1) for value in distinct), -1])[codes]


def _numbers(column: Column, values: pd.Series) -> np.ndarray:
    """The single feature of a column that is not a category, with NaN where it is missing."""
    if column.kind == "ordered":
        places = _places(column, values)
        return np.where(places < 0, np.nan, places)
    stored = values.dtype.kind
    if stored == "b" or (stored in "iuf" and column.kind == "number"):
        if column.kind != "date":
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
    if kind == "boolean":
        return _TRUTH[_text(value).lower()]
    if kind == "date":
        if isinstance(value, Real):
            raise TypeError
        read = pd.Timestamp.fromisoformat if isinstance(value, str) else pd.Timestamp
        return float(_seconds([read(value)])[0])
    return value.total_seconds() if hasattr(value, "total_seconds") else float(value)
