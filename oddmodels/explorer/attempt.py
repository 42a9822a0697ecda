"""A search or a solve that runs in the background while the page watches it."""

from __future__ import annotations

import logging
import math
import threading
from collections.abc import Callable
from dataclasses import replace

from oddmodels.core import Diagram
from oddmodels.errors import OddError
from oddmodels.explorer.solve_process import solve_in_process
from oddmodels.explorer.timeline import Moment, Timeline
from oddmodels.ledger.result import Progress, Result
from oddmodels.options import options_for
from oddmodels.options.config import Config
from oddmodels.runtime.deadline import Deadline


class Attempt:
    """
    One call of `solve`, which continues a run and hands it to `keep` with the new steps.

    The last of those is always its own outcome, even if that is worse than the construction.

    Attributes
    ----------
    points
        The incumbent and the bound so far, at each change and at the latest report.
    watched
        Renewed whenever a page asks for news.
    """

    def __init__(self, run: Timeline, phase: str, keep: Callable[[Timeline], None]) -> None:
        self.phase = phase
        self.points: list[Progress] = []
        self.lines: list[str] = []
        self.result: Result | None = None
        self.error: str | None = None
        self.watched = Deadline()
        self._run, self._keep = run, keep
        self._config = run.setup.config(phase, run.draft)
        self._moments: list[Moment] = []
        self._best = run.construction_worth
        self._incumbent: Diagram | None = None
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._work, name=f"explorer {phase}", daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        """Whether it has yet to end."""
        return self._thread.is_alive()

    @property
    def cancelled(self) -> bool:
        """Whether it was asked to stop."""
        return self._stop.is_set()

    @property
    def state(self) -> str:
        """Where it stands, in a word or two."""
        if self.running:
            return "cancelling" if self.cancelled else "running"
        return verdict(self.result) if self.result else "failed"

    def cancel(self) -> None:
        """Ask it to stop. The best diagram so far is kept."""
        self._stop.set()

    def join(self) -> None:
        """Wait for it to end."""
        self._thread.join()

    def _work(self) -> None:
        try:
            from oddmodels import solve

            # The search is compiled code that leaves the server free, and it starts sooner here.
            call = solve if self.phase == "search" else solve_in_process
            # The problem is built already, so only the settings of the solve are passed on.
            keys = options_for("config", "solve")
            config = Config(**{key: getattr(self._config, key) for key in keys})
            result = call(self._run.problem, config=config, progress=self._see, stop=self._stop)
            self._conclude(result)
        except OddError as error:
            self.error = str(error)
        except Exception as error:  # the page must hear of it, whatever it is
            logging.getLogger(__name__).exception("The %s failed", self.phase)
            self.error = f"The {self.phase} failed with {type(error).__name__}: {error}"
        if self.error is not None:
            kept = " This is its best diagram until then." if self._incumbent else ""
            self._add("result", f"The {self.phase} failed.{kept}", self._incumbent, {})
        self._keep(replace(self._run, moments=(*self._run.moments, *self._moments)))

    def _see(self, progress: Progress) -> None:
        recent = {(point.objective, point.bound) for point in self.points[-2:]}
        flat = len(self.points) > 1 and recent == {(progress.objective, progress.bound)}
        self.points = [*self.points[: -1 if flat else None], progress]
        if progress.diagram is None or progress.objective is None:
            return
        self._incumbent = progress.diagram
        if progress.objective < self._best - 1e-11:
            text = f"A better diagram, found in the {progress.phase} phase."
            self._add("better", text, progress.diagram, {"seconds": progress.seconds})
            self._best = progress.objective
            self.lines.append(f"{progress.seconds:.2f} s: objective {progress.objective:.6g}")

    def _conclude(self, result: Result) -> None:
        self.lines += [": ".join(line.split(maxsplit=1)) for line in result.summary().splitlines()]
        self.points = [*self.points, Progress(result.seconds, "", result.objective, result.bound)]
        self.result = result
        text = f"The {self.phase}'s result: {verdict(result)}."
        figures = {"bound": result.bound, "gap": result.gap, "seconds": result.seconds}
        finite = {key: v for key, v in figures.items() if v is not None and math.isfinite(v)}
        self._add("result", text, result.diagram, finite)

    def _add(self, kind: str, text: str, diagram: Diagram | None, figures: dict) -> None:
        problem = self._run.problem
        diagram = diagram and problem.with_counts(problem.place(diagram))
        self._moments.append(Moment(kind, text, diagram, self.phase, self._config, (), figures))


def verdict(result: Result) -> str:
    """The status, and why the run stopped if that adds anything."""
    status = result.status.replace("_", " ")
    if result.stop_reason == "finished":
        return status
    reason = "cancelled" if result.stop_reason == "interrupt" else result.stop_reason
    if reason == "time_limit" and any(note.startswith("Start-up") for note in result.notes):
        reason = "start-up used the time"
    return f"{status} ({reason.replace('_', ' ')})"
