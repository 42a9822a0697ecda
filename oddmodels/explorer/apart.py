"""`solve` in a process of its own, since building a model in a thread would slow every tab."""

from __future__ import annotations

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

import cloudpickle

from formulations.core import Problem
from formulations.errors import OddError, SolverError
from oddmodels.config import Config
from oddmodels.registry import FORMULATIONS
from oddmodels.result import Progress, Result
from oddmodels.solvers.program import kill, tied_to_parent
from oddmodels.solvers.registry import SOLVERS
from oddmodels.solvers.runner import receive

_CATALOGUES = (FORMULATIONS, SOLVERS)


def solve_apart(
    problem: Problem, *, config: Config, progress: Callable[[Progress], None], stop: threading.Event
) -> Result:
    """As `solve`. A formulation or solver that the user registered goes along."""
    registered = [
        {name: thing for name, thing in catalogue.registered.items() if name == chosen}
        for catalogue, chosen in zip(_CATALOGUES, (config.formulation, config.solver))
    ]
    request = cloudpickle.dumps((problem, config, registered))
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(path or "." for path in sys.path)},
        **tied_to_parent(),
    )
    assert child.stdin
    inbox: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
    threading.Thread(target=receive, args=(child.stdout, inbox), daemon=True).start()
    try:
        with contextlib.suppress(OSError):  # if it has died, the inbox says so
            child.stdin.write(request)
            child.stdin.flush()
        while True:
            if stop.is_set():
                with contextlib.suppress(OSError):
                    child.stdin.close()
            try:
                kind, value = inbox.get(timeout=0.05)
            except queue.Empty:
                continue
            if kind == "result":
                return value
            if kind == "error":
                raise OddError(value)
            if kind == "closed":
                raise SolverError("The solve's process died, perhaps for lack of memory.")
            progress(value)
    finally:
        kill(child)
        with contextlib.suppress(OSError):
            child.stdin.close()


def _serve() -> None:
    """Read one request, and stop early once the parent closes the pipe."""
    # Whatever a block or a solver prints must not corrupt the messages.
    channel = open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(2, 1)
    stop = threading.Event()

    def send(kind: str, value: Any) -> None:
        channel.write(cloudpickle.dumps((kind, value)))
        channel.flush()

    def listen() -> None:
        os.read(0, 1)
        stop.set()

    try:
        from oddmodels import solve

        problem, config, registered = pickle.load(sys.stdin.buffer)
        for catalogue, entries in zip(_CATALOGUES, registered):
            catalogue.registered.update(entries)
        threading.Thread(target=listen, daemon=True).start()
        result = solve(problem, config=config, progress=lambda p: send("progress", p), stop=stop)
        send("result", result)
    except OddError as error:
        send("error", str(error))
    except Exception as error:  # a user's own formulation or solver may raise anything
        traceback.print_exc()
        send("error", f"The solve failed with {type(error).__name__}: {error}")


if __name__ == "__main__":
    _serve()
