"""Running a grid: claim a run, hand it to a worker, store its row."""

from __future__ import annotations

import contextlib
import os
import queue
import warnings
from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from oddmodels import __version__
from oddmodels.experiments.formats import write_table
from oddmodels.experiments.grid import Grid
from oddmodels.experiments.grid.trial import Trial
from oddmodels.experiments.keys import JOBS, WORKER_WAIT
from oddmodels.experiments.runner.meter import Meter
from oddmodels.experiments.runner.pools import DaskPool, LocalPool
from oddmodels.experiments.store import Store
from oddmodels.runtime.deadline import Deadline
from oddmodels.solving.progress import Line

if TYPE_CHECKING:
    import pandas as pd


def run_grid(
    grid: Grid | Mapping[str, Any] | str | os.PathLike[str],
    folder: str | os.PathLike[str],
    *,
    jobs: int | None = None,
    scheduler: Any = None,
    worker_wait: float = WORKER_WAIT.default,
    data_folder: str | os.PathLike[str] | None = None,
    retry: bool = False,
    progress: bool = True,
) -> pd.DataFrame:
    """
    Do the runs of a grid that `folder` does not hold yet, and return the grid's table.

    Names, data and solvers are checked before the first run. Each run is stored as it ends, and a
    crash, a hang or a memory blow-up costs one row, which records it. Several runners may share a
    folder. Ctrl-C stops the workers and returns the rows so far, with a warning.

    Parameters
    ----------
    grid
        A `Grid`, a mapping of its keys, or the path of a TOML file.
    folder
        Where runs are stored.
    jobs
        Local processes. The default is one per physical core, divided by the runs' `threads`.
    scheduler
        The address of a Dask scheduler, or a Dask client or cluster, in place of local processes.
    worker_wait
        The seconds for which the scheduler may have no worker, before an error ends the wait.
    data_folder
        An offline folder that holds ``uci/`` and ``soct/``.
    retry
        Whether to do failed runs again.
    progress
        Whether to show progress and the time left on stderr.
    """
    if not isinstance(grid, Grid):
        grid = Grid(grid) if isinstance(grid, Mapping) else Grid.load(grid)
    store = Store(folder)
    grid = grid.resumed(store.records)
    if not run_pending(grid, store, jobs, scheduler, worker_wait, data_folder, retry, progress):
        warnings.warn(f"Interrupted. Run again with the folder {folder} to resume.", stacklevel=2)
    return store.table(run.columns for run in grid.runs)


def pending(grid: Grid, store: Store, retry: bool) -> list[Trial]:
    """The runs still to do. Two methods that ask for the same run share it."""
    todo: dict[str, Trial] = {}
    for run in grid.runs:
        record = store.records.get(run.key)
        if record is None or (retry and record["row"]["status"] == "failed"):
            todo.setdefault(run.key, run)
    return list(todo.values())


def solvers_of(runs: list[Trial]) -> set[bytes]:
    """The pickled plugins that these runs use."""
    return {run.pieces["solver"].pickled for run in runs if run.pieces["solver"].label != "none"}


def jobs_for(grid: Grid, asked: int | None) -> int:
    """The number asked for, or as many runs at once as there are cores for."""
    from joblib import cpu_count

    threads = max(run.settings["threads"] for run in grid.runs)
    return JOBS.check(asked) or max(1, cpu_count(only_physical_cores=True) // threads)


def run_pending(
    grid: Grid,
    store: Store,
    jobs: int | None,
    scheduler: Any,
    worker_wait: float,
    data_folder: str | os.PathLike[str] | None,
    retry: bool,
    progress: bool,
) -> bool:
    """Bring the folder up to date with the grid. False if interrupted."""
    jobs, worker_wait = jobs_for(grid, jobs), WORKER_WAIT.check(worker_wait)
    todo = pending(grid, store, retry)
    plan = [run.columns for run in grid.runs]
    with contextlib.ExitStack() as stack:
        stack.callback(store.close)
        pool = LocalPool(jobs) if scheduler is None else DaskPool(scheduler, worker_wait)
        stack.callback(pool.close)
        if scheduler is not None and todo and progress:
            Line(True).say(f"Connected. Waiting up to {worker_wait:g} s for a first worker.")
        pool.check_solvers(solvers_of(todo))
        needed = {run.data.key: run.data for run in todo}
        data = {key: source.load(data_folder) for key, source in needed.items()}
        store.open({"runs": plan, "report": grid.report})
        meter = Meter(todo, len({run.key for run in grid.runs}), progress)
        stack.callback(meter.close)
        try:
            _drive(todo, data, store, pool, meter)
            finished = True
        except KeyboardInterrupt:
            finished = False
    store.refresh()
    write_table(store.table(plan), store.folder / "results.csv")
    return finished


def _drive(
    todo: list[Trial],
    data: Mapping[str, bytes],
    store: Store,
    pool: LocalPool | DaskPool,
    meter: Meter,
) -> None:
    stale = {run.key: store.records.get(run.key) for run in todo}
    waiting, elsewhere = deque(todo), list[Trial]()
    running: dict[Any, Trial] = {}
    ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
    slots, next_look = 0, Deadline(0)
    while waiting or running or elsewhere:
        if next_look.expired():
            # Workers come and go, and another runner may have finished its runs or died.
            slots, next_look = pool.slots(), Deadline(1)
            waiting.extend(elsewhere)
            elsewhere.clear()
        while waiting and len(running) < slots:
            run = waiting.popleft()
            if store.records.get(run.key) is stale[run.key] and not store.claim(run.key):
                elsewhere.append(run)
            elif store.records.get(run.key) is not stale[run.key]:
                store.release(run.key)
                meter.advance(run, store.records[run.key]["row"])
            else:
                # Rows in memory travel apart, and only when a worker lacks them.
                light = replace(run, data=replace(run.data, origin=None), earlier=None)
                future = pool.submit(light, data[run.data.key])
                running[future] = run
                future.add_done_callback(ended.put)
        if not (running or elsewhere):
            continue
        try:
            future = ended.get(timeout=0.25)
        except queue.Empty:
            continue
        run, record = running.pop(future), pool.record(future)
        if record is None:
            waiting.append(run)
        else:
            if (model := record.pop("model", None)) is not None:
                store.save("models", f"{run.key}.json", model)
            if log := record.pop("log", None):
                folder = run.whole["log"]
                store.save("logs" if folder is True else folder, f"{run.key}.log", log)
            base = {"config": run.config, "versions": {"oddmodels": __version__}}
            store.add(run.key, base | record)
            meter.advance(run, record["row"])
        store.release(run.key)
