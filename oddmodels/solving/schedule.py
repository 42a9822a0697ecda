"""Steps take turns in growing slices, so the time to a proof does not depend on the time limit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from formulations.runtime.coroutine import Coroutine
from formulations.runtime.effort import Spend, Stopped
from oddmodels.ledger import Engine, Ledger

#: A slice is this share of all the effort so far, within these limits, in about nanoseconds.
_SLICE, _SHORTEST, _LONGEST = 0.15, 1e6, 3e8


@dataclass(eq=False)
class PlanStep:
    """
    Resumable work that writes to the ledger.

    Attributes
    ----------
    phase
        What its time counts towards.
    work
        Reports its effort to `spend`, and returns when it has nothing more to give.
    least, most
        Its weight when it has long left the gap as it was, and when it has just narrowed it.
    ready
        Whether it wants a turn, given the effort of all the steps so far.
    essential
        Whether the solve goes on for its sake alone.
    """

    phase: str
    work: Callable[[Spend], object]
    least: float = 1.0
    most: float = 1.0
    ready: Callable[[float], bool] = lambda effort: True
    essential: Callable[[], bool] = lambda: True
    done: bool = False
    _turns: Coroutine | None = None
    _moved: float = 0.0
    _due: float = 0.0

    @property
    def spent(self) -> float:
        """Its effort so far."""
        return self._turns.spent if self._turns else 0.0

    @property
    def weight(self) -> float:
        """Its claim on the next slice."""
        fresh = self._moved / self.spent if self.spent else 1.0
        return self.least + (self.most - self.least) * fresh

    def advance(self, effort: float, ledger: Ledger, over: Callable[[], object]) -> None:
        """Give it one slice."""
        self._turns = turns = self._turns or Coroutine(self.work, self.phase)
        before, spent, weight = (ledger.objective, ledger.bound), turns.spent, self.weight
        ledger.enter(self.phase)
        turns.advance(effort, over)
        self.phase, self.done = ledger.trace.phase, turns.done
        self._due += (turns.spent - spent) / weight
        if before != (ledger.objective, ledger.bound):
            self._moved = turns.spent


def take_turns(steps: Sequence[PlanStep], ledger: Ledger, over: Callable[[], object]) -> None:
    """Give each slice to the ready step that has had least for its weight, until it is `over`."""
    try:
        while not over() and (left := [step for step in steps if not step.done]):
            if not any(step.essential() for step in left):
                return
            effort = sum(step.spent for step in steps)
            ready = [step for step in left if step.ready(effort)]
            ready = ready or [step for step in left if step.essential()]
            chosen = min(ready, key=lambda step: step._due)
            for step in left:  # a step that sat out gets no claim on the time that it missed
                step._due = max(step._due, chosen._due)
            if left == [chosen] and chosen._turns is None:
                _run_alone(chosen, ledger, over)
            else:
                chosen.advance(min(max(_SLICE * effort, _SHORTEST), _LONGEST), ledger, over)
    finally:
        _stop([step._turns for step in steps if step._turns])


def _run_alone(step: PlanStep, ledger: Ledger, over: Callable[[], object]) -> None:
    """In the calling thread, where a debugger and a profiler expect a user's block."""

    def spend(effort: float) -> None:
        if over():
            raise Stopped

    ledger.enter(step.phase)
    step.done = True
    try:
        step.work(spend)
    except Stopped:
        return


def _stop(running: list[Coroutine]) -> None:
    if running:
        try:
            running[0].stop()
        finally:
            _stop(running[1:])


def following(ledger: Ledger, engine: Engine) -> Callable[[Spend], None]:
    """An engine as work that starts again whenever the ledger's problem gets more rules."""

    def work(spend: Spend) -> None:
        problem = None

        def watched(effort: float) -> None:
            spend(effort)
            if ledger.problem is not problem:
                raise Stopped

        while ledger.problem is not problem:
            spend(0)
            problem = ledger.problem
            try:
                engine(problem, ledger, watched)
            except Stopped:
                if ledger.problem is problem:
                    raise

    return work
