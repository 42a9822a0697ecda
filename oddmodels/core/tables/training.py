"""Encoding the table that a problem is trained on, with one copy of its numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from oddmodels.core.tables.column import Column, measures
from oddmodels.core.tables.containers import as_frame, is_table
from oddmodels.core.tables.matrix import require_finite, training_numbers
from oddmodels.core.tables.weights import given_weights


class TrainingTable(NamedTuple):
    """
    Attributes
    ----------
    columns, matrix
        The encoding, and the features as a new row-major matrix.
    changed
        None for an array. For a table, a copy of the columns that the matrix does not hold as
        they were given.
    weights
        The weight of each sample.
    """

    columns: list[Column]
    matrix: np.ndarray
    changed: Any
    weights: np.ndarray


def training_table(X: Any, sample_weight: Any = None) -> TrainingTable:
    """Encode a table or an array. The encoding is learnt from the samples that have a weight."""
    X = as_frame(X) if is_table(X) else training_numbers(X)
    weights = given_weights(sample_weight, len(X))
    present = slice(None) if weights.all() else weights > 0
    if isinstance(X, np.ndarray):
        names = [f"x{j}" for j in range(X.shape[1])]
        require_finite(X, names)
        columns = [Column(name, **known) for name, known in zip(names, measures(X[present]))]
        return TrainingTable(columns, X, None, weights)

    from oddmodels.core.tables import frames

    columns = list(frames.fit_columns(X.iloc[present], weights[present]))
    if not columns:
        return TrainingTable(columns, np.empty(X.shape), X, weights)
    values = [series for _, series in X.items()]
    changed = [v.dtype != np.float64 or v.hasnans for v in values]
    matrix = frames.encode(columns, values, "C", warn=False)
    return TrainingTable(columns, matrix, X.iloc[:, changed].copy(), weights)


def as_given(columns: Sequence[Column], matrix: np.ndarray, changed: Any) -> Any:
    """The array or DataFrame of which these are the parts of a `TrainingTable`."""
    if changed is None:
        return matrix
    import pandas as pd

    kept = {str(name): values.array for name, values in changed.items()}
    starts = np.cumsum([0, *(len(column.features) for column in columns)])
    given = {
        c.name: kept[c.name] if c.name in kept else matrix[:, j] for c, j in zip(columns, starts)
    }
    return pd.DataFrame(given, index=changed.index)
