"""
The run folder.

Each runner appends to a file of its own under ``runs/``, one line of JSON per finished run, so a
kill can tear at most the last line of that file. A run is claimed by a lock under ``claims/``,
which the system releases when its holder dies. ``plan.json`` lists the runs of the latest config.
"""

from __future__ import annotations

import contextlib
import json
import os
import time
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
from filelock import FileLock, Timeout

from oddmodels.errors import InputError
from oddmodels.experiments.keys import FORMAT_VERSION, PROBLEM_COLUMNS
from oddmodels.experiments.measures import against_the_best
from oddmodels.experiments.rows import tidy
from oddmodels.runtime.deadline import Deadline
from oddmodels.runtime.files import replacing


class Store:
    """The finished runs of a folder by key, in `records`, and the means to add to them."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.records: dict[str, dict[str, Any]] = {}
        self._read_up_to: dict[str, int] = {}
        self._claims: dict[str, FileLock] = {}
        self._own: BinaryIO | None = None
        self._next_sync = Deadline(0)
        self.refresh()

    def refresh(self) -> None:
        """Take in the lines that any runner has completed since the last call."""
        for path in (self.folder / "runs").glob("*.jsonl"):
            offset = self._read_up_to.get(path.name, 0)
            # On Windows, the size in the folder's listing lags while a writer has the file open.
            if path.stat().st_size == offset:
                continue
            with open(path, "rb") as file:
                file.seek(offset)
                whole, newline, _torn = file.read().rpartition(b"\n")
            self._read_up_to[path.name] = offset + len(whole) + len(newline)
            for line in whole.splitlines():
                self._take(line, path)

    def _take(self, line: bytes, path: Path) -> None:
        try:
            record = json.loads(line)
            version = record["version"]
        except (ValueError, KeyError, TypeError):
            return  # a damaged line is a run that is still to do
        _check_version(version, path)
        known = self.records.get(record["key"])
        if known is None or record["ended"] > known["ended"]:
            self.records[record["key"]] = record

    def open(self, plan: Mapping[str, Any]) -> None:
        """Make the folder, unless it holds something else, and record what is to be run."""
        try:
            ours = not self.folder.exists() or (self.folder / "runs").is_dir()
            if not ours and {"plan.json", "results.csv"} & set(os.listdir(self.folder)):
                raise InputError(
                    f"{self.folder} is no run folder, and its plan.json or results.csv would be "
                    "overwritten. Choose another folder."
                )
            for name in ("runs", "claims"):
                (self.folder / name).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot use {self.folder} as the run folder: {error.strerror}. Choose another."
            ) from error
        with replacing(self.folder / "plan.json") as scratch:
            scratch.write_text(json.dumps({"version": FORMAT_VERSION, **plan}), encoding="utf-8")

    def claim(self, key: str) -> bool:
        """Reserve a run, unless a live runner has. Afterwards `records` is up to date."""
        lock = FileLock(self.folder / "claims" / key, thread_local=False)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            return False
        self._claims[key] = lock
        self.refresh()
        return True

    def release(self, key: str) -> None:
        """Give up a claim, if this runner holds it."""
        if (lock := self._claims.pop(key, None)) is None:
            return
        if key in self.records:
            # Whoever locks a new file of this name then finds the record, and moves on.
            with contextlib.suppress(OSError):
                os.unlink(lock.lock_file)
        lock.release()

    def add(self, key: str, record: Mapping[str, Any]) -> None:
        """Store a finished run."""
        entry = {"version": FORMAT_VERSION, "key": key, "ended": time.time(), **record}
        try:
            if self._own is None:
                name = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:8]}.jsonl"
                self._own = open(self.folder / "runs" / name, "ab")  # noqa: SIM115
            self._own.write(json.dumps(entry).encode() + b"\n")
            self._own.flush()
            if self._next_sync.expired():
                os.fsync(self._own.fileno())
                self._next_sync = Deadline(1)
        except OSError as error:
            raise InputError(
                f"Cannot write to {self.folder}: {error.strerror}. Earlier runs are kept: "
                "free some space and run again."
            ) from error
        self.refresh()

    def save(self, folder: str, name: str, text: str) -> None:
        """Store a file that belongs to a run, such as its diagram."""
        with contextlib.suppress(OSError):  # writing the file says what is wrong
            (self.folder / folder).mkdir(parents=True, exist_ok=True)
        with replacing(self.folder / folder / name) as scratch:
            scratch.write_text(text, encoding="utf-8")

    def close(self) -> None:
        """Give up all claims."""
        for key in list(self._claims):
            self.release(key)
        if self._own is not None:
            with contextlib.suppress(OSError):
                self._own.close()

    def table(self, runs: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
        """One row for each of these planned runs that has ended."""
        runs = list(runs)
        settings = [c for c in runs[0] if c != "key" and any(run[c] is not None for run in runs)]
        ended = [(run, record) for run in runs if (record := self.records.get(run["key"]))]
        rows = []
        for run, record in ended:
            versions = ", ".join(f"{name} {v}" for name, v in record["versions"].items())
            shown = {column: run[column] for column in settings}
            rows.append(shown | record["row"] | {"versions": versions, "key": run["key"]})
        whole = ("fold", "repeat", "depth", "iterations")
        table = tidy(rows, settings).astype({c: "Int64" for c in whole if c in settings})
        problem = [column for column in PROBLEM_COLUMNS if column in settings]
        traces = [record.get("trace") for _, record in ended]
        table = against_the_best(table, problem, traces, table["time_limit"])
        own = (name for _, record in ended for name in record.get("measures", ()))
        table.attrs["measures"] = list(dict.fromkeys(own))
        return table


def read_plan(folder: str | os.PathLike[str]) -> dict[str, Any]:
    """The runs and the report settings of the config that was last run in a folder."""
    path = Path(folder, "plan.json")
    try:
        plan = json.loads(path.read_bytes())
        _check_version(plan["version"], path)
        return {"runs": plan["runs"], "report": plan["report"]}
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{folder} has no readable plan.json. Give the folder that `oddmodels run` wrote; "
            "running the same config again restores the file."
        ) from error


def load_results(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """
    The table of a run folder: one row per finished run of the config that was last run there.

    It may be read while the grid is still running.
    """
    return Store(folder).table(read_plan(folder)["runs"])


def load_traces(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """
    The incumbent and the bound over time, for each run of `load_results`.

    The columns are those of `Result.trace`, and `key`, by which the two tables can be merged.
    """
    records = Store(folder).records
    keys = dict.fromkeys(run["key"] for run in read_plan(folder)["runs"])
    rows = [(key, *point) for key in keys for point in records.get(key, {}).get("trace", ())]
    table = pd.DataFrame(rows, columns=["key", "seconds", "phase", "objective", "bound"])
    return table.astype(dict.fromkeys(("seconds", "objective", "bound"), float))


def _check_version(version: Any, path: Any) -> None:
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version!r}, and this release reads {FORMAT_VERSION}. "
            "Upgrade oddmodels, or use another folder."
        )
