"""Sample weights. A weight of 2 is a repeated sample, and a weight of 0 an absent one."""

from __future__ import annotations

from typing import Any

import numpy as np

from oddmodels.core.tables.containers import as_floats
from oddmodels.errors import InputError

#: Up to this total, samples with whole weights are really repeated where folds are drawn.
MAX_REPEATED = 200_000


def given_weights(sample_weight: Any, samples: int) -> np.ndarray:
    """The weight of each sample, checked, as a new read-only array."""
    if sample_weight is None:
        weights = np.ones(samples)
    else:
        weights = non_negative_array("sample_weight", sample_weight, (samples,))
        if samples and not weights.any():
            raise InputError("Every sample weight is zero. Give at least one sample a weight.")
        if weights.max(initial=0) > 1e100:
            raise InputError("sample_weight holds a number above 1e100. Scale the weights down.")
    weights.flags.writeable = False
    return weights


def non_negative_array(name: str, values: Any, shape: tuple[int, ...]) -> np.ndarray:
    """A new array of this shape, of finite numbers of at least 0."""
    try:
        array = as_floats(values, column=len(shape) == 1)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold numbers only.") from error
    if array.shape != shape:
        raise InputError(f"{name} must have shape {shape}, but it has {array.shape}.")
    if not (np.isfinite(array) & (array >= 0)).all():
        raise InputError(f"{name} must hold finite numbers of at least 0.")
    return array


def as_count(total: float) -> float:
    """A sum of weights without the noise of its last digits, and as an `int` if it is whole."""
    total = float(total) if float(total).is_integer() else float(f"{total:.12g}")
    return int(total) if total.is_integer() and abs(total) < 2**53 else total


def are_whole(weights: np.ndarray) -> bool:
    """Whether every weight is a whole number."""
    return bool((weights == np.rint(weights)).all())


def lower_median(values: np.ndarray, weights: np.ndarray) -> float:
    """The least of the values with at least half of the weight at or below it."""
    if weights.min() == weights.max():
        return float(np.quantile(values, 0.5, method="lower"))
    order = values.argsort()
    below = weights[order].cumsum()
    return float(values[order[below.searchsorted(below[-1] * (0.5 - 1e-12))]])


def repeated(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """
    What folds are drawn from: the position of each draw's sample, and the draw's weight.

    Whole weights give one draw for each repetition, so the folds are those of repeated samples.
    Fractions, and totals above `MAX_REPEATED`, give one draw for each sample that has a weight.
    """
    if are_whole(weights) and weights.sum() <= MAX_REPEATED:
        positions = np.repeat(np.arange(len(weights)), weights.astype(np.intp))
        return positions, np.ones(len(positions))
    positions = np.flatnonzero(weights)
    return positions, weights[positions]


def variance_of_mean(values: np.ndarray, weights: np.ndarray) -> float:
    """
    The squared standard error of a weighted mean, without the correction for a small sample.

    A sample of weight 2 is two observations. One whose weight is below 1 is still one.
    """
    shares = weights / weights.sum()
    return float(((shares * (values - shares @ values)) ** 2 / np.maximum(weights, 1)).sum())
