"""The estimated value of a policy."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from oddmodels.core.tables.weights import as_count, variance_of_mean
from oddmodels.errors import InputError


@dataclass(frozen=True, repr=False)
class PolicyValue:
    """
    The mean outcome that a policy would give, estimated on samples that it was not trained on.

    Attributes
    ----------
    value, standard_error
        The estimate and its standard error, in the outcome's units.
    rows
        The number of samples that it rests on. One of weight 2 counts twice.
    """

    value: float
    standard_error: float
    rows: float

    @classmethod
    def of(cls, scores: np.ndarray, weights: np.ndarray) -> PolicyValue:
        """The weighted mean of each sample's score for the treatment that the policy gives it."""
        scores, weights = scores[weights > 0], weights[weights > 0]
        mean, rows = float(weights / weights.sum() @ scores), as_count(weights.clip(1).sum())
        spread = math.sqrt(variance_of_mean(scores, weights))
        return cls(mean, spread * math.sqrt(rows / (rows - 1)) if rows > 1 else math.inf, rows)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """A confidence interval, by the normal approximation."""
        if not 0 < level < 1:
            raise InputError(f"level must lie between 0 and 1, as 0.95 does, not {level!r}.")
        half = NormalDist().inv_cdf((1 + level) / 2) * self.standard_error
        return self.value - half, self.value + half

    def __repr__(self) -> str:
        return (
            f"<PolicyValue: {self.value:.4g}, standard error {self.standard_error:.2g}, "
            f"{self.rows} rows>"
        )
