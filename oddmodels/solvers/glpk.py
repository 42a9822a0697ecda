"""GLPK, through glpsol."""

from __future__ import annotations

import functools
import math
import re
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np

from formulations.milp import Milp
from oddmodels.errors import SolverError
from oddmodels.solvers import program
from oddmodels.solvers.base import Availability, Capabilities, Job, Monitor, Outcome

_PROGRESS = re.compile(
    r"^\+\s*\d+: (?:mip =|>>>>>)\s+(not found yet|\S+) >=\s+(tree is empty|\S+).*\((\d+); (\d+)\)"
)


@functools.cache
def _version(executable: str) -> str:
    found = re.search(r"Solver,? v?(\S+)", program.banner([executable, "--version"]))
    return found[1] if found else "unknown"


class Glpk:
    """GLPK. `executable` is a path, or a name on PATH. A native flag takes the value True."""

    name = "glpk"
    capabilities = Capabilities(start=True, interruptible=True, external=True)

    def __init__(self, executable: str = "glpsol") -> None:
        self.executable = executable

    def availability(self) -> Availability:
        if path := shutil.which(self.executable):
            return Availability(True, _version(path))
        advice = "apt install glpk-utils, brew install glpk or conda install -c conda-forge glpk"
        return Availability(False, how_to_get=advice)

    def solve(self, job: Job, monitor: Monitor) -> Outcome:
        if job.options.get("max", False) is not False:
            raise SolverError("Every model is minimised. Leave out GLPK's option 'max'.")
        milp = program.with_offset_column(job.milp)
        log: list[str] = []
        progress: list[re.Match[str]] = []
        keep = program.logging_to(job, monitor, log)

        unread = False  # whether GLPK has saved a better point that was not passed on yet

        def read(line: str) -> None:
            nonlocal unread
            keep(line)
            if line.startswith("Writing MIP solution"):
                unread = line.endswith("best'...")
            elif unread and (point := _read_when_whole(folder / "best", job.milp)) is not None:
                unread = False
                monitor.incumbent(point)
            if re.match(r"Invalid |No .* specified|Only one input", line):
                raise SolverError(f"GLPK refuses an option: {line}")
            if found := _PROGRESS.match(line):
                progress.append(found)
                if found[2] != "tree is empty":
                    monitor.bound(float(found[2]))

        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            command = [self.executable, "--freemps", str(program.write_mps(milp, folder))]
            # With its presolver GLPK returns zeros for a start that it could not improve.
            command += [
                "--nointopt",
                "--write",
                str(folder / "final"),
                "--save",
                str(folder / "best"),
            ]
            # GLPK trusts a start blindly, so it gets none that fails here.
            if (
                job.start is not None
                and milp.integer.any()
                and job.milp.violation(job.start) <= 1e-5
            ):
                _write_start(folder / "start", milp, np.append(job.start, 1.0))
                command += ["--use", str(folder / "start")]
            # Its limit is in whole seconds; the rest is enforced from outside.
            settings = {"tmlim": math.ceil(job.seconds_left()), "mipgap": job.gap} | dict(
                job.options
            )
            for option, value in settings.items():
                if value is not False:
                    command += [
                        f"--{option}",
                        *([] if value in (None, "") or value is True else [str(value)]),
                    ]
            cut_short = program.run(command, job.deadline, monitor, read, folder)
            x = _read_solution(folder / "final", job.milp)
            x = _read_solution(folder / "best", job.milp) if x is None else x

        verdicts = [line for line in log if re.fullmatch(r"[A-Z][A-Z ;]{15,}", line)]
        status = verdicts[-1] if verdicts else log[-1] if log else "no output"
        stop = cut_short.stop if cut_short else _stop(status, bool(milp.integer.any()))
        status = (cut_short and cut_short.status) or status
        bounds = [float(found[2]) for found in progress if found[2] != "tree is empty"]
        bound = bounds[-1] if bounds else None
        if stop == "finished" and x is not None and "OPTIMAL" in status:
            bound = job.milp.objective(x)
        took_start = bool(progress) and progress[0][1] != "not found yet"
        nodes = int(progress[-1][3]) + int(progress[-1][4]) if progress else None
        return Outcome(stop, x, bound, took_start, status, nodes)


def _write_start(path: Path, milp: Milp, x: np.ndarray) -> None:
    x = milp.rounded(x)
    lines = [f"s mip {len(milp.rows)} {len(x)} f {milp.objective(x)!r}"]
    lines += [f"i {i} {value!r}" for i, value in enumerate((milp.rows.matrix @ x).tolist(), 1)]
    lines += [f"j {j} {value!r}" for j, value in enumerate(x.tolist(), 1)]
    path.write_text("\n".join([*lines, "e o f", ""]))


def _read_solution(path: Path, milp: Milp) -> np.ndarray | None:
    text = path.read_text() if path.exists() else ""
    if not text.endswith("e o f\n"):
        return None
    at = 2 if "\ns mip " in text else 3
    x = np.array([float(line.split()[at]) for line in text.splitlines() if line.startswith("j ")])
    # An optimum may lean on a big-M, as GLPK rounds its integers afterwards. The library checks it.
    optimal = re.search(r"^s mip \d+ \d+ o ", text, re.MULTILINE)
    return x[:-1] if optimal or milp.violation(x[:-1]) <= 1e-3 else None


def _read_when_whole(path: Path, milp: Milp) -> np.ndarray | None:
    """GLPK says that it has written a file just before it closes it."""
    for pause in (0, 0.01, 0.05):
        time.sleep(pause)
        if (x := _read_solution(path, milp)) is not None:
            return x
    return None


def _stop(status: str, is_mip: bool) -> str:
    if "HAS NO" in status and "DUAL" not in status:
        return "infeasible"
    if "TIME LIMIT" in status:
        return "time_limit"
    done = ("INTEGER OPTIMAL", "GAP TOLERANCE") if is_mip else ("OPTIMAL",)
    return "finished" if any(word in status for word in done) else "solver_error"
