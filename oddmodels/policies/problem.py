"""From scores to the problem of finding the best policy."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from oddmodels.core import Problem
from oddmodels.core.tables.weights import lower_median, variance_of_mean

#: Scores bar a treatment if they lose this many times as much as any ordinary score does.
_PROHIBITIVE = 10
#: At this factor, so does a high score for another treatment, which then is no luck but an order.
_IMPERATIVE = 1000
#: The least share of all losses that is taken to be ordinary.
_ORDINARY = 0.1


def policy_problem(
    rows: Problem,
    scores: np.ndarray,
    treatments: Sequence[Any],
    settings: Mapping[str, Any],
    error: float,
) -> Problem:
    """
    The problem `rows`, whose own costs are dropped, with minus the scores as its costs.

    No fixed node cost suits outcomes of every scale. So unless `settings` give one, each split
    must gain half of `error`, the scores' `standard_error`.
    """
    if settings.get("alpha") is None and settings.get("split_cost") is None:
        settings = {**settings, "split_cost": error / 2}
    return rows.replace(costs=0 - scores, labels=treatments, **settings)


def standard_error(scores: np.ndarray, weights: np.ndarray) -> float:
    """The standard error of the mean difference between the scores of two treatments."""
    scores, weights = scores[weights > 0], weights[weights > 0]
    relative = scores - scores[:, :1]  # first, so that a large offset rounds nothing away
    centred = relative - relative.mean(axis=1, keepdims=True)
    spread = sum(variance_of_mean(column, weights) for column in centred.T)
    return math.sqrt(2 * spread / max(scores.shape[1] - 1, 1))


def without_penalties(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """
    The scores, with those that only bar a treatment raised to lose no more than the others do.

    The best policy avoids such a score, so its size is no noise that a split should have to beat.
    It is known by a wide gap in what the scores lose against their sample's best.
    """
    best = scores.max(axis=1, keepdims=True)
    loss = best - scores
    counted = (loss > 0) & (weights[:, None] > 0)
    if not counted.any():
        return scores
    sizes, size_of = np.unique(loss[counted], return_inverse=True)
    below = np.bincount(size_of, weights[np.nonzero(counted)[0]]).cumsum()
    is_gap = (sizes[1:] >= _PROHIBITIVE * sizes[:-1]) & (below[:-1] >= _ORDINARY * below[-1])
    if not is_gap.any():
        return scores
    ordinary = sizes[is_gap.argmax()]
    # A rare large gain makes a large loss too, but there the low score is the usual one.
    usual = lower_median(best[weights > 0, 0], weights[weights > 0])
    is_low = (loss > ordinary) & (usual - scores > loss / 2)
    return np.where(is_low | (loss >= _IMPERATIVE * ordinary), best - ordinary, scores)
