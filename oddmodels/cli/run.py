"""Run a grid of experiments from a TOML file, or resume it."""

from __future__ import annotations

import argparse
import math
import shlex
from pathlib import Path

from oddmodels.cli.outputs import INTERRUPTED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("grid", metavar="GRID.toml", help="the config; a list of values is an axis of the grid")
    add("--output", metavar="FOLDER", help="where runs are stored (default: runs/GRID)")
    add(
        "--dry-run",
        action="store_true",
        help="check the config, and count runs and hours; this still executes the Python files "
        "that the config names",
    )
    where = parser.add_mutually_exclusive_group().add_argument
    where("--jobs", type=int, metavar="N", help="local processes (default: one per core)")
    where("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler instead")
    add(
        "--worker-wait",
        type=float,
        default=300,
        metavar="SECONDS",
        help="give up when the scheduler has had no worker for this long (default: %(default)s)",
    )
    add("--data-folder", metavar="FOLDER", help="an offline folder that holds uci/ and soct/")
    add("--retry", action="store_true", help="do failed runs again")
    add("--quiet", action="store_true", help="show no progress")


def run(args: argparse.Namespace) -> int:
    """Run the grid. The exit code is 1 if a run crashed, hung or raised, and 130 after Ctrl-C."""
    from oddmodels.experiments.grid import Grid
    from oddmodels.experiments.runner import dispatch
    from oddmodels.experiments.runner.pools import LocalPool
    from oddmodels.experiments.store import Store

    grid = Grid.load(args.grid)
    folder = args.output or str(Path("runs", Path(args.grid).stem))
    store = Store(folder)
    grid = grid.resumed(store.records)
    keys = {run.key for run in grid.runs}
    if args.dry_run:
        todo = dispatch.pending(grid, store, args.retry)
        jobs = dispatch.jobs_for(grid, args.jobs)
        if args.scheduler is None:
            LocalPool(jobs).check_solvers(dispatch.solvers_of(todo))
        print(f"{len(keys):,} runs: {len(keys) - len(todo):,} in {folder}, {len(todo):,} to do.")
        hours = grid.worst_case_seconds(todo) / 3600
        threads = max(run.settings["threads"] for run in grid.runs)
        here = f", or {_amount(hours / jobs / threads)} hours with --jobs {jobs}"
        bounded = "at most " + _amount(hours) + " core-hours" + here * (args.scheduler is None)
        print(f"Worst case: {bounded if math.isfinite(hours) else 'unlimited'}.")
        if unlimited := sum(math.isinf(run.settings["time_limit"]) for run in todo):
            print(f"{unlimited:,} runs have no time limit, and count until they would be killed.")
        return 0

    where = args.jobs, args.scheduler, args.worker_wait, args.data_folder
    finished = dispatch.run_pending(grid, store, *where, args.retry, not args.quiet)
    rows = [store.records[key]["row"] for key in keys if key in store.records]
    print(f"{len(rows):,} of {len(keys):,} runs are in {Path(folder, 'results.csv')}.")
    failed: dict[str, list[str]] = {}
    for row in rows:
        if row["status"] == "failed":
            failed.setdefault(row["stop_reason"], []).append(row["message"])
    for reason, messages in sorted(failed.items()):
        print(f"{len(messages):,} failed ({reason}), such as: {min(messages)}")
    if not finished:
        print("Interrupted. Run the same command to resume.")
        return INTERRUPTED
    print(f"Next: oddmodels report {shlex.quote(folder)}")
    return int(bool(failed.keys() - {"refused"}))


def _amount(hours: float) -> str:
    return f"{hours:,.0f}" if hours >= 100 else f"{hours:.3g}"
