"""Where a search under rules puts its diagrams."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from oddmodels.core import Diagram


class SolutionPool(Protocol):
    """
    Receives every diagram that meets the rules and whose objective is at most `limit`.

    Attributes
    ----------
    margin
        A bound this little below the limit is good enough to leave a size alone.
    """

    margin: float

    @property
    def limit(self) -> float:
        """It may fall at any time, and never rises."""

    def knows(self, predicted: np.ndarray, nodes: int, value: float) -> bool:
        """Whether a diagram with these predictions, nodes and at least this value is no news."""

    def offer(self, diagram: Diagram) -> None:
        """Take a diagram, which may yet break the rules or exceed the limit."""
