"""What the benchmarks share: the reference data, the thesis's split and one-core workers."""

from __future__ import annotations

import argparse
import multiprocessing
import os
import random
import shutil
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

#: Holds data/uci, data/soct and reference/. It is not part of the repository.
SHARED = Path(os.environ.get("ODDMODELS_SHARED", Path(__file__).resolve().parents[2] / "shared"))
OUT = Path(__file__).with_name("out")


def names(group: str = "uci") -> list[str]:
    """The data sets of a group."""
    found = sorted(path.stem for path in (SHARED / "data" / group).glob("*.csv"))
    if not found:
        raise SystemExit(f"No data in {SHARED}/data/{group}. Set ODDMODELS_SHARED to its folder.")
    return found


def reference(name: str) -> pd.DataFrame:
    """A table of published or best known results."""
    return pd.read_csv(SHARED / "reference" / f"{name}.csv")


def whole(name: str, group: str = "uci") -> tuple[np.ndarray, np.ndarray]:
    """All rows of a data set."""
    table = pd.read_csv(SHARED / "data" / group / f"{name}.csv")
    return table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy()


def parts(name: str, seed: int = 1, group: str = "uci") -> list[tuple[np.ndarray, np.ndarray]]:
    """The training, validation and test parts of the thesis's split."""
    X, y = whole(name, group)
    order = list(range(len(y)))
    random.Random(seed).shuffle(order)
    cuts = [round(0.5 * len(y)), round(0.75 * len(y))]
    return [(X[rows], y[rows]) for rows in np.split(np.array(order), cuts)]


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


def shifted_geometric_mean(values: Any, shift: float = 0.0) -> float:
    """exp(mean(log(values + shift))) - shift."""
    return float(np.exp(np.log(np.asarray(values, dtype=float) + shift).mean()) - shift)


def run_on_runner(grid: dict[str, Any], name: str, jobs: int, resume: bool = False) -> pd.DataFrame:
    """Run a grid with `oddmodels run`'s machinery, afresh unless asked to resume."""
    from oddmodels.experiments import run_grid

    os.environ.setdefault("ODDMODELS_DATA", str(SHARED / "data"))
    if not resume:
        shutil.rmtree(OUT / name, ignore_errors=True)
    return run_grid(grid, OUT / name, jobs=jobs)


def arguments(description: str | None) -> argparse.Namespace:
    """The flags that most benchmarks take."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="a few cases, to see that it runs")
    parser.add_argument("--jobs", type=int, default=1, help="independent one-core processes")
    parser.add_argument("--resume", action="store_true", help="keep a grid's stored runs")
    return parser.parse_args()
