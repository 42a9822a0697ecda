"""The process in which `Runner` runs a solver. It exchanges pickles on stdin and stdout."""

from __future__ import annotations

import math
import os
import pickle
import queue
import sys
import threading
import time
import traceback
from typing import Any

import numpy as np

from formulations.errors import OddError, SolverError
from formulations.milp import Rows
from oddmodels.solvers.base import Monitor


def main() -> None:
    """Serve jobs until the parent closes the pipe."""
    # A solver that prints must not corrupt the messages, so its output goes to stderr.
    channel = open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(2, 1)
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    stop, sending = threading.Event(), threading.Lock()
    latest = [-math.inf, 0.0]

    def send(kind: str, value: Any) -> None:
        with sending:
            channel.write(pickle.dumps((kind, value)))
            channel.flush()

    def listen() -> None:
        try:
            while True:
                kind, value = pickle.load(sys.stdin.buffer)
                if kind == "stop":
                    stop.set()
                    continue
                if kind == "job":
                    stop.clear()
                inbox.put(value)
        except Exception as error:
            if not isinstance(error, EOFError):
                send(
                    "error", SolverError(f"The solver's process cannot load the plugin: {error!r}")
                )
        finally:
            os._exit(0)

    def bound(value: float) -> None:
        if value > latest[0] and time.monotonic() > latest[1] + 0.05:
            latest[:] = value, time.monotonic()
            send("bound", value)

    def separate(x: np.ndarray) -> Rows | None:
        send("separate", x)
        return inbox.get()

    threading.Thread(target=listen, daemon=True).start()
    monitor = Monitor(
        lambda x: send("incumbent", x), bound, lambda line: send("log", line), stop.is_set, separate
    )
    while True:
        plugin, job = inbox.get()
        latest[0] = -math.inf
        try:
            send("outcome", plugin.solve(job, monitor))
        except OddError as error:
            send("error", error)
        except MemoryError:
            os._exit(1)
        except Exception:
            send("error", SolverError(f"Plugin {plugin.name!r} failed:\n{traceback.format_exc()}"))


if __name__ == "__main__":
    main()
