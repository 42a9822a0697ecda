"""Numbers for each sample, and tables with a column for each treatment."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from oddmodels.core.tables.containers import as_floats, is_table
from oddmodels.core.tables.cost_table import MAX_COST, cost_table
from oddmodels.core.tables.labels import position
from oddmodels.errors import InputError, unknown


def treatment_index(label: Any, treatments: tuple[Any, ...]) -> int:
    """The position of a treatment. A number and its text name the same one."""
    if (found := position(label, treatments)) is None:
        raise InputError(unknown("treatment", label, treatments))
    return found


def sample_numbers(name: str, values: Any, rows: int) -> np.ndarray:
    """One finite number for each sample."""
    try:
        numbers = as_floats(values, column=True)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"{name} must hold numbers only, such as 1 for yes and 0 for no."
        ) from None
    numbers = numbers[:, 0] if numbers.shape[1:] == (1,) else numbers
    if numbers.shape != (rows,):
        raise InputError(
            f"{name} needs a number for each of the {rows} samples, not {numbers.shape}."
        )
    for i in np.flatnonzero(np.isnan(numbers))[:1]:
        raise InputError(f"The {name} of row {i} is missing. Drop that row, or fill it in.")
    for i in np.flatnonzero(np.abs(numbers) > MAX_COST)[:1]:
        raise InputError(f"The {name} of row {i} is {numbers[i]}. Give a finite number.")
    return numbers


def ready_scores(scores: Any, rows: int) -> tuple[tuple[Any, ...], np.ndarray]:
    """The treatments that a user's table of scores names, and its numbers."""
    if len(shape := np.shape(scores)) == 1 or shape[1:] == (1,):
        raise InputError(
            "scores has one column, and needs one for each treatment. If it holds the effect of a "
            "treatment, add a column of zeros for the control."
        )
    treatments, matrix = cost_table(scores, name="scores")
    if len(matrix) != rows:
        raise InputError(f"X has {rows} rows but scores has {len(matrix)}.")
    return treatments, matrix


def by_treatment(
    table: Any, treatments: tuple[Any, ...], rows: int, name: str, order: Sequence[Any] = ()
) -> np.ndarray:
    """
    A table with a column for each treatment, in their order.

    Named columns are matched by name. An array's are in `order`, by default the treatments' own.
    """
    labels, matrix = cost_table(table, name=name)
    if matrix.shape != (rows, len(treatments)):
        raise InputError(
            f"{name} needs {rows} rows and a column for each of {list(treatments)}, but its shape "
            f"is {matrix.shape}."
        )
    listed = labels if is_table(table) else order or treatments
    places = [treatment_index(label, treatments) for label in listed]
    if len(set(places)) < len(places):
        raise InputError(f"Two columns of {name} name the same treatment. Rename one.")
    return matrix[:, np.argsort(places)]
