"""Having the compiled kernels ready, each engine's only when it is about to run."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from formulations.core import Problem
from formulations.runtime.deadline import Deadline
from formulations.runtime.effort import Spend, Stopped, until
from formulations.runtime.memory import require_libraries
from oddmodels.ledger import Ledger
from oddmodels.presolve.presolve import exact_engine
from oddmodels.solving.progress import Display
from warmstart.budget import Heuristic
from warmstart.driver import Driver

if TYPE_CHECKING:
    from warmstart.kernels import Call


class Loading(ExitStack):
    """
    Compiling happens once per machine, so it does not count against the time limit.

    Leaving the `with` block ends what is still being compiled.
    """

    def __init__(self, ledger: Ledger, display: Display) -> None:
        super().__init__()
        self._ledger, self._display, self._said = ledger, display, 0

    def begin(
        self, problem: Problem, proves: bool, heuristic: Heuristic | None, waits: bool
    ) -> None:
        """Load the proof's kernels, and those of a heuristic unless it `waits` for its turn."""
        if (proves and problem.splits == "axis") or isinstance(heuristic, Driver):
            require_libraries("numba")
        engine = exact_engine(problem) if proves else None
        if engine is None and (heuristic is None or waits):
            return
        self._ledger.enter("load")
        first = engine.kernel_calls(problem) if engine else []
        with suppress(Stopped):
            spend = until(Deadline(cancelled=self._ledger.deadline.cancelled))
            if waits and isinstance(heuristic, Driver):
                self.load(first, spend, then=lambda: heuristic.kernel_calls(problem))
            elif isinstance(heuristic, Driver):
                self.load(heuristic.kernel_calls(problem) + first, spend)
            elif first:
                self.load(first, spend)
            if heuristic and not waits:
                clock, said = Deadline(), self._said
                heuristic.prepare(problem, self._announce)
                self._ledger.deadline.at += clock.elapsed() if self._said > said else 0

    def load(self, calls: list[Call], spend: Spend, then: Callable[[], list[Call]] = list) -> None:
        """Wait for these kernels. If they must be compiled, idle cores go on to the next."""
        from warmstart.compiling import Compilation

        deadline, clock = self._ledger.deadline, Deadline()
        end = deadline.at

        def stop_the_clock(effort: float) -> None:
            deadline.at = end + clock.elapsed()
            spend(0)

        with Compilation(calls, self._announce) as compilation:
            if compilation.missing:
                self.enter_context(Compilation(then(), self._announce))
            compilation.wait(stop_the_clock)

    def explain_late_start(self, time_limit: float) -> None:
        """Say so if the time ran out, and most of it went on loading."""
        ledger = self._ledger
        left = ledger.deadline.at - ledger.deadline.began - ledger.trace.times.get("load", 0.0)
        if ledger.stop_reason == "time_limit" and left < time_limit / 2:
            ledger.note(
                f"Start-up took {'most' if left > 0 else 'all'} of the time limit: the first solve "
                "of a process loads its libraries. Allow a few seconds more."
            )

    def _announce(self, message: str) -> None:
        self._said += 1
        if self._said == 1:
            self._display.say(message)
            self._ledger.note("Kernels were compiled for this machine, outside the time limit.")
