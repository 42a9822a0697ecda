"""The course of a solve: its phases, and the incumbent and the bound over time."""

from __future__ import annotations

import math
from collections import deque

from oddmodels.core import Diagram
from oddmodels.core.costs import Units
from oddmodels.ledger.result import Progress
from oddmodels.runtime.deadline import Deadline

#: Seconds, phase, objective and bound.
Point = tuple[float, str, float | None, float | None]


class Trace:
    """
    Objectives and bounds are recorded in the user's `units`.

    Attributes
    ----------
    points
        One for each change of the incumbent, and 20 a second for a creeping bound.
    times
        The seconds spent in each phase.
    news
        The improvements that nobody has been shown yet.
    """

    def __init__(self, deadline: Deadline) -> None:
        self._elapsed, self.units = deadline.elapsed, Units()
        self.points: list[Point] = []
        self.times: dict[str, float] = {}
        self.news: deque[Progress] = deque(maxlen=1000)
        self.phase, self._since = "load", 0.0

    def enter(self, phase: str) -> None:
        """Count the time from now on towards this phase."""
        now = self._elapsed()
        self.times[self.phase] = self.times.get(self.phase, 0.0) + now - self._since
        self.phase, self._since = phase, now

    def now(self, diagram: Diagram | None, objective: float, bound: float | None) -> Progress:
        """The present state."""
        known = bound if bound is not None and math.isfinite(bound) else None
        value = None if diagram is None else objective
        return Progress(
            self._elapsed(), self.phase, self.units.stated(value), self.units.stated(known), diagram
        )

    def add(self, diagram: Diagram | None, objective: float, bound: float | None) -> None:
        """Record the state if it has changed."""
        state, points = self.now(diagram, objective, bound), self.points
        if points and points[-1][2:] == (state.objective, state.bound):
            return
        if diagram and (not points or points[-1][2] != state.objective):
            self.news.append(state)
        before = points[-2] if len(points) > 1 else None
        if before and before[2] == state.objective and state.seconds < before[0] + 0.05:
            points.pop()
        points.append((state.seconds, state.phase, state.objective, state.bound))

    def forget(self) -> None:
        """Drop what was recorded, as it spoke of another problem."""
        self.points.clear()
        self.news.clear()

    def cap_bounds(self, kept: float | None) -> None:
        """Lower the recorded bounds to the one that is still trusted."""
        kept = self.units.stated(kept)
        self.points = [
            (at, phase, objective, None if kept is None or bound is None else min(bound, kept))
            for at, phase, objective, bound in self.points
        ]
