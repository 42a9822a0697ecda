"""Class labels of any type, and their indices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from formulations.errors import InputError


def encode_labels(y: Any) -> tuple[tuple[Any, ...], np.ndarray]:
    """The distinct labels, sorted, and each row's index into them."""
    values = np.asarray(y) if hasattr(y, "dtype") else np.asarray(y, dtype=object)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise InputError(f"y must hold one label per row, but its shape is {values.shape}.")
    labels = [v.item() if isinstance(v, np.generic) else v for v in values.tolist()]
    distinct = list(dict.fromkeys(labels))
    for label in distinct:
        if label is None or (label == label) is not True:
            row = next(i for i, value in enumerate(labels) if value is label)
            raise InputError(f"The label of row {row} is missing. Drop that row or label it.")
    try:
        distinct.sort()
    except TypeError:
        distinct.sort(key=lambda label: (type(label).__name__, str(label)))
    index = {label: k for k, label in enumerate(distinct)}
    return tuple(distinct), np.array([index[label] for label in labels], dtype=np.intp)


def label_array(classes: Sequence[Any]) -> np.ndarray:
    """The labels as an array that keeps each one's type."""
    if len({type(label) for label in classes}) == 1 and isinstance(classes[0], int | float | str):
        return np.array(classes)
    return np.fromiter(classes, dtype=object, count=len(classes))
