"""A table with the cost of each decision for each sample."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from oddmodels.core.tables.containers import as_column, as_floats, as_frame, is_table
from oddmodels.core.tables.labels import MAX_CLASSES, encode_labels
from oddmodels.errors import InputError

#: Sums and squares of costs up to this size stay finite.
MAX_COST = 1e100


def cost_table(costs: Any, labels: Any = None, name: str = "costs") -> tuple[tuple, np.ndarray]:
    """The label of each column, in their order, and the numbers as a new read-only matrix."""
    costs = as_frame(costs) if is_table(costs) else costs
    try:
        matrix = as_floats(costs)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"{name} must be a table of numbers with no gaps, one column for each decision."
        ) from None
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(
            f"{name} needs a row for each row of X and a column for each decision, but its shape "
            f"is {matrix.shape}."
        )
    width = matrix.shape[1]
    if width > MAX_CLASSES:
        raise InputError(
            f"{name} has {width:,} columns, and the limit is {MAX_CLASSES:,} decisions. "
            "Is it transposed?"
        )
    named = _labels(getattr(costs, "columns", range(width)) if labels is None else labels, width)
    for i, k in np.argwhere(~(np.abs(matrix) <= MAX_COST))[:1]:
        raise InputError(
            f"{name} holds {matrix[i, k]} in row {i}, for {named[k]!r}. Give finite numbers up to "
            f"{MAX_COST:g} in size; to forbid a decision for a row, use a rule."
        )
    matrix.flags.writeable = False
    return named, matrix


def _labels(labels: Any, width: int) -> tuple[Any, ...]:
    if isinstance(labels, str) or not hasattr(labels, "__len__") or len(labels) != width:
        raise InputError(f"Give a label for each of the {width} columns, not {labels!r:.60}.")
    try:
        distinct, codes = encode_labels(list(as_column(labels)))
    except InputError:
        raise InputError("A decision has no name. Give each a text or a number.") from None
    named = tuple(distinct[k] for k in codes)
    label, times = Counter(named).most_common(1)[0]
    if times > 1:
        raise InputError(f"{times} columns are named {label!r}. Give each decision its own name.")
    return named
