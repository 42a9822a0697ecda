"""`solve` in a process of its own, since building a model in a thread would slow every tab."""

from __future__ import annotations

import threading
import traceback
from collections.abc import Callable
from typing import Any

from formulations.core import Problem
from formulations.errors import OddError, SolverError
from formulations.runtime.child import Child, Ended, Parent
from oddmodels.config import Config
from oddmodels.registry import restore, snapshot
from oddmodels.result import Progress, Result


def solve_apart(
    problem: Problem, *, config: Config, progress: Callable[[Progress], None], stop: threading.Event
) -> Result:
    """As `solve`. Whatever the user registered goes along."""
    with Child.function(_serve, problem, config, snapshot()) as child:
        while True:
            if stop.is_set():
                child.ask_to_stop()
            try:
                kind, value = child.receive(0.05)
            except TimeoutError:
                continue
            except Ended:
                raise SolverError("The solve's process died, perhaps for lack of memory.") from None
            if kind == "result":
                return value
            if kind == "error":
                raise OddError(value)
            progress(value)


def _serve(parent: Parent, problem: Problem, config: Config, registered: dict) -> None:
    def send(kind: str, value: Any) -> None:
        parent.send((kind, value))

    try:
        from oddmodels import solve

        restore(registered)
        _start_up(config)
        stop = parent.stop
        result = solve(problem, config=config, progress=lambda p: send("progress", p), stop=stop)
        send("result", result)
    except OddError as error:
        send("error", str(error))
    except Exception as error:  # a user's own formulation or solver may raise anything
        traceback.print_exc()
        send("error", f"The solve failed with {type(error).__name__}: {error}")


def _start_up(config: Config) -> None:
    """Each solve has a new process, so its libraries are loaded here, before the clock starts."""
    import pyomo.environ  # noqa: F401

    from oddmodels.solvers import require_solver

    if config.solver != "none":
        require_solver(config.solver)
