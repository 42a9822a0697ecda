"""Counting the proofs of several formulations on one grid. The first is the baseline."""

from __future__ import annotations

import argparse
from typing import Any

import pandas as pd

from benchmarks.common import run_on_runner
from benchmarks.peers import timed_arguments


def race_arguments(
    description: str | None, formulations: list[str], seconds: float
) -> argparse.ArgumentParser:
    """The flags of such a benchmark."""
    parser = timed_arguments(description, seconds)
    parser.add_argument("--formulations", nargs="+", default=formulations, metavar="NAME")
    return parser


def race(grid: dict[str, Any], name: str, args: argparse.Namespace, case: list[str]) -> Any:
    """Run or resume a grid, print the counts and give its table. `case` names a problem."""
    grid = grid | {"formulation": args.formulations, "time_limit": args.seconds}
    if args.quick:
        grid |= {"data": grid["data"][:1], "time_limit": min(args.seconds, 3)}
    runs = run_on_runner(grid, name, args.jobs, resume=True)
    by = runs.assign(proven=runs.status == "optimal", failed=runs.status == "failed").groupby(
        "formulation", sort=False
    )
    summary = pd.concat(
        [
            by.size().rename("runs"),
            by[["proven", "failed"]].sum(),
            by[["root_bound", "gap"]].mean(),
        ],
        axis=1,
    )
    summary["ratio"] = summary.proven / summary.proven[args.formulations[0]]
    print(summary.round(3).to_string())
    starts = runs.groupby(case).start_objective
    print(f"cases whose runs had different starts: {(starts.max() - starts.min() > 1e-9).sum()}")
    return runs
