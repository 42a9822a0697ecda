"""Running a solver that is a separate program."""

from __future__ import annotations

import contextlib
import ctypes
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from formulations.errors import SolverError
from formulations.milp import Milp, Rows
from oddmodels.solvers.base import Job, Monitor
from oddmodels.solvers.highs import load

#: How long a solver may run past its deadline, or after a request to stop, before it is killed.
GRACE = 0.7

_END = b"\0end of output\0"


def write_mps(milp: Milp, folder: Path) -> Path:
    """Write the model without its offset, which readers sign differently. Columns are c0, c1..."""
    highs, path = load(replace(milp, offset=0.0)), folder / "model.mps"
    highs.writeModel(str(path))
    if not path.exists():
        raise SolverError(f"Cannot write the model to {folder}. Check the free space there.")
    return path


def with_offset_column(milp: Milp) -> Milp:
    """The offset as a last column, fixed at 1, so that a program's relative gap includes it."""
    matrix = milp.rows.matrix
    wider = sparse.csr_array(
        (matrix.data, matrix.indices, matrix.indptr), shape=(matrix.shape[0], matrix.shape[1] + 1)
    )
    return Milp(
        np.append(milp.cost, milp.offset),
        0.0,
        Rows(wider, milp.rows.lower, milp.rows.upper),
        np.append(milp.lower, 1.0),
        np.append(milp.upper, 1.0),
        np.append(milp.integer, False),
    )


def banner(command: Sequence[str]) -> str:
    """What a program prints when asked for its version; nothing if it hangs or fails."""
    lines: list[str] = []
    with contextlib.suppress(OSError):
        # Long enough to load from a cold disk, and short enough for a time limit to hold.
        run(command, time.monotonic() + 1, Monitor(), lines.append)
    return "\n".join(lines)


def run(
    command: Sequence[str], deadline: float, monitor: Monitor, read: Callable[[str], None]
) -> str | None:
    """
    Run a program, and pass each line of its output to `read`.

    Returns None if it ended by itself, and otherwise why it was stopped. It is first asked to stop
    with SIGINT, on which CBC writes its incumbent, and then killed with all its children.
    """
    lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
    process = _start(command, lines)
    reason, kill_at = None, deadline + GRACE
    try:
        while time.monotonic() < kill_at:
            with contextlib.suppress(queue.Empty):
                if (line := lines.get(timeout=0.05)) is None:
                    return reason
                read(line)
            if reason is None and (monitor.stopped() or time.monotonic() > deadline + GRACE / 3):
                reason = "interrupt" if monitor.stopped() else "time_limit"
                kill_at = min(kill_at, time.monotonic() + GRACE)
                if os.name == "posix":
                    process.send_signal(signal.SIGINT)
        return reason or "time_limit"
    finally:
        kill(process)


def kill(process: subprocess.Popen[bytes]) -> None:
    """End a process that `tied_to_parent` started, with everything that it started."""
    with contextlib.suppress(OSError):
        if os.name == "posix":
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
    process.wait()


def tied_to_parent() -> dict:
    """Popen arguments for a process group that Ctrl-C does not reach and that ends when we do."""
    if sys.platform != "linux":
        return {"start_new_session": os.name == "posix"}
    prctl, set_death_signal = ctypes.CDLL(None).prctl, 1
    return {
        "start_new_session": True,
        "preexec_fn": lambda: prctl(set_death_signal, signal.SIGKILL),
    }


def _start(command: Sequence[str], lines: queue.SimpleQueue[str | None]) -> subprocess.Popen[bytes]:
    """Start a program. `lines` receives its output, and then None."""
    # On a terminal a program flushes each line, so a killed one has still shown its bound.
    ours, theirs = os.openpty() if os.name == "posix" else os.pipe()
    try:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs, **tied_to_parent()
        )
    except BaseException:
        os.close(ours)
        os.close(theirs)
        raise
    threading.Thread(target=_pump, args=(process, ours, theirs, lines), daemon=True).start()
    return process


def _pump(
    process: subprocess.Popen[bytes], ours: int, theirs: int, lines: queue.SimpleQueue[str | None]
) -> None:
    # A terminal can report that it is closed while its last lines, with the solver's verdict, are
    # still on their way. So both ends stay open, and a mark sent after those lines ends the output.
    def mark_the_end() -> None:
        process.wait()
        os.write(theirs, _END + b"\n")

    marker = threading.Thread(target=mark_the_end, daemon=True)
    marker.start()
    with open(theirs, "wb"), open(ours, "rb") as output:
        for line in output:
            text, ended, _ = line.partition(_END)
            if text:
                lines.put(text.decode(errors="replace").rstrip())
            if ended:
                break
        marker.join()
    lines.put(None)


def logging_to(job: Job, monitor: Monitor, kept: list[str]) -> Callable[[str], None]:
    """A reader that keeps each line, and shows it if the job asks for the log."""

    def read(line: str) -> None:
        kept.append(line)
        if job.log:
            monitor.log(line)

    return read
