"""CBC, through its command line."""

from __future__ import annotations

import functools
import math
import re
import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from oddmodels.errors import SolverError
from oddmodels.solvers import program
from oddmodels.solvers.base import Availability, Capabilities, Job, Monitor, Outcome

_NUMBER = r"([-+]?[\d.]+(?:e[-+]?\d+)?)"
_PREPROCESSOR_REFUSES = "Pre-processing says infeasible"
_BOUND = re.compile(rf"^Cbc00(?:10|05)I .*best possible {_NUMBER}")
_GAP = re.compile(rf"Exiting as integer gap of {_NUMBER}")
_REFUSED = re.compile(
    r"No match for|Multiple matches for|Short match|is illegal|valid range|<Possible options"
)
#: The options that change what CBC's verdict means.
_MEANINGFUL = ("increment", "cutoff", "logLevel", "preprocess", "direction", "maximize")


def _in_full(word: str) -> str:
    """CBC takes the beginning of an option's name, in either case."""
    names = (name for name in _MEANINGFUL if name.lower().startswith(word.lower()))
    return next(names, word) if len(word) > 2 and word.lower() != "cut" else word


@functools.cache
def _version(executable: str) -> str:
    found = re.search(r"Version: (\S+)", program.banner([executable, "-quit"]))
    return found[1] if found else "unknown"


class Cbc:
    """CBC 2.10. `executable` is a path, or a name on PATH."""

    name = "cbc"
    capabilities = Capabilities(
        True, threads=True, seed=True, interruptible=True, external=True, priorities=True
    )

    def __init__(self, executable: str = "cbc") -> None:
        self.executable = executable

    def availability(self) -> Availability:
        if path := shutil.which(self.executable):
            return Availability(True, _version(path))
        advice = "apt install coinor-cbc, brew install cbc or conda install -c conda-forge coincbc"
        return Availability(False, how_to_get=advice)

    def settings(self, job: Job) -> dict[str, Any]:
        """The command-line settings for a job."""
        common = {
            "timeMode": "elapsed",  # the default clock is CPU time
            "seconds": job.seconds_left(),
            "ratioGap": job.gap,
            "allowableGap": job.absolute_gap,
            "increment": job.absolute_gap,  # the default of 1e-5 would skip small improvements
            "randomCbcSeed": job.seed + 1,  # 0 asks for the time of day
            "randomSeed": job.seed + 1,
        }
        settings = common | ({"threads": job.threads} if job.threads > 1 else {})
        for word, value in job.options.items():
            settings[_in_full(word)] = value
        if settings.keys() & {"direction", "maximize"}:
            raise SolverError("Every model is minimised. Leave out CBC's option for the direction.")
        if str(settings.get("logLevel")) == "0":
            del settings["logLevel"]  # the log alone tells a proof from a stop at the gap
        return settings

    def solve(self, job: Job, monitor: Monitor) -> Outcome:
        milp, settings = program.with_offset_column(job.milp), self.settings(job)
        log: list[str] = []
        keep, bounds = program.logging_to(job, monitor, log), []

        def read(line: str) -> None:
            keep(line)
            if _REFUSED.search(line):
                raise SolverError(f"CBC refuses an option: {line.strip()}")
            if found := _BOUND.match(line):
                bounds.append(_less_pruning(float(found[1]), settings))
                monitor.bound(bounds[-1])

        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            # The names are relative, since on Windows CBC puts its own folder before any path.
            command = [self.executable, "-import", program.write_mps(milp, folder).name]
            if job.start is not None:
                # CBC drops a start that lacks any variable, continuous and zero ones included.
                values = enumerate([*job.start.tolist(), 1.0])
                (folder / "start").write_text("".join(f"{j} c{j} {v!r}\n" for j, v in values))
                command += ["-mipstart", "start"]
            if job.priorities is not None:
                ranks = job.priorities.max() + 1 - job.priorities  # CBC takes the lowest first
                lines = (f"c{j},{ranks[j]}\n" for j in np.flatnonzero(job.milp.integer))
                (folder / "priorities").write_text("name,priority\n" + "".join(lines))
                command += ["-priorityIn", "priorities"]
            settings = self.settings(job)  # less time is left now
            for option, value in settings.items():
                word = {True: "on", False: "off"}[value] if isinstance(value, bool) else str(value)
                command += [f"-{option}", word]
            command += ["-solve", "-solution", "text", "-saveSolution", "exact", "-quit"]
            cut_short = program.run(command, job.deadline, monitor, read, folder)
            status, x = _read_solution(folder, len(job.milp.cost))

        text = "\n".join(log)
        stop = cut_short.stop if cut_short else _stop(status, text)
        # CBC takes a preprocessor or an LP that ran out of time for a proof of infeasibility.
        if stop in ("finished", "infeasible") and time.monotonic() >= job.deadline:
            stop = "time_limit"
        elif (
            not cut_short
            and _PREPROCESSOR_REFUSES in text
            and settings.get("preprocess") not in ("off", False)
        ):
            options = {_in_full(word): value for word, value in job.options.items()}
            return self.solve(replace(job, options=options | {"preprocess": "off"}), monitor)
        if x is not None and stop != "finished" and not job.milp.violation(x) <= 1e-4:
            x = None  # without an incumbent CBC writes the LP's point
        bound = bounds[-1] if bounds else None
        if stop == "infeasible" and "cutoff" in settings:
            stop, bound = "solver_limit", _less_pruning(math.inf, settings)
        elif stop == "finished" and x is not None and not milp.integer.any():
            bound = job.milp.objective(x)
        elif stop == "finished" and x is not None:
            gaps = [float(gap) for gap in _GAP.findall(text)]
            if gaps or status == "Optimal":
                bound = _less_pruning(job.milp.objective(x) - max(gaps, default=0.0), settings)
        nodes = re.search(r"Enumerated nodes:\s+(\d+)", text)
        took_start = "MIPStart provided solution with cost" in text
        status = (cut_short and cut_short.status) or status or (log[-1] if log else "no output")
        return Outcome(stop, x, bound, took_start, status, int(nodes[1]) if nodes else None)


def _less_pruning(bound: float, settings: dict[str, Any]) -> float:
    """CBC's bound ignores the nodes that its cutoff and its increment have pruned."""
    return min(bound, float(settings.get("cutoff", math.inf))) - float(settings["increment"])


def _read_solution(folder: Path, columns: int) -> tuple[str, np.ndarray | None]:
    """The status from the text file, and the values from the binary one, which keeps all digits."""
    try:
        status = (folder / "text").read_text().partition("\n")[0].partition(" - ")[0].strip()
        data = (folder / "exact").read_bytes()
        rows = int(np.frombuffer(data, np.intc, 1)[0])
        return status, np.frombuffer(data, float, columns, offset=16 + 16 * rows).copy()
    except (OSError, ValueError):
        return "", None


def _stop(status: str, log: str) -> str:
    if "Result - Stopped on time" in log or status.startswith("Stopped on time"):
        return "time_limit"
    if status.startswith("Optimal"):
        return "finished"
    if status.lower().startswith(("infeasible", "integer infeasible")):
        return "infeasible"
    return "solver_limit" if status.startswith("Stopped") else "solver_error"
