"""scikit-learn's conventions for what `fit` and `predict` are given."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array, column_or_1d

from oddmodels.core import Problem
from oddmodels.core.folds import for_fold
from oddmodels.core.regression import RegressionProblem
from oddmodels.core.tables.containers import (
    as_column,
    as_frame,
    is_table,
    named_columns,
    require_aligned,
)
from oddmodels.core.tables.matrix import as_numbers, as_table, require_finite, training_numbers
from oddmodels.errors import InputError


def _is_nested(X: Any) -> bool:
    return isinstance(X, list | tuple) and any(isinstance(row, list | tuple) for row in X)


def numeric_array(X: Any, estimator: Any, training: bool = False) -> np.ndarray:
    """An array or list as float64, refused in the words that scikit-learn's users know."""
    settings: dict[str, Any] = {"dtype": None, "ensure_all_finite": False, "estimator": estimator}
    is_unusual = _is_nested(X) or sparse.issparse(X) or np.ma.isMaskedArray(X)
    matrix = check_array(as_table(X) if is_unusual else X, **settings)
    if matrix.dtype == object and not any(isinstance(value, str) for value in matrix.flat):
        return matrix.astype(np.float64)
    return training_numbers(matrix) if training else as_numbers(matrix)


def training_table(X: Any, estimator: Any) -> pd.DataFrame:
    """`X` as a DataFrame, which unlike an array may have missing values in a `Problem`."""
    if is_table(X):
        return as_frame(X)
    matrix = numeric_array(X, estimator, training=True)
    names = [f"x{j}" for j in range(matrix.shape[1])]
    require_finite(np.where(np.isnan(matrix), 0, matrix), names)
    return as_frame(matrix).set_axis(names, axis=1)


def training_labels(y: Any, estimator: Any) -> Any:
    """One label per sample. Fractions are refused, since they nearly always mean regression."""
    _require_target(y, estimator)
    y = as_column(y)
    is_flat_list = isinstance(y, list | tuple) and not any(isinstance(label, list) for label in y)
    if not is_flat_list and not isinstance(y, pd.Series):
        y = np.asarray(y)
        y = y if y.ndim == 1 else column_or_1d(y, warn=True)
    values = y if isinstance(y, np.ndarray) else pd.Series(y).to_numpy()
    if values.dtype.kind == "c":
        raise InputError("Complex data not supported as labels.")
    if values.dtype.kind == "f":
        present = values[~np.isnan(values)]
        if (present != np.round(present)).any() or np.isinf(present).any():
            raise InputError(
                "Unknown label type: continuous. A classifier needs classes; if these numbers "
                "are classes, convert them to text."
            )
    return y


def named_attributes(attributes: Any) -> dict[str, Any] | None:
    """Columns by name. A single column is called "group", and also by its own name."""
    if attributes is None:
        return None
    if isinstance(attributes, Mapping) or is_table(attributes):
        return named_columns(attributes)
    return {str(getattr(attributes, "name", None) or "group"): attributes, "group": attributes}


def class_problem(
    estimator: Any, settings: dict[str, Any], X: Any, y: Any, sample_weight: Any, attributes: Any
) -> Problem:
    """The problem that a classifier's `fit` is given."""
    require_aligned(X=X, y=y, sample_weight=sample_weight)
    table, labels = training_table(X, estimator), training_labels(y, estimator)
    return Problem(
        table,
        labels,
        sample_weight=sample_weight,
        attributes=named_attributes(attributes),
        **for_fold(settings, labels),
    )


def regression_problem(
    estimator: Any, settings: dict[str, Any], X: Any, y: Any, sample_weight: Any, attributes: Any
) -> RegressionProblem:
    """The problem that a regressor's `fit` is given."""
    _require_target(y, estimator)
    require_aligned(X=X, y=y, sample_weight=sample_weight, attributes=attributes)
    table, y = training_table(X, estimator), np.asarray(as_column(y))
    if y.dtype.kind == "c":
        raise InputError("Complex data not supported as a target.")
    y = column_or_1d(y, warn=True) if y.shape[1:] == (1,) else y
    named = named_attributes(attributes)
    return RegressionProblem(table, y, sample_weight=sample_weight, attributes=named, **settings)


def _require_target(y: Any, estimator: Any) -> None:
    if y is None:
        name = type(estimator).__name__
        raise InputError(f"{name} requires y to be passed, but the target y is None.")
