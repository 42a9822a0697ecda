"""The progress of a grid, with an estimate of the time left."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from oddmodels.experiments.grid.trial import Trial
from oddmodels.runtime.deadline import Deadline
from oddmodels.solving.progress import Line


class Meter:
    """A live line on a terminal or in a notebook, and a line every half minute in a log."""

    def __init__(self, todo: Sequence[Trial], total: int, shown: bool) -> None:
        self._left = Counter(run.approach for run in todo)
        self._done: Counter[str] = Counter()
        self._seconds: dict[str, float] = {}
        self._total, self._failed = total, 0
        self._clock, self._line = Deadline(), Line(shown and bool(todo))
        self._show()

    def seconds_left(self) -> float | None:
        """The time so far, scaled by the work left. Each approach counts at its own mean time."""
        spent = sum(self._seconds.values())
        if not spent:
            return None
        typical = spent / self._done.total()
        work = sum(
            count * (self._seconds[name] / self._done[name] if self._done[name] else typical)
            for name, count in self._left.items()
        )
        return self._clock.elapsed() * work / spent

    def text(self) -> str:
        """The state in one line."""
        text = f"{self._total - self._left.total():,} of {self._total:,} runs"
        if self._failed:
            text += f", {self._failed:,} failed"
        if (left := self.seconds_left()) is not None:
            text += f", about {timedelta(seconds=round(left))} left"
        return text

    def advance(self, run: Trial, row: Mapping[str, Any]) -> None:
        """Count a run that has ended, here or in another runner."""
        self._left[run.approach] -= 1
        self._done[run.approach] += 1
        self._seconds[run.approach] = self._seconds.get(run.approach, 0) + row.get("seconds", 0)
        self._failed += row["status"] == "failed"
        self._show()

    def _show(self) -> None:
        self._line.show(self.text(), stage=self._clock.elapsed() // 30)

    def close(self) -> None:
        """Remove the live line."""
        self._line.clear()
