"""Encoding the table that a problem is trained on, with one copy of its numbers."""

from __future__ import annotations

from typing import Any

import numpy as np

from formulations.core.tables.column import Column, measures
from formulations.core.tables.matrix import require_finite, training_numbers


def training_table(X: Any) -> tuple[list[Column], np.ndarray, Any]:
    """
    The encoding of a DataFrame or an array, and its features as a new row-major matrix.

    The third value is None for an array. For a DataFrame, it is a copy of the columns that the
    matrix does not hold as they were given.
    """
    if not hasattr(X, "columns"):
        matrix = training_numbers(X)
        names = [f"x{j}" for j in range(matrix.shape[1])]
        require_finite(matrix, names)
        columns = [Column(name, **known) for name, known in zip(names, measures(matrix))]
        return columns, matrix, None

    from formulations.core.tables import frames

    frame = frames.as_frame(X)
    columns, values = list(frames.fit_columns(frame)), [series for _, series in frame.items()]
    if not columns:
        return columns, np.empty(frame.shape), frame
    changed = [c.marks_missing or v.dtype != np.float64 for c, v in zip(columns, values)]
    return columns, frames.encode(columns, values, "C"), frame.iloc[:, changed].copy()
