"""The losses of regression, and the numbers that they are measured against."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from oddmodels.core.tables.containers import as_floats
from oddmodels.core.tables.cost_table import MAX_COST
from oddmodels.errors import InputError


@dataclass(frozen=True)
class LossFunction:
    """An error costs its size to some `power`. `centre` gives the best weighted value."""

    name: str
    power: int
    centre: Callable[[np.ndarray, np.ndarray], float]

    def __call__(self, errors: np.ndarray) -> np.ndarray:
        """The cost of each error."""
        return np.abs(errors) ** self.power

    def typical(self, errors: np.ndarray, weights: np.ndarray) -> float:
        """The size of error that costs as much as these do on average. Weights sum to 1."""
        errors, weights = errors[weights > 0], weights[weights > 0]
        largest = float(np.abs(errors).max()) or 1.0  # so that no square underflows
        return largest * float(weights @ self(errors / largest)) ** (1 / self.power)


def _mean(values: np.ndarray, weights: np.ndarray) -> float:
    base = values[weights.argmax()]  # so that equal values give exactly that value
    return float(base + np.average(values - base, weights=weights))


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    order = values.argsort()
    below = weights[order].cumsum()
    middle = below.searchsorted(below[-1] * np.array([0.5 - 1e-12, 0.5 + 1e-12]))
    return float(values[order[middle]].mean())


SQUARED, ABSOLUTE = LossFunction("squared", 2, _mean), LossFunction("absolute", 1, _median)
LOSSES = {loss.name: loss for loss in (SQUARED, ABSOLUTE)}


def target_values(y: Any) -> np.ndarray:
    """One finite number for each sample, as a new read-only array."""
    try:
        values = as_floats(y, column=True)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            "y must hold a real number for each sample, with none missing. For labels, use Problem "
            "or ODDClassifier."
        ) from None
    if values.ndim != 1:
        raise InputError(f"y must be one column of numbers, but its shape is {values.shape}.")
    for i in np.flatnonzero(~(np.abs(values) <= MAX_COST))[:1]:
        what = "is missing (NaN)" if np.isnan(values[i]) else f"is {values[i]}"
        raise InputError(
            f"y {what} in row {i}. Give a finite number up to {MAX_COST:g} in size, or leave "
            "that row out."
        )
    values.flags.writeable = False
    return values
