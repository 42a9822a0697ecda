"""Features scaled to a unit range, as the models with planes see them."""

from __future__ import annotations

import numpy as np


def centred(X: np.ndarray) -> np.ndarray:
    """Each column scaled to [-1/2, 1/2]; a constant column becomes 0."""
    middle, spread = centre_and_spread(X)
    return (X - middle) / spread


def centre_and_spread(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle and the width of each column's range; a width of 0 counts as 1."""
    low, high = X.min(axis=0), X.max(axis=0)
    return low / 2 + high / 2, np.where(high > low, high - low, 1.0)
