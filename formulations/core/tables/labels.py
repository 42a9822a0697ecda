"""Class labels of any type, and their indices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from formulations.errors import InputError


def _as_vector(y: Any) -> np.ndarray:
    if isinstance(y, list | tuple) and y and all(isinstance(label, tuple) for label in y):
        return np.fromiter(y, dtype=object, count=len(y))
    values = np.asarray(y) if hasattr(y, "dtype") else np.asarray(y, dtype=object)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        found = f"its shape is {values.shape}" if values.ndim else f"it is {y!r:.60}"
        raise InputError(f"y must hold one label per row, but {found}.")
    if values.dtype.kind in "mM":  # in nanoseconds these would turn into bare integers
        values = values.astype(f"{values.dtype.kind}8[us]")
    return values


def encode_labels(y: Any) -> tuple[tuple[Any, ...], np.ndarray]:
    """The distinct labels, sorted, and each row's index into them."""
    values = _as_vector(y)
    labels = values.tolist()
    if values.dtype == object:
        labels = [label.item() if isinstance(label, np.generic) else label for label in labels]
    try:
        distinct = list(dict.fromkeys(labels))
    except TypeError:
        raise InputError("y holds lists or other containers. Give one label per row.") from None
    for label in distinct:
        if label is None or (label == label) is not True:
            row = next(i for i, value in enumerate(labels) if value is label)
            raise InputError(f"The label of row {row} is missing. Drop that row or label it.")
    try:
        distinct = sorted(distinct)
    except TypeError:
        distinct.sort(key=lambda label: (type(label).__name__, str(label)))
    index = {label: k for k, label in enumerate(distinct)}
    return tuple(distinct), np.array([index[label] for label in labels], dtype=np.intp)


def label_array(classes: Sequence[Any]) -> np.ndarray:
    """The labels as an array that keeps each one's type and value."""
    if {type(label) for label in classes} in ({bool}, {int}, {float}, {str}):
        array = np.array(classes)
        if array.tolist() == list(classes) and type(array.item(0)) is type(classes[0]):
            return array
    return np.fromiter(classes, dtype=object, count=len(classes))
