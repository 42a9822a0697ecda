"""What was observed: each row's treatment, its outcome, and perhaps the chance of the treatment."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from formulations.core.tables.cost_table import MAX_COST, cost_table
from formulations.core.tables.labels import encode_labels, looks_continuous
from formulations.errors import InputError, unknown


@dataclass(frozen=True, eq=False)
class Observations:
    """
    Checked observations.

    Attributes
    ----------
    treatments, given
        The labels, and each row's index into them.
    outcome
        What followed; more is better.
    propensity
        If known, the chance of each treatment for each row. Entries that were not stated are NaN.
    """

    treatments: tuple[Any, ...]
    given: np.ndarray
    outcome: np.ndarray
    propensity: np.ndarray | None

    @classmethod
    def of(
        cls,
        rows: int,
        treatment: Any,
        outcome: Any,
        propensity: Any = None,
        treatments: tuple[Any, ...] | None = None,
    ) -> Observations:
        """Check what a user gives. Held-out rows come with the `treatments` of training."""
        if treatment is None or outcome is None:
            lacking = "treatment" if treatment is None else "outcome"
            raise InputError(f"The {lacking} is missing. Give X, treatment and outcome.")
        try:
            found, given = encode_labels(treatment)
        except InputError as error:
            raise InputError(f"treatment: {error}") from None
        if len(given) != rows:
            raise InputError(f"X has {rows} rows but treatment has {len(given)}. They must match.")
        if treatments is None:
            _require_comparable(treatments := found, given)
        else:
            given = np.array([treatment_index(label, treatments) for label in found])[given]
        known = None if propensity is None else _propensities(propensity, treatments, given)
        return cls(treatments, given, _numbers("outcome", outcome, rows), known)

    @property
    def received(self) -> np.ndarray:
        """For each row and treatment, whether the row got it."""
        return self.given[:, None] == np.arange(len(self.treatments))


def treatment_index(label: Any, treatments: tuple[Any, ...]) -> int:
    """The position of a treatment. A number and its text name the same one."""
    if label in treatments:
        return treatments.index(label)
    if str(label) in (texts := list(map(str, treatments))):
        return texts.index(str(label))
    raise InputError(unknown("treatment", label, treatments))


def _require_comparable(treatments: tuple[Any, ...], given: np.ndarray) -> None:
    if len(treatments) == 1:
        raise InputError(
            f"Every row got the treatment {treatments[0]!r} (n_samples={len(given)}), so there is "
            "nothing to compare it with. Add rows that got another, such as controls."
        )
    if looks_continuous(treatments, len(given)):
        raise InputError(
            f"treatment has {len(treatments):,} different values. Group doses into a few levels; "
            "and is the treatment given before the outcome?"
        )
    if (counts := np.bincount(given)).min() < 2:
        raise InputError(
            f"Only one row got the treatment {treatments[counts.argmin()]!r}, and each needs at "
            "least two. Drop that row, or merge the treatment with another."
        )


def _numbers(name: str, values: Any, rows: int) -> np.ndarray:
    import pandas as pd

    cells = np.asarray(values)
    cells = cells[:, 0] if cells.shape[1:] == (1,) else cells
    if cells.shape != (rows,):
        raise InputError(f"{name} needs a number for each of the {rows} rows, not {cells.shape}.")
    for i in np.flatnonzero(pd.isna(cells))[:1]:
        raise InputError(f"The {name} of row {i} is missing. Drop that row, or fill it in.")
    try:
        if cells.dtype.kind in "cmM":
            raise TypeError
        numbers = cells.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"{name} must hold numbers only, such as 1 for yes and 0 for no."
        ) from None
    for i in np.flatnonzero(~(np.abs(numbers) <= MAX_COST))[:1]:
        raise InputError(f"The {name} of row {i} is {numbers[i]}. Give a finite number.")
    return numbers


def _propensities(stated: Any, treatments: tuple[Any, ...], given: np.ndarray) -> np.ndarray:
    import pandas as pd

    rows, width = len(given), len(treatments)
    if isinstance(stated, Mapping):
        stated = pd.DataFrame({k: _per_row(chance, rows) for k, chance in stated.items()})
    if np.ndim(stated) == 2 and np.shape(stated)[1] > 1:
        chances = by_treatment(stated, treatments, rows, "propensity")
    else:
        chances = np.full((rows, width), np.nan)
        chances[np.arange(rows), given] = _per_row(stated, rows)
    for i, k in np.argwhere((chances <= 0) | (chances > 1))[:1]:
        raise InputError(
            f"Row {i} has a propensity of {chances[i, k]:g} for the treatment {treatments[k]!r}. "
            "It must be above 0 and at most 1: leave out rows that could not get every treatment."
        )
    totals = chances.sum(axis=1)
    for i in np.flatnonzero(np.abs(totals - 1) > 0.005 * width + 1e-9)[:1]:  # two decimals pass
        raise InputError(f"The propensities of row {i} add up to {totals[i]:g}. They must make 1.")
    if np.isnan(totals).any():
        _question(chances, treatments)
        if width == 2:
            chances = np.where(np.isnan(chances), 1 - chances[:, ::-1], chances)
    return chances


def _per_row(chance: Any, rows: int) -> np.ndarray:
    return _numbers("propensity", np.full(rows, chance) if np.ndim(chance) == 0 else chance, rows)


def by_treatment(table: Any, treatments: tuple[Any, ...], rows: int, name: str) -> np.ndarray:
    """A table with a column for each treatment, in their order. Named columns are matched."""
    labels, matrix = cost_table(table, name=name)
    if matrix.shape != (rows, len(treatments)):
        raise InputError(
            f"{name} needs {rows} rows and a column for each of {list(treatments)}, but its shape "
            f"is {matrix.shape}."
        )
    if not hasattr(table, "columns"):
        return matrix
    return matrix[:, np.argsort([treatment_index(label, treatments) for label in labels])]


def _question(chances: np.ndarray, treatments: tuple[Any, ...]) -> None:
    """Under true propensities, each treatment's inverse weights have a mean of 1."""
    weights = np.nan_to_num(1 / np.maximum(chances, 1 / MAX_COST))
    means, errors = weights.mean(axis=0), weights.std(axis=0) / np.sqrt(len(weights))
    for k in np.flatnonzero((means > 0) & (np.abs(means - 1) > np.maximum(4 * errors, 0.1)))[:1]:
        warnings.warn(
            f"The propensities do not fit how often {treatments[k]!r} was given. One number per "
            "row must be the chance of the treatment that this row got, also for controls.",
            stacklevel=5,
        )
