"""Checking plain arrays and lists of numbers."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from oddmodels.errors import InputError

#: The most cells to which categories or a sparse matrix may be expanded: 2 GB of float64.
MAX_EXPANDED_CELLS = 250_000_000
MAX_OBLIQUE_VALUE = 1e300


def as_table(X: Any) -> np.ndarray:
    """`X` as a two-dimensional array of any type, without a copy if it is one."""
    if hasattr(X, "toarray"):
        if math.prod(X.shape) > MAX_EXPANDED_CELLS:
            raise InputError(
                f"The sparse X of shape {X.shape} must be made dense, and the limit for that is "
                f"{MAX_EXPANDED_CELLS:,} cells. Use fewer rows or columns."
            )
        X = X.toarray()
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.nan, X.data)
    try:
        table = np.asarray(X)
        if table.dtype.kind in "US" and not isinstance(X, np.ndarray):
            table = np.asarray(X, dtype=object)  # which keeps numbers beside text as numbers
    except ValueError:
        raise InputError("The rows of X differ in length. Give each the same columns.") from None
    if table.ndim != 2:
        found = f"of shape {table.shape}" if table.ndim else f"a {type(X).__name__}"
        hint = " Write one row as [row], and one column as X.reshape(-1, 1)." * (table.ndim == 1)
        raise InputError(
            f"X must be a DataFrame or a 2-D array with a row per sample, but it is {found}.{hint}"
        )
    return table


def as_numbers(X: Any) -> np.ndarray:
    """`X` as a float64 matrix, which may still hold NaN or infinity."""
    table = as_table(X)
    if table.dtype.kind in "biuf":
        return table.astype(np.float64, copy=False)
    if table.dtype.kind not in "OUS":
        raise InputError(f"X holds values of type {table.dtype}. Give real numbers or a DataFrame.")
    matrix = np.empty(table.shape)
    for (i, j), value in np.ndenumerate(table.astype(object)):
        try:
            if isinstance(value, str | bytes):
                raise TypeError
            matrix[i, j] = np.nan if value is None else float(value)
        except (TypeError, ValueError, OverflowError):
            raise InputError(
                f"Row {i}, column {j} of X holds {value!r:.60}, which is not a number. "
                "For text and categories, give X as a pandas DataFrame."
            ) from None
    return matrix


def training_numbers(X: Any) -> np.ndarray:
    """`as_numbers` as a new row-major matrix, with a warning where different values became one."""
    table = as_table(X)
    matrix = np.array(table if table.dtype.kind in "biuf" else as_numbers(table), float, order="C")
    is_whole = table.dtype.kind in "biu"
    is_exact = table.dtype == float or (is_whole and np.abs(matrix).max(initial=0) < 2**53)
    for j in () if is_exact else range(table.shape[1]):
        warn_if_merged(f"x{j}", table[:, j], matrix[:, j])
    return matrix


def merged(name: str) -> str:
    """The words for a column whose values are too close for a float."""
    return (
        f"Some values of column {name!r} differ only beyond 15 digits, so they count as equal and "
        "no split can part them. Subtract an offset, or treat the column as categories."
    )


def warn_if_merged(name: str, given: Any, numbers: np.ndarray) -> None:
    """Warn if an array or Series has different values that are equal as these floats."""
    kind = given.dtype.kind
    if kind == "b" or (kind == "f" and getattr(given.dtype, "itemsize", 8) <= 8):
        return
    rows = np.flatnonzero(np.abs(numbers) >= (2**53 if kind in "iu" else 0))
    values = given.take(rows)
    distinct = values.nunique() if hasattr(values, "nunique") else len(set(values.tolist()))
    if distinct > len(np.unique(numbers[rows])):
        warnings.warn(merged(name), stacklevel=2)


def are_bits(matrix: np.ndarray) -> bool:
    """Whether all values are 0 or 1. The first row mostly shows that they are not."""
    return all(((part == 0) | (part == 1)).all() for part in (matrix[:1], matrix))


def all_finite(values: np.ndarray) -> bool:
    """Whether no value is NaN or infinite."""
    # A sum needs no temporary array. Only when it overflows are the values looked at one by one.
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(np.isfinite(values.sum()) or np.isfinite(values).all())


def require_finite(matrix: np.ndarray, names: Sequence[str]) -> None:
    """Raise an error that names the first NaN or infinity."""
    if all_finite(matrix):
        return
    i, j = np.argwhere(~np.isfinite(matrix))[0]
    if np.isnan(matrix[i, j]):
        raise InputError(
            f"Row {i}, column {names[j]!r} of X is NaN. Fill it, or train on a pandas DataFrame, "
            "which may have missing values."
        )
    raise InputError(
        f"Row {i}, column {names[j]!r} of X holds infinity. Replace it with a finite number, or "
        "drop the row."
    )


def require_summable(matrix: np.ndarray, names: Sequence[str]) -> None:
    """Refuse values so large that the weighted sums of oblique splits could overflow."""
    if max(matrix.max(), -matrix.min()) > MAX_OBLIQUE_VALUE:
        i, j = np.unravel_index(np.abs(matrix).argmax(), matrix.shape)
        raise InputError(
            f"Row {i}, column {names[j]!r} of X holds {matrix[i, j]:g}, and the limit for oblique "
            f"splits is {MAX_OBLIQUE_VALUE:g}. Scale the column down, or use axis-parallel splits."
        )
