"""From scores to the problem of finding the best policy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from formulations.core import Problem


def policy_problem(
    rows: Problem, scores: np.ndarray, treatments: Sequence[Any], settings: Mapping[str, Any]
) -> Problem:
    """
    The problem `rows`, whose own costs are dropped, with minus the scores as its costs.

    No fixed node cost suits outcomes of every scale. So unless `settings` give one, each split
    must gain half the standard error of the mean difference between two treatments.
    """
    if settings.get("alpha") is None and settings.get("split_cost") is None:
        count, width = scores.shape
        spread = (scores - scores.mean(axis=1, keepdims=True)).var(axis=0).sum()
        error = float(np.sqrt(2 * spread / max(width - 1, 1) / count))
        settings = {**settings, "split_cost": error / 2}
    return rows.replace(costs=0 - scores, labels=treatments, **settings)
