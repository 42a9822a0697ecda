"""Time to a proof of odd-threshold against the big-M odd, with presolve off and the same start."""

from __future__ import annotations

import numpy as np

from benchmarks.common import arguments, names, parts, run_on_runner, shifted_geometric_mean

ROWS, FEATURES, SHIFT, LIMIT = 20, 3, 0.1, 20


def samples(count: int) -> list[dict]:
    """The first rows, and a few random varying features, of the reference sets in turn."""
    found = []
    for name in names():
        X, y = (part[:ROWS] for part in parts(name)[0])
        varying = np.flatnonzero(np.ptp(X, axis=0))
        if 2 <= len(set(y)) <= 3 and np.unique(y, return_counts=True)[1].max() < ROWS - 2:
            chosen = np.random.default_rng(0).permutation(varying)[:FEATURES]
            found.append({"name": name, "X": X[:, chosen], "y": y})
    return found[:count]


def main() -> None:
    args = arguments(__doc__)
    grid = {
        "data": samples(2 if args.quick else 28),
        "skeleton": "1-2-1",
        "alpha": 0.1,
        "formulation": ["odd", "odd-threshold"],
        "methods": {
            "main": {"solver": "highs", "time_limit": LIMIT},
            "others": {"solver": ["scip", "cbc"], "time_limit": LIMIT / 2},
        },
        "presolve": False,
        "iterations": 2000,
    }
    runs = run_on_runner(grid, "thresholds", args.jobs, args.resume)
    runs["spent"] = runs.build_seconds + runs.inject_seconds + runs.solve_seconds
    print("| Solver | Problems that odd finishes | odd | odd-threshold | Ratio | Shift 1 s |")
    for solver, some in runs.groupby("solver"):
        wide = some.pivot(
            index="data", columns="formulation", values=["spent", "status", "objective"]
        )
        done = wide[wide.status.odd == "optimal"]
        old, new = (shifted_geometric_mean(done.spent[f], SHIFT) for f in grid["formulation"])
        assert np.allclose(*done.objective.astype(float).T.to_numpy()), "the optima differ"
        ratio = old / new
        by_second = [shifted_geometric_mean(done.spent[f], 1) for f in grid["formulation"]]
        ratio_1 = by_second[0] / by_second[1]
        print(
            f"| {solver} | {len(done)} of {len(wide)} | {old:.2f} s | {new:.2f} s | {ratio:.1f} |"
            f" {ratio_1:.1f} |"
        )


if __name__ == "__main__":
    main()
