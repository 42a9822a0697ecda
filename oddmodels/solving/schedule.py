"""Steps take turns in growing slices, so the time to a proof does not depend on the time limit."""

from __future__ import annotations

import gc
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from formulations.runtime.effort import Spend, Stopped
from formulations.runtime.memory import is_out_of_memory, require_memory, watching_memory
from formulations.runtime.turns import Turns
from oddmodels.ledger import Engine, Ledger
from oddmodels.ledger.ledger import Claim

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
    _turns: Turns | None = None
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
        self._turns = turns = self._turns or Turns(self._watched, self.phase)
        before, spent, weight = (ledger.objective, ledger.bound), turns.spent, self.weight
        ledger.enter(self.phase)
        turns.advance(effort, over)
        self.phase, self.done = ledger.trace.phase, turns.done
        self._due += (turns.spent - spent) / weight
        if before != (ledger.objective, ledger.bound):
            self._moved = turns.spent

    def _watched(self, spend: Spend) -> None:
        self.work(watching_memory(spend))


@contextmanager
def within_memory(ledger: Ledger) -> Iterator[None]:
    """If the block runs out of memory, end only the block. The ledger keeps all that it has."""
    try:
        yield
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        traceback.clear_frames(error.__traceback__)  # they hold what filled the memory
        gc.collect()
        note_out_of_memory(ledger, str(error).strip().rpartition("\n")[2].rstrip("."))
        if ledger.valued and not ledger.claims:  # `claim` would round it, which takes memory
            ledger.claims["counting"] = Claim(ledger.lattice.floor, "counting")


def note_out_of_memory(ledger: Ledger, cause: str) -> None:
    """Make the stop reason "too_large", unless a proof follows, and say why."""
    if not ledger.figures.out_of_memory:
        ledger.figures.out_of_memory = True
        ledger.note(
            f"Memory ran out ({cause or 'an allocation failed'}), and the result is the best that "
            "was found without more. Allow more memory, or use fewer samples or nodes."
        )


def take_turns(steps: Sequence[PlanStep], ledger: Ledger, over: Callable[[], object]) -> None:
    """
    Give each slice to the ready step that has had least for its weight, until it is `over`.

    A step that runs out of memory ends there, and the others go on.
    """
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
            has_more = False
            with within_memory(ledger):
                if chosen._turns is None:
                    require_memory()  # a thread that cannot start may hang the one that waits
                if left == [chosen] and chosen._turns is None:
                    _run_alone(chosen, ledger, over)
                else:
                    chosen.advance(min(max(_SLICE * effort, _SHORTEST), _LONGEST), ledger, over)
                has_more = not chosen.done
            chosen.done = not has_more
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
        step._watched(spend)
    except Stopped:
        return


def _stop(running: list[Turns]) -> None:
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
