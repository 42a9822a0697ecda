"""Bounds that come from counting samples."""

from __future__ import annotations

import numpy as np


def least_mismatch(cost: np.ndarray, nodes: int) -> np.ndarray:
    """
    For k = 0 to `nodes`, a bound on the mismatch cost with at most k nodes, given merged samples.

    Each sample pays at least its cheapest class. And k nodes reach at most k + 1 leaves, so the
    samples whose cheapest class has no leaf pay at least their second cheapest.
    """
    ranked = np.sort(cost, axis=1)
    absence = np.sort(np.bincount(cost.argmin(axis=1), ranked[:, 1] - ranked[:, 0], cost.shape[1]))
    unreached = np.clip(cost.shape[1] - 1 - np.arange(nodes + 1), 0, None)
    return ranked[:, 0].sum() + np.append(0.0, np.cumsum(absence))[unreached]
