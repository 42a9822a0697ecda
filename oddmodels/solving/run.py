"""The state of one solve: its clock, its incumbent and its bounds."""

from __future__ import annotations

import functools
import math
import platform
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from formulations.core import Diagram, Problem
from oddmodels import __version__
from oddmodels.ledger.lattice import TOLERANCE, Lattice
from oddmodels.result import Progress, Result
from oddmodels.solving.options import Options
from oddmodels.solving.progress import Display


@dataclass(frozen=True)
class Claim:
    """A lower bound, who made it, and the margin that it assumes of splits, if any."""

    value: float
    source: str
    margin: float | None = None


class Run:
    """
    Every phase offers its diagrams and claims its bounds here, so one place decides what is true.

    A diagram counts only by the objective and rules recomputed on the raw data. A bound counts
    only while no known diagram contradicts it.
    """

    def __init__(self, problem: Problem, options: Options, began: float) -> None:
        self.problem, self.options, self.began = problem, options, began
        self.deadline = began + options.time_limit
        self.lattice = Lattice(problem)
        self.display = Display(options.progress)
        self.interrupt = threading.Event()
        self.diagram: Diagram | None = None
        self.objective = math.inf
        self.claims: dict[str, Claim] = {}
        self.scope = "all diagrams of the problem"
        self.stop_reason = "finished"
        self.notes: list[str] = []
        #: Further fields of the result.
        self.facts: dict[str, Any] = {"formulation": None, "solver": None}
        self.versions = dict(_versions())
        self._phase, self._shown = "start", -math.inf
        self._times = {"load": self.elapsed()}
        self._trace: list[tuple[float, str, float | None, float | None]] = []

    def elapsed(self) -> float:
        """Seconds since the call began."""
        return time.monotonic() - self.began

    def remaining(self) -> float:
        """Seconds until the deadline."""
        return max(self.deadline - time.monotonic(), 0.0)

    def interrupted(self) -> bool:
        """Whether the user asked to stop. Safe to call from any thread."""
        stop = self.options.stop
        return self.interrupt.is_set() or (stop is not None and stop.is_set())

    def poll(self) -> bool:
        """Keep the progress line moving, and say whether the user asked to stop."""
        if self.elapsed() > self._shown + 0.2:
            self._show()
        return self.interrupted()

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Show a phase and count its time."""
        self._phase, since = name, time.monotonic()
        self._show()
        try:
            yield
        finally:
            self._times[name] = self._times.get(name, 0.0) + time.monotonic() - since

    def note(self, text: str) -> None:
        """Tell the user, once."""
        if text not in self.notes:
            self.notes.append(text)

    def offer(self, diagram: Diagram, ties: bool = False) -> bool:
        """Take a diagram as the incumbent if it meets the rules and is better, or no worse."""
        diagram = self.problem.place(diagram)
        objective = self.problem.objective(diagram)
        better = objective < self.objective + (1e-12 if ties else -1e-12)
        if better and self.problem.meets_rules(diagram):
            self.diagram, self.objective = diagram, objective
            self._record()
            return True
        return False

    def retract(self) -> None:
        """Drop the incumbent, which turned out not to be allowed."""
        self.diagram, self.objective = None, math.inf
        self._trace = [(at, phase, None, bound) for at, phase, _, bound in self._trace]

    def claim(self, value: float, source: str, margin: float | None = None) -> None:
        """Note a lower bound on the objective."""
        known = self.claims.get(source)
        if known is None or value > known.value:
            self.claims[source] = Claim(max(self.lattice.round_up(value), value), source, margin)
            self._record()

    def distrust(self, source: str, why: str) -> None:
        """Withdraw what a source claimed."""
        self.claims.pop(source, None)
        self.note(f"The bound from {source} is discarded: {why}")
        kept = self.bound
        self._trace = [
            (at, phase, objective, None if kept is None or bound is None else min(bound, kept))
            for at, phase, objective, bound in self._trace
        ]

    @property
    def best_claim(self) -> Claim | None:
        """The highest claim. One without a margin wins if it proves as much."""

        def strength(claim: Claim) -> float:
            return min(claim.value, self.objective, 1e300) + (0 if claim.margin else TOLERANCE)

        return max(self.claims.values(), key=strength, default=None)

    @property
    def bound(self) -> float | None:
        """The best bound, never above the incumbent."""
        claim = self.best_claim
        return None if claim is None else min(claim.value, self.objective)

    @property
    def proven(self) -> bool:
        """Whether the bound has met the incumbent, or shown that none exists."""
        return self.bound is not None and self.bound >= self.objective - TOLERANCE

    @property
    def within_gap(self) -> bool:
        """Whether the incumbent is proven, or as near to that as the user asked."""
        if self.bound is None or self.diagram is None:
            return self.proven
        return self.proven or self.objective - self.bound <= self.options.gap * self.objective

    def _figures(self) -> tuple[float | None, float | None]:
        bound = self.bound
        return (
            None if self.diagram is None else self.objective,
            bound if bound is not None and math.isfinite(bound) else None,
        )

    def _record(self) -> None:
        figures = self._figures()
        if not self._trace or self._trace[-1][2:] != figures:
            improved = not self._trace or self._trace[-1][2] != figures[0]
            before = self._trace[-2] if len(self._trace) > 1 else None
            if before and before[2] == figures[0] and self.elapsed() < before[0] + 0.05:
                self._trace.pop()  # a creeping bound keeps 20 points a second
            self._trace.append((self.elapsed(), self._phase, *figures))
            self._show() if improved else self.poll()

    def _show(self) -> None:
        self._shown = self.elapsed()
        self.display.show(Progress(self._shown, self._phase, *self._figures(), self.diagram))

    def result(self) -> Result:
        """Close the books."""
        for claim in list(self.claims.values()):
            if claim.margin is None and claim.value > self.objective + 10 * TOLERANCE:
                self.distrust(claim.source, f"a diagram beats its {claim.value:.6g}.")
        best, diagram, problem = self.best_claim, self.diagram, self.problem
        margin = best.margin if best else None
        if diagram is None:
            status = "infeasible" if self.proven else "unknown"
        elif self.proven:
            status = "optimal_within_margin" if margin else "optimal"
        else:
            status = "feasible"
        if self.interrupted():
            self.stop_reason = "interrupt"
        elif self.within_gap:
            self.stop_reason = "finished" if self.proven else "gap_limit"
        objective, bound = self._figures()
        self._trace.append((self.elapsed(), self._phase, objective, bound))
        return Result(
            diagram=diagram and problem.with_counts(diagram),
            status=status,
            stop_reason=self.stop_reason,
            objective=objective,
            bound=bound,
            bound_covers=self.scope
            + (f" whose splits leave a margin of {margin}" if margin else ""),
            bound_source=best.source if best else None,
            rows=len(problem.rows),
            errors=None if diagram is None else problem.errors(diagram),
            nodes=None if diagram is None else len(diagram.nodes),
            slack={} if diagram is None else problem.slack(diagram),
            times=dict(self._times),
            notes=tuple(self.notes),
            versions=self.versions,
            _trace=tuple(self._trace),
            seconds=self.elapsed(),
            **self.facts,
        )


@functools.cache
def _versions() -> dict[str, str]:
    ours = {"oddmodels": __version__, "python": platform.python_version()}
    return ours | {name: metadata.version(name) for name in ("pyomo", "numpy", "numba")}
