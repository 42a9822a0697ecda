"""
odd-strengthened against odd-threshold: 40 diagram problems on SCIP, with presolve off.

They are 50 to 150 random rows of 20 random sets, on the skeletons 1-2 and 1-2-2. Every result is
held against the exact search. Runs are stored as they end, and the same command resumes.
"""

from __future__ import annotations

import numpy as np

from benchmarks.common import names, whole
from benchmarks.formulation_race import race, race_arguments
from oddmodels import Problem, solve

SKELETONS = ["1-2", "1-2-2"]


def sample(seed: int) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """The rows of each of 20 sets."""
    random, drawn = np.random.default_rng(seed), {}
    for name in random.permutation(names()).tolist():
        X, y = whole(name)
        if len(y) >= 50 and len(drawn) < 20:
            rows = random.permutation(len(y))[: random.integers(50, 151)]
            drawn[name] = X[rows], y[rows]
    return drawn


def main() -> None:
    parser = race_arguments(__doc__, ["odd-threshold", "odd-strengthened"], 30)
    parser.add_argument("--seed", type=int, default=0, help="of the sample")
    parser.add_argument("--alpha", type=float, default=0.1, help="the cost of all nodes")
    args = parser.parse_args()
    drawn = sample(args.seed)
    grid = {
        "data": [{"name": name, "X": X, "y": y} for name, (X, y) in drawn.items()],
        "skeleton": SKELETONS,
        "alpha": args.alpha,
        "solver": "scip",
        "presolve": False,
        "iterations": 20_000,
    }
    runs = race(grid, "diagram-cuts", args, ["data", "skeleton"])
    proofs = (runs.status == "optimal").groupby([runs.skeleton, runs.formulation]).sum()
    print(proofs.unstack().to_string())

    wrong = 0
    for (name, skeleton), some in runs.groupby(["data", "skeleton"]):
        exact = solve(
            Problem(*drawn[name], skeleton, alpha=args.alpha), time_limit=10, progress=False
        )
        wrong += (
            (some.bound > exact.objective + 1e-6) | (some.objective < exact.bound - 1e-6)
        ).sum()
    print(f"results that contradict the exact search: {wrong} of {len(runs)}")
    raise SystemExit(bool(wrong))


if __name__ == "__main__":
    main()
