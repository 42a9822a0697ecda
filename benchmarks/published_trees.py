"""
S-OCT on HiGHS against its authors' published runs: ten sets, all rows, depths 2 to 4, no node cost.

    python -m benchmarks.published_trees [--quick] [--jobs N] [--seed N]
"""

from __future__ import annotations

import argparse
import math
import time
from typing import Any

import pandas as pd

from benchmarks.common import run_jobs
from benchmarks.data import names, reference, whole

#: The published formulations whose splits are hyperplanes.
OBLIQUE = r"OCT-H|SOCT"


def run(name: str, depth: int, seconds: float, seed: int) -> dict[str, Any]:
    """Solve one case, with the libraries loaded beforehand."""
    from oddmodels import Problem, Skeleton, solve

    X, y = whole(name, "soct")
    problem = Problem(X, y, Skeleton.tree(depth), splits="oblique", alpha=0)
    solve(Problem([[0], [1]], [0, 1], Skeleton.tree(1), splits="oblique"), "soct")
    began = time.perf_counter()
    result = solve(problem, "soct", solver="highs", time_limit=seconds, seed=seed, progress=False)
    took = time.perf_counter() - began
    if result.stop_reason == "interrupt":
        raise KeyboardInterrupt
    correct = int((result.predict(X) == y).sum())
    case = {"dataset": name, "depth": depth, "rows": len(y)}
    return case | {"correct": correct, "status": result.status, "seconds": round(took, 2)}


def published() -> pd.DataFrame:
    """For each case the best published oblique tree, and the fastest run that proved it optimal."""
    runs = reference("published-trees")
    runs = runs[runs.formulation.str.match(OBLIQUE)]
    proof = runs.seconds.where(runs.bound_correct - runs.best_correct < 1)
    cases = runs.assign(proof=proof).groupby(["dataset", "depth"], as_index=False)
    table = cases.agg(published=("best_correct", "max"), published_proof=("proof", "min"))
    return table.assign(published=table.published.round().astype(int))


def main() -> None:
    """Run the cases and print the comparison."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="three cases, 3 s each")
    parser.add_argument("--jobs", type=int, default=1, help="cases to run side by side")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    sets = ["blood-transfusion", "iris", "wine"] if args.quick else names("soct")
    cases = [
        (name, depth, 3 if args.quick else 300 if (name, depth) == ("iris", 2) else 10, args.seed)
        for name in sets
        for depth in ((2,) if args.quick else (2, 3, 4))
    ]
    table = run_jobs(run, cases, args.jobs, "published_trees").merge(published())

    print("| Set | Depth | Rows | Correct | Status | Seconds | Published | Published proof (s) |")
    print("|---|--:|--:|--:|---|--:|--:|--:|")
    for row in table.itertuples(index=False):
        proof = "none" if math.isnan(row.published_proof) else f"{row.published_proof:.2f}"
        print("|", " | ".join(map(str, (*row[:-1], proof))), "|")
    optima = table.dropna(subset="published_proof")
    perfect = optima[optima.published == optima.rows]
    print(
        f"\nPublished optima reached: {(optima.correct >= optima.published).sum()} of "
        f"{len(optima)}; proven: {optima.status.str.startswith('optimal').sum()}. They took "
        f"{optima.seconds.sum():.1f} s here, and {optima.published_proof.sum():.0f} s as published "
        f"(Gurobi, other hardware). Slowest of the {len(perfect)} without errors: "
        f"{perfect.seconds.max():.2f} s."
    )


if __name__ == "__main__":
    main()
