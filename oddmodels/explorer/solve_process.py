"""`solve` in a process of its own, since building a model in a thread would slow every tab."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from functools import partial

from oddmodels.core import Problem
from oddmodels.errors import OddError, SolverError
from oddmodels.ledger.result import Progress, Result
from oddmodels.options.config import Config
from oddmodels.options.registry import restore, snapshot
from oddmodels.runtime.remote import Caller, Crashed, Failed, Remote


def solve_in_process(
    problem: Problem, *, config: Config, progress: Callable[[Progress], None], stop: threading.Event
) -> Result:
    """As `solve`. Whatever the user registered goes along."""
    arguments, callbacks = (problem, config, snapshot()), {"progress": progress}
    with Remote(interval=0.05) as remote:
        try:
            return remote.call(_solve, *arguments, callbacks=callbacks, stop=stop.is_set)
        except Crashed:
            raise SolverError("The solve's process died, perhaps for lack of memory.") from None
        except Failed as failure:  # a user's own formulation or solver may raise anything
            print(failure.trace, end="", file=sys.stderr)
            raise OddError(f"The solve failed with {failure.summary}") from None


def _solve(caller: Caller, problem: Problem, config: Config, registered: dict) -> Result:
    from oddmodels import solve

    restore(registered)
    _start_up(config)
    progress = partial(caller.tell, "progress")
    return solve(problem, config=config, progress=progress, stop=caller.stop)


def _start_up(config: Config) -> None:
    """Each solve has a new process, so its libraries are loaded here, before the clock starts."""
    import pyomo.environ  # noqa: F401

    from oddmodels.solvers import require_solver

    if config.solver != "none":
        require_solver(config.solver)
