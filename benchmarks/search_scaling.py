"""The local search on up to 100,000 rows by 50 continuous features, and on two cores."""

from __future__ import annotations

import argparse
import resource
import sys
import time

import numpy as np
import pandas as pd

from benchmarks.common import OUT, run_jobs
from oddmodels import Budget, Construction, LocalSearch, Problem


def synthetic(rows: int) -> Problem:
    """A noisy mix of linear and interacting effects."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 50))
    signal = X[:, :8] @ np.linspace(1, 0.3, 8) + X[:, 8] * X[:, 9]
    return Problem(X, signal + 0.5 * rng.normal(size=rows) > 0)


def peak_megabytes() -> float:
    """The most memory that this process has held."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def timed(problem: Problem, seconds: float, threads: int = 1) -> tuple[float, int, float]:
    """The objective, iterations and wall time of a run that uses all its time."""
    began = time.perf_counter()
    found = LocalSearch().run(problem, Budget(seconds, stagnation=False), threads=threads)
    spent = time.perf_counter() - began
    assert found.diagram is not None
    return problem.objective(found.diagram), found.iterations, spent


def size(rows: int, seconds: float) -> dict:
    """One size, in a process of its own so that the peak memory is its own."""
    idle, problem = peak_megabytes(), synthetic(rows)
    overrun = timed(problem, 0.1)[2] - 0.1
    objective, iterations, spent = timed(problem, seconds)
    peak = peak_megabytes()
    return {
        "rows": rows,
        "seconds": seconds,
        "search": objective,
        "greedy": problem.objective(Construction(random_splits=False)(problem)),
        "microseconds": 1e6 * spent / max(iterations, 1),
        "peak": peak,
        "growth": peak - idle,
        "overrun": 1000 * max(0.0, overrun, spent - seconds),
    }


def cores(seconds: float) -> dict:
    """Iterations on one and on two threads, alternating so that drift hits both."""
    problem, counts = synthetic(1_000), {"one": 0, "two": 0}
    for _ in range(3):
        for threads, name in enumerate(counts, 1):
            counts[name] += timed(problem, seconds, threads)[1]
    return counts


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small sizes, briefly")
    quick = parser.parse_args().quick
    cases = [(2_000, 0.3), (5_000, 0.3)] if quick else [(10_000, 3), (30_000, 9), (100_000, 30)]
    rows = pd.concat([run_jobs(size, [case], 1, "search_scaling") for case in cases])
    rows.to_csv(OUT / "search_scaling.csv", index=False)
    print(
        "| Rows | Limit | Search | Greedy construction | Per iteration | Peak memory "
        "| Of which data and search | Overrun, also at 0.1 s |\n|---|---|---|---|---|---|---|---|"
    )
    for r in rows.itertuples():
        print(
            f"| {r.rows:,} | {r.seconds} s | {r.search:.4f} | {r.greedy:.4f} "
            f"| {r.microseconds:.0f} µs | {r.peak:.0f} MB | {r.growth:.0f} MB "
            f"| {r.overrun:.1f} ms |"
        )
    counts = run_jobs(cores, [(0.1 if quick else 1.5,)], 1, "search_cores").iloc[0]
    print(
        f"\nTwo threads do {counts.two / counts.one:.2f} times the iterations of one (target 1.7)."
    )


if __name__ == "__main__":
    main()
