"""Running a solver that is a separate program."""

from __future__ import annotations

import contextlib
import os
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from formulations.milp import Milp, Rows
from oddmodels.errors import SolverError
from oddmodels.runtime.child import Child, Ended
from oddmodels.runtime.memory import speaks_of_memory
from oddmodels.solvers.base import Job, Monitor, Outcome
from oddmodels.solvers.highs import load
from oddmodels.solvers.supervision import Supervision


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
    command: Sequence[str],
    deadline: float,
    monitor: Monitor,
    read: Callable[[str], None],
    folder: Path | None = None,
) -> Outcome | None:
    """
    Run a program, in a temporary `folder` if given, and pass each line of its output to `read`.

    Returns None if it ended by itself and well, and otherwise why and how it ended. It is first
    asked to stop with SIGINT, on which CBC writes its incumbent, and then killed.
    """
    executable = os.path.abspath(shutil.which(command[0]) or command[0])
    with Child.program([executable, *command[1:]], str(folder) if folder else None) as child:
        supervision = Supervision(child, deadline, monitor)
        with contextlib.suppress(Ended):
            for line in supervision:
                if speaks_of_memory(line):
                    raise MemoryError(line.strip())
                read(line)
        if supervision.reason:
            return Outcome(supervision.reason)
        failure = child.failure()
        return Outcome("solver_error", status=f"its process ended: {failure}") if failure else None


def logging_to(job: Job, monitor: Monitor, kept: list[str]) -> Callable[[str], None]:
    """A reader that keeps each line, and shows it if the job asks for the log."""

    def read(line: str) -> None:
        kept.append(line)
        if job.log:
            monitor.log(line)

    return read
