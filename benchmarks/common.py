"""What the benchmarks share: their flags, one-core workers and a timed solve."""

from __future__ import annotations

import argparse
import multiprocessing
import os
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import oddmodels as om

OUT = Path(__file__).with_name("out")


def arguments(description: str | None, suites: Iterable[str] = ()) -> argparse.Namespace:
    """The flags that most benchmarks take, and the choice of a suite if there are several."""
    parser = argparse.ArgumentParser(description=description)
    if choices := list(suites):
        parser.add_argument("suite", choices=choices)
    parser.add_argument("--quick", action="store_true", help="a few cases, to see that it runs")
    parser.add_argument("--jobs", type=int, default=1, help="independent one-core processes")
    return parser.parse_args()


def run_jobs(
    job: Callable[..., dict], cases: Iterable[tuple], jobs: int, name: str
) -> pd.DataFrame:
    """Run `job(*case)` for each case on one-core processes, and store the rows as they come."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    OUT.mkdir(exist_ok=True)
    rows: list[dict] = []
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        for future in [pool.submit(job, *case) for case in cases]:
            rows.append(future.result())
            pd.DataFrame(rows).to_csv(OUT / f"{name}.csv", index=False)
    return pd.DataFrame(rows)


@cache
def load_libraries() -> None:
    """Solve once, so that no later time includes an import."""
    random = np.random.default_rng(0)
    X, y = random.random((60, 4)), random.integers(2, size=60)
    om.solve(om.Problem(X, y, rules=[om.rules.min_recall(0, 0.9)]), time_limit=1, progress=False)


def timed_solve(make: Callable[[], om.Problem], seconds: float) -> tuple[om.Result, dict]:
    """A solve and its figures. The CPU time includes making the problem, but no imports."""
    load_libraries()
    began = time.process_time()
    result = om.solve(make(), time_limit=seconds, progress=False)
    cpu = time.process_time() - began
    figures = {"objective": result.objective, "bound": result.bound, "cpu": cpu}
    return result, figures | {"proven": result.status == "optimal"}


def geometric_mean(values: Any) -> float:
    """exp(mean(log(values)))."""
    return float(np.exp(np.log(np.asarray(values, dtype=float)).mean()))
