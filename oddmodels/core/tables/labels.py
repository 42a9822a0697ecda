"""Class labels of any type, and their indices."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from oddmodels.core.tables.containers import as_column
from oddmodels.core.tables.marks import marks_among_numbers
from oddmodels.core.tables.matrix import MAX_EXPANDED_CELLS
from oddmodels.errors import InputError

#: The most classes. Each sample has a cost for each, so very long tables may have fewer.
MAX_CLASSES = 1000


def _as_vector(y: Any) -> np.ndarray:
    if isinstance(y, list | tuple) and y and all(isinstance(label, tuple) for label in y):
        return np.fromiter(y, dtype=object, count=len(y))
    values = np.asarray(y) if hasattr(y, "dtype") else np.asarray(y, dtype=object)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        found = f"its shape is {values.shape}" if values.ndim else f"it is {y!r:.60}"
        raise InputError(f"y must hold one label per sample, but {found}.")
    if values.dtype.kind in "mM":  # in nanoseconds these would turn into bare integers
        values = values.astype(f"{values.dtype.kind}8[us]")
    return values


def encode_labels(y: Any) -> tuple[tuple[Any, ...], np.ndarray]:
    """The distinct labels, sorted, and each sample's index into them."""
    try:
        found, codes = _factorised(as_column(y))
    except (TypeError, NotImplementedError):
        raise InputError("y holds lists or other containers. Give one label per sample.") from None
    found = [label.item() if isinstance(label, np.generic) else label for label in found]
    missing = [k for k, label in enumerate(found) if label is None or (label == label) is not True]
    if missing:
        row = int(np.isin(codes, missing).argmax())
        raise InputError(f"The label of row {row} is missing. Drop that row or label it.")
    distinct = list(dict.fromkeys(found))
    try:
        distinct = sorted(distinct)
    except TypeError:
        distinct.sort(key=lambda label: (type(label).__name__, str(label)))
    index = {label: k for k, label in enumerate(distinct)}
    return tuple(distinct), np.array([index[label] for label in found], dtype=np.intp)[codes]


def _factorised(y: Any) -> tuple[list[Any], np.ndarray]:
    """The distinct values in any order, and each sample's index, without a Python loop."""
    if hasattr(y, "factorize") and not isinstance(y.dtype, np.dtype):  # text or categories
        codes, distinct = y.factorize(use_na_sentinel=False)
        return _as_vector(distinct).tolist(), codes
    values = _as_vector(y)
    if values.dtype.kind in "biuf":
        distinct = np.unique(values)
        return distinct.tolist(), np.searchsorted(distinct, values)
    labels = values.tolist()
    index = {label: k for k, label in enumerate(dict.fromkeys(labels))}
    return list(index), np.fromiter(map(index.__getitem__, labels), np.intp, len(labels))


def observed_labels(y: Any) -> tuple[tuple[Any, ...], np.ndarray]:
    """`encode_labels` for classes or treatments, where "NA" among numbers is a missing one."""
    labels, codes = encode_labels(y)
    for k in marks_among_numbers(labels)[:1]:
        raise InputError(
            f"The label of row {int((codes == k).argmax())} is missing: among numbers or truth "
            f"values, that is what {labels[k]!r} means. Drop that row or label it."
        )
    return labels, codes


def position(label: Any, labels: Sequence[Any]) -> int | None:
    """Where a label is among some, or None. A number and its text name the same label."""
    if label in labels:
        return labels.index(label)
    texts = list(map(str, labels))
    return texts.index(str(label)) if str(label) in texts else None


def listed_order(y: Any) -> list[Any] | None:
    """The categories of a categorical column, in the order in which it lists them; or None."""
    categories = getattr(getattr(as_column(y), "dtype", None), "categories", None)
    return None if categories is None else categories.tolist()


def looks_continuous(classes: Sequence[Any], rows: int) -> bool:
    """Whether there are many classes, and they are fractions or hardly ever recur."""
    fractions = (isinstance(label, float) and not label.is_integer() for label in classes)
    return len(classes) > 20 and (len(classes) > rows / 2 or any(fractions))


def training_labels(y: Any) -> tuple[tuple[Any, ...], np.ndarray]:
    """`encode_labels` for a `y` that should hold classes, and is questioned if it seems not to."""
    classes, codes = observed_labels(y)
    if not len(codes):
        raise InputError("The data has no samples. Give at least one labelled sample.")
    found = f"y has {len(classes):,} different values in {len(codes):,} samples"
    fix = "If it is a quantity, use regression, or group its values into a few classes."
    limit = min(MAX_CLASSES, max(20, MAX_EXPANDED_CELLS // len(codes)))
    if len(classes) > limit:
        raise InputError(f"{found}, and the limit is {limit:,} classes. {fix}")
    if looks_continuous(classes, len(codes)):
        warnings.warn(f"{found}, and each becomes a class. {fix}", stacklevel=3)
    return classes, codes


def label_array(classes: Sequence[Any]) -> np.ndarray:
    """The labels as an array that keeps each one's type and value."""
    if {type(label) for label in classes} in ({bool}, {int}, {float}, {str}):
        array = np.array(classes)
        if array.tolist() == list(classes) and type(array.item(0)) is type(classes[0]):
            return array
    return np.fromiter(classes, dtype=object, count=len(classes))
