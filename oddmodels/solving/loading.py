"""Having the compiled kernels ready before the steps begin."""

from __future__ import annotations

from formulations.core import Problem
from formulations.runtime.deadline import Deadline
from oddmodels.ledger import Ledger
from oddmodels.presolve.presolve import exact_engine
from oddmodels.solving.progress import Display
from warmstart.budget import Heuristic


def load_kernels(
    problem: Problem, heuristic: Heuristic | None, proves: bool, ledger: Ledger, display: Display
) -> None:
    """Compiling happens once per machine, so it does not count against the time limit."""
    engine = exact_engine(problem) if proves else None
    if heuristic is None and engine is None:
        return
    from warmstart.kernels import together

    clock, said = Deadline(), list[str]()

    def announce(message: str) -> None:
        if not said:
            display.say(message)
        said.append(message)

    ledger.enter("load")
    with together(announce):
        for part in filter(None, (heuristic, engine)):
            part.prepare(problem, announce)
    if said:
        ledger.deadline.at += clock.elapsed()
        ledger.note("Kernels were compiled for this machine, outside the time limit.")
