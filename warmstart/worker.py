"""What a heuristic must supply for each thread: a search that runs in short slices."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from oddmodels.core import Diagram

#: More iterations than any run reaches.
ENDLESS = 2**62


@dataclass(frozen=True)
class Candidate:
    """A worker's best, which becomes a `Diagram` only when someone wants to see it."""

    objective: float
    build: Callable[[], Diagram]


class Worker(Protocol):
    """
    One independent search. Its course must not depend on how it is cut into slices.

    Attributes
    ----------
    slow
        Whether one step can outlast many slices. It then runs beside the calling thread.
    """

    best: Candidate | None = None
    slow: bool = False

    @property
    def iterations(self) -> int:
        """The steps done so far."""

    @property
    def effort(self) -> int:
        """The work done so far: roughly nanoseconds, but the same on every run."""

    def advance(self, effort: int, iterations: int, target: float) -> str | None:
        """Spend about this effort, within `iterations` in all. Say why, if finished."""

    def adopt(self, diagram: Diagram) -> None:
        """Go on from this legal diagram soon, if starts are of any use."""
        return

    def interrupt(self) -> None:
        """Cut short the step that another thread is taking."""
        return

    def wind_up(self) -> None:
        """Make the most of unfinished work, at once."""
