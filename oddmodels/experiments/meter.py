"""The progress of a grid, with an estimate of the time left."""

from __future__ import annotations

import sys
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

if TYPE_CHECKING:
    from oddmodels.experiments.grid import Run


class Meter:
    """A live bar on a terminal or in a notebook, and a line every half minute in a log."""

    def __init__(self, todo: Sequence[Run], total: int, shown: bool) -> None:
        self._left = Counter(run.approach for run in todo)
        self._done: Counter[str] = Counter()
        self._seconds: dict[str, float] = {}
        self._total, self._failed, self._shown = total, 0, shown and bool(todo)
        self._began = self._logged = time.monotonic()
        console = Console(stderr=True)
        self._live = console.is_terminal or console.is_jupyter
        self._bar = Progress(
            BarColumn(),
            TextColumn("{task.description}", markup=False),
            console=console,
            transient=True,
            refresh_per_second=2,
        )
        self._task = self._bar.add_task(self.text(), total=total, completed=total - len(todo))

    @staticmethod
    def say(text: str) -> None:
        """Print a line of progress."""
        print(text, file=sys.stderr, flush=True)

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
        return (time.monotonic() - self._began) * work / spent

    def text(self) -> str:
        """The state in one line."""
        text = f"{self._total - self._left.total():,} of {self._total:,} runs"
        if self._failed:
            text += f", {self._failed:,} failed"
        if (left := self.seconds_left()) is not None:
            text += f", about {timedelta(seconds=round(left))} left"
        return text

    def advance(self, run: Run, row: Mapping[str, Any]) -> None:
        """Count a run that has ended, here or in another runner."""
        self._left[run.approach] -= 1
        self._done[run.approach] += 1
        self._seconds[run.approach] = self._seconds.get(run.approach, 0) + row.get("seconds", 0)
        self._failed += row["status"] == "failed"
        if not self._shown:
            return
        if self._live:
            self._bar.update(self._task, advance=1, description=self.text())
        elif time.monotonic() > self._logged + 30:
            self._logged = time.monotonic()
            self.say(self.text())

    def __enter__(self) -> Meter:
        if self._shown and self._live:
            self._bar.start()
        elif self._shown:
            self.say(self.text())
        return self

    def __exit__(self, *error: object) -> None:
        if self._shown and self._live:
            self._bar.stop()
