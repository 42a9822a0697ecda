"""Finding small sets of samples that no plane divides as asked."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from formulations.soct.subproblem import Separator
from oddmodels.core.geometry.encoding import median_and_distance
from oddmodels.core.geometry.hulls import decide, hulls_meet
from oddmodels.core.geometry.residuals import straightened


def inseparable_subset(
    points: np.ndarray, signs: np.ndarray, cost: np.ndarray, separator: Separator
) -> np.ndarray | None:
    """
    The indices of at most p + 2 points whose two signs' hulls meet, or None if none are found.

    The LP's tolerance is a margin in disguise, so its answer is only a guess until it is confirmed
    in exact arithmetic on the raw values. If no guess holds, the LP itself is solved exactly.
    """
    if abs(signs.sum()) == len(signs):
        return None
    for scaled in _scalings(points):
        shares = separator(_columns(scaled, signs), cost)
        if shares is None:
            return None
        # A share below the LP's tolerance may be noise or may be needed, so try both readings.
        clear, faint = np.flatnonzero(shares > 1e-7), np.flatnonzero(shares > 1e-12)
        for support in (clear, faint) if len(faint) > len(clear) else (clear,):
            if hulls_meet(points[support], signs[support]):
                return support
    return decide(points, signs, faint).overlap


def _scalings(points: np.ndarray) -> Iterator[np.ndarray]:
    """The points at a typical size of 1; then, if columns are nearly parallel, drawn apart."""
    centre, spread = median_and_distance(points)
    yield (plain := (points - centre) / spread)
    if not np.array_equal(apart := straightened(points, centre, spread)[0], plain):
        yield apart


def _columns(scaled: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """The subproblem's columns, each scaled to a largest entry of 1."""
    lifted = np.column_stack([scaled, np.ones(len(scaled))])
    return lifted * (signs / np.abs(lifted).max(axis=1))[:, None]
