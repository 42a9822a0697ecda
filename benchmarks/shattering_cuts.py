"""
soct with and without shattering cuts at fractional points, on SCIP with presolve off.

The problems are 30 random rows and 3 random features of 20 sets, at depth 2. With more features
a hyperplane separates so few rows, and the start has no error for a solver to prove.
"""

from __future__ import annotations

import numpy as np

from benchmarks.common import run_on_runner, shifted_geometric_mean
from benchmarks.diagram_cuts import sample
from benchmarks.peers import timed_arguments


def main() -> None:
    parser = timed_arguments(__doc__, 10)
    parser.add_argument("--seed", type=int, default=0, help="of the sample")
    args = parser.parse_args()
    random, data = np.random.default_rng(args.seed), []
    for name, (X, y) in sample(args.seed).items():
        varied = np.flatnonzero(np.ptp(X[:30], axis=0))
        data.append({"name": name, "X": X[:30, random.permutation(varied)[:3]], "y": y[:30]})
    grid = {
        "data": data[:2] if args.quick else data,
        "depth": 2,
        "splits": "oblique",
        "split_cost": 0.01,
        "solver": "scip",
        "presolve": False,
        "time_limit": args.seconds,
        "methods": {
            "integer": {"formulation": {"name": "soct", "big_m": "none"}},
            "fractional": {"formulation": {"name": "soct", "big_m": "none", "fractional": True}},
        },
    }
    runs = run_on_runner(grid, "shattering-cuts", args.jobs, resume=True)
    runs = runs.assign(proven=runs.status == "optimal", solver_nodes=runs.solver_nodes.fillna(0))
    by = runs.groupby("method", sort=False)
    print(by.agg({"proven": "sum", "root_bound": "mean", "gap": "mean"}).round(3).to_string())
    both = runs[runs.groupby("data").proven.transform("all")].groupby("method", sort=False)
    print("geometric means, shifted by 1, where both prove:")
    print(both[["seconds", "solver_nodes"]].agg(shifted_geometric_mean, 1).round(2).to_string())


if __name__ == "__main__":
    main()
