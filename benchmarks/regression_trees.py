"""
Regression trees of depths 2 and 3 on binarised features, beside pystreed's regressor.

The tasks are scikit-learn's diabetes, and the first column with many values of seven UCI sets.
"""

from __future__ import annotations

import time
from functools import cache

import numpy as np
from sklearn.datasets import load_diabetes

from benchmarks.common import run_jobs, whole
from benchmarks.peers import compare, timed_arguments
from oddmodels import RegressionProblem, Skeleton, binarise, solve

TASKS = (
    "diabetes",
    "wine",
    "banknote-authentication",
    "breast-cancer-diagnostic",
    "image-segmentation",
    "indian-liver-patient",
    "pima-indians-diabetes",
    "qsar-biodegradation",
)
QUANTILES, SPLIT_COST, MANY = 9, 0.001, 50


@cache
def task(name: str) -> tuple[np.ndarray, np.ndarray]:
    """The raw features and the target."""
    if name == "diabetes":
        return load_diabetes(return_X_y=True)
    table = whole(name)[0]
    j = next(j for j, column in enumerate(table.T) if len(np.unique(column)) >= MANY)
    return np.delete(table, j, axis=1), table[:, j]


def _ours(X: np.ndarray, y: np.ndarray, depth: int, seconds: float) -> dict:
    cpu = time.process_time()
    problem = RegressionProblem(X, y, Skeleton.tree(depth), split_cost=SPLIT_COST)
    result = solve(problem, time_limit=seconds)
    cpu = time.process_time() - cpu
    return {"objective": result.objective, "cpu": cpu, "proven": result.status == "optimal"}


def _theirs(X: np.ndarray, y: np.ndarray, depth: int, seconds: float) -> dict:
    from pystreed import STreeDRegressor

    model = STreeDRegressor(max_depth=depth, cost_complexity=SPLIT_COST, time_limit=seconds)
    cpu, wall = time.process_time(), time.perf_counter()
    model.fit(X, y)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    proven, objective = wall < 0.99 * seconds, np.nan
    if proven:
        loss = np.mean((model.predict(X) - y) ** 2) / y.var()
        objective = loss + SPLIT_COST * (model.get_n_leaves() - 1)
    return {"peer_objective": objective, "peer_cpu": cpu, "peer_proven": proven}


@cache
def _warm_up() -> None:
    """Load the modules of both, which is no part of any one run."""
    rng = np.random.default_rng(0)
    X, y = rng.integers(2, size=(200, 12)), rng.normal(size=200)
    solve(RegressionProblem(X, y), iterations=1, time_limit=1)
    _theirs(X, y, 2, 10)


def run(name: str, depth: int, seconds: float) -> dict:
    _warm_up()
    X, y = task(name)
    X = binarise(X, QUANTILES).to_numpy()
    row = {"dataset": name, "rows": len(X), "features": X.shape[1], "depth": depth}
    return row | _ours(X, y, depth, seconds) | _theirs(X, y, depth, seconds)


def main() -> None:
    args = timed_arguments(__doc__, 30).parse_args()
    cases = [(n, d, args.seconds) for n in TASKS[: 2 if args.quick else None] for d in (2, 3)]
    runs = run_jobs(run, cases, args.jobs, "regression-trees")
    print(runs.round(6).to_string(index=False))
    compare(runs, "pystreed")


if __name__ == "__main__":
    main()
