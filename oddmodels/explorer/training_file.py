"""A run's training samples as a file, on which `oddmodels fit` repeats the run."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from oddmodels.data import Dataset


def suffix_for(dataset: Dataset) -> str:
    """Parquet keeps every type and every bit, but only ARFF has a place for sample weights."""
    return "parquet" if dataset.weights is None else "arff"


def training_file(dataset: Dataset, positions: np.ndarray) -> bytes:
    """The samples at these positions. No spreadsheet runs text of either format as a formula."""
    # Columns that were left out stay, empty, so that one config suits this file and the source.
    table = dataset.X.join(dataset.y).reindex(columns=dataset.layout).iloc[positions]
    if dataset.weights is None:
        return table.to_parquet(index=False)
    return _arff(table, dataset.weights[positions]).encode()


def _arff(table: pd.DataFrame, weights: np.ndarray) -> str:
    head, columns = ["@relation training"], []
    for name, column in table.items():
        kind, write = _kind_of(column)
        head.append(f"@attribute {_quoted(name)} {kind}")
        columns.append(["?" if pd.isna(value) else write(value) for value in column])
    lines = (",".join([*cells, f"{{{weight}}}"]) for *cells, weight in zip(*columns, weights))
    return "\n".join([*head, "@data", *lines, ""])


def _kind_of(column: pd.Series) -> tuple[str, Callable[[Any], str]]:
    """A column's type in ARFF, and the function that writes one of its values."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return "date", pd.Timestamp.isoformat
    if pd.api.types.is_any_real_numeric_dtype(column):
        return "numeric", str
    return "string", _quoted


def _quoted(value: object) -> str:
    escapes = {"\\": r"\\", "'": r"\'", "\n": r"\n", "\r": r"\r"}
    return f"'{str(value).translate(str.maketrans(escapes))}'"
