"""What was observed: each sample's treatment, its outcome, and perhaps the treatment's chance."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from oddmodels.core.tables.labels import (
    listed_order,
    looks_continuous,
    observed_labels,
    position,
)
from oddmodels.core.tables.weights import repeated
from oddmodels.errors import InputError
from oddmodels.policies.columns import sample_numbers, treatment_index
from oddmodels.policies.propensities import known_propensities


@dataclass(frozen=True, eq=False)
class Observations:
    """
    Checked observations. A sample of weight 0 gives none, and in training one of weight 2 two.

    Attributes
    ----------
    treatments, given
        The labels, and each observation's index into them.
    outcome
        What followed; more is better.
    propensity
        If known, the chance of each treatment. Entries that were not stated are NaN.
    sample, weights
        The position of each observation's sample, and the observation's weight.
    """

    treatments: tuple[Any, ...]
    given: np.ndarray
    outcome: np.ndarray
    propensity: np.ndarray | None
    sample: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(
        cls,
        weights: np.ndarray,
        treatment: Any,
        outcome: Any,
        propensity: Any = None,
        treatments: tuple[Any, ...] | None = None,
    ) -> Observations:
        """Check what a user gives. Held-out samples come with the `treatments` of training."""
        if treatment is None or outcome is None:
            lacking = "treatment" if treatment is None else "outcome"
            raise InputError(f"The {lacking} is missing. Give X, treatment and outcome.")
        try:
            labels, codes = observed_labels(treatment)
        except InputError as error:
            raise InputError(f"treatment: {error}") from None
        rows, present = len(weights), np.flatnonzero(weights)
        if len(codes) != rows:
            raise InputError(f"X has {rows} rows but treatment has {len(codes)}. They must match.")

        found, is_training = np.unique(codes[present]), treatments is None
        treatments = treatments or tuple(labels[k] for k in found)
        index = np.zeros(len(labels), dtype=np.intp)
        index[found] = [treatment_index(labels[k], treatments) for k in found]
        given = index[codes]
        sample, weights = repeated(weights) if is_training else (present, weights[present])
        if is_training:
            _require_comparable(treatments, given[sample])
        known = None
        if propensity is not None:
            order = _order(treatment, treatments)
            known = known_propensities(propensity, treatments, order, given, present)[sample]
        outcomes = sample_numbers("outcome", outcome, rows)
        return cls(treatments, given[sample], outcomes[sample], known, sample, weights)

    @property
    def received(self) -> np.ndarray:
        """For each observation and treatment, whether that was the one given."""
        return self.given[:, None] == np.arange(len(self.treatments))

    def by_sample(self, scores: np.ndarray, rows: int) -> np.ndarray:
        """The mean of each sample's observations; 0 for a sample that has none."""
        counts = np.bincount(self.sample, minlength=rows).clip(1)
        return np.column_stack([np.bincount(self.sample, s, rows) / counts for s in scores.T])


def _order(treatment: Any, treatments: tuple[Any, ...]) -> list[Any]:
    """The treatments as a categorical lists them, if it lists them all, and otherwise sorted."""
    listed = [k for k in listed_order(treatment) or () if position(k, treatments) is not None]
    return listed if len(listed) == len(treatments) else list(treatments)


def _require_comparable(treatments: tuple[Any, ...], given: np.ndarray) -> None:
    if len(treatments) == 1:
        raise InputError(
            f"Every sample got the treatment {treatments[0]!r} (n_samples={len(given)}), so "
            "there is nothing to compare it with. Add samples that got another, such as controls."
        )
    if looks_continuous(treatments, len(given)):
        raise InputError(
            f"treatment has {len(treatments):,} different values. Group doses into a few levels; "
            "and is the treatment given before the outcome?"
        )
    if (counts := np.bincount(given)).min() < 2:
        raise InputError(
            f"Only one sample got the treatment {treatments[counts.argmin()]!r}, and each needs at "
            "least two. Drop that sample, or merge the treatment with another."
        )
