"""The child process of a `Sandbox`: jobs come in on stdin and records go out on stdout."""

from __future__ import annotations

import contextlib
import faulthandler
import os
import pickle
import queue
import threading
from typing import IO, Any

from oddmodels.experiments.sandbox import kill_family


def _listen(stream: IO[bytes], jobs: queue.SimpleQueue[Any]) -> None:
    with contextlib.suppress(Exception):
        while True:
            jobs.put(pickle.load(stream))
    kill_family(os.getpid())  # the pipe has closed, so the runner is gone


def main() -> None:
    """Do runs until the runner goes away."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a solver or a user's block prints or reads must not touch the two pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    jobs: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, jobs), daemon=True).start()

    from oddmodels.experiments.trial import Trials

    trials = Trials()
    answer: Any = "ready"
    while True:
        pickle.dump(answer, answers)
        answers.flush()
        job, data = jobs.get()
        # Native code that hangs while it holds the GIL would outlive a killed runner.
        faulthandler.dump_traceback_later(min(job.kill_after + 60, 1e6), exit=job.kill_after < 9e5)
        answer = trials.run(job, data)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main()
