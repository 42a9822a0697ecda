"""Known propensities in the forms that users give them, checked against who got what."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from oddmodels.core.tables.containers import as_column, is_table
from oddmodels.core.tables.cost_table import MAX_COST
from oddmodels.errors import InputError
from oddmodels.policies.columns import by_treatment, sample_numbers

#: Another order of the columns is evident if it raises the log-likelihood by this much.
_EVIDENT = 10.0


def known_propensities(
    stated: Any,
    treatments: tuple[Any, ...],
    order: Sequence[Any],
    given: np.ndarray,
    present: np.ndarray,
) -> np.ndarray:
    """
    The chance of each treatment for each sample, with NaN for what was not stated.

    `order` lists the treatments as the columns of an array do. `given` is each sample's treatment,
    and only the samples at the positions `present` are checked.
    """
    import pandas as pd

    rows, width = len(given), len(treatments)
    if isinstance(stated, Mapping):
        stated = pd.DataFrame({k: _per_sample(chance, rows) for k, chance in stated.items()})
    stated = as_column(stated)
    is_whole_table = np.ndim(stated) == 2 and np.shape(stated)[1] > 1
    if is_whole_table:
        chances = by_treatment(stated, treatments, rows, "propensity", order)
    else:
        chances = np.full((rows, width), np.nan)
        chances[np.arange(rows), given] = _per_sample(stated, rows)

    counted, got = chances[present], given[present]
    for i, k in np.argwhere((counted <= 0) | (counted > 1))[:1]:
        raise InputError(
            f"Row {present[i]} has a propensity of {counted[i, k]:g} for the treatment "
            f"{treatments[k]!r}. It must be above 0 and at most 1: leave out samples that cannot "
            "get every treatment."
        )
    totals = counted.sum(axis=1)
    for i in np.flatnonzero(np.abs(totals - 1) > 0.005 * width + 1e-9)[:1]:  # two decimals pass
        raise InputError(
            f"The propensities of row {present[i]} add up to {totals[i]:g}. They must make 1."
        )
    if is_whole_table:
        _require_right_order(counted, got, treatments, None if is_table(stated) else order)
    elif width == 2:
        _require_own_chances(counted[np.arange(len(got)), got], got, treatments)
        chances = np.where(np.isnan(chances), 1 - chances[:, ::-1], chances)
    if (k := _misfit(counted[np.arange(len(got)), got], got)) is not None:
        warnings.warn(
            f"The propensities do not fit how often {treatments[k]!r} was given."
            + f" {_OWN_CHANCE}" * (not is_whole_table),
            stacklevel=5,
        )
    return chances


_OWN_CHANCE = "One number per sample must be the chance of the treatment it got, also for controls."


def _per_sample(chance: Any, rows: int) -> np.ndarray:
    values = np.full(rows, chance) if np.ndim(chance) == 0 else chance
    return sample_numbers("propensity", values, rows)


def _misfit(own: np.ndarray, got: np.ndarray) -> int | None:
    """A treatment whose inverse weights lack the mean of 1 that true propensities give them."""
    weights = (got[:, None] == np.arange(got.max() + 1)) / np.maximum(own, 1 / MAX_COST)[:, None]
    means, errors = weights.mean(axis=0), weights.std(axis=0) / np.sqrt(len(weights))
    misfits = np.flatnonzero((means > 0) & (np.abs(means - 1) > np.maximum(4 * errors, 0.1)))
    return int(misfits[0]) if len(misfits) else None


def _require_own_chances(own: np.ndarray, got: np.ndarray, treatments: tuple[Any, ...]) -> None:
    """Refuse numbers that fit the counts only as the chances of one and the same treatment."""
    if _misfit(own, got) is None or own.max() == 1:
        return
    for k, treatment in enumerate(treatments):
        if _misfit(np.where(got == k, own, 1 - own), got) is None:
            other = treatments[1 - k]
            raise InputError(
                f"The propensities do not fit how often each treatment was given, and seem to be "
                f"the chances of {treatment!r} for all samples. {_OWN_CHANCE} Or give the mapping "
                f"{{{treatment!r}: p, {other!r}: 1 - p}}."
            )


def _require_right_order(
    chances: np.ndarray, got: np.ndarray, treatments: tuple[Any, ...], order: Sequence[Any] | None
) -> None:
    """Refuse a table whose columns, in another order, explain far better who got what."""
    logs = np.log(chances)
    fit = np.array([logs[got == k].sum(axis=0) for k in range(len(treatments))])
    _, column = linear_sum_assignment(fit, maximize=True)
    gains = fit[np.arange(len(fit)), column] - fit.diagonal()
    if gains.sum() > _EVIDENT:
        k = int(gains.argmax())
        fix = "Check the names of the columns."
        if order is not None:
            fix = f"The columns are read in the order {list(order)}. Reorder them, or name them."
        raise InputError(
            f"The propensities contradict how often {treatments[k]!r} was given: the column of "
            f"{treatments[column[k]]!r} fits it far better. {fix}"
        )
