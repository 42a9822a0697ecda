"""Making a Problem of 1,000,000 x 20 floats, against one copy of X. Target: 1.4 in memory."""

from __future__ import annotations

import time
import tracemalloc
from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.common import OUT, arguments
from oddmodels.core import Problem
from oddmodels.core.tables.labels import encode_labels

TARGET = 1.4


def seconds(work: Callable[[], object]) -> float:
    """The best of three times."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    """Print and store the peak memory and the times, each in copies of X."""
    X = np.random.default_rng(0).normal(size=(50_000 if arguments(__doc__).quick else 10**6, 20))
    y = (X[:, 0] > 0).astype(int)
    cases = {"array": (X, y), "frame": (pd.DataFrame(X), pd.Series(np.array(["no", "yes"])[y]))}
    copy, rows = seconds(X.copy), []
    for name, (table, labels) in cases.items():
        row = {"labels": seconds(lambda: encode_labels(labels)) / copy}
        row["problem"] = seconds(lambda: Problem(table, labels)) / copy
        tracemalloc.start()
        Problem(table, labels)
        rows.append({"input": name, "memory": tracemalloc.get_traced_memory()[1] / X.nbytes, **row})
        tracemalloc.stop()
    found = pd.DataFrame(rows)
    OUT.mkdir(exist_ok=True)
    found.to_csv(OUT / "tables.csv", index=False)
    print(found.round(2).to_string(index=False))
    if found["memory"].max() > TARGET:
        raise SystemExit(f"A Problem needed more than {TARGET} times the memory of X.")


if __name__ == "__main__":
    main()
