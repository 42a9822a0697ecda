"""
Policy trees on binary features, beside pystreed's learner for costs per row, on the same scores.

Then a budget of 20% on 2,000 rows at depth 2, which has 20 s. The features are real; treatments
and outcomes are drawn, and scored with the true propensities and no outcome model.
"""

from __future__ import annotations

import time
from functools import cache

import numpy as np

from benchmarks.common import SHARED, arguments, run_jobs
from benchmarks.peers import binary, compare
from oddmodels import Problem, Skeleton, solve
from oddmodels.rules import max_share

SECONDS, BUDGET_SECONDS, BUDGET_ROWS = 60, 20, 2000


def drawn_costs(X: np.ndarray, treatments: int, seed: int) -> np.ndarray:
    """Minus the scores, shifted in each row to be at least 0, which changes no choice."""
    rng, rows = np.random.default_rng(seed), np.arange(len(X))
    effects = np.zeros((len(X), treatments))
    for k in range(1, treatments):
        a, b, c, d = X[:, rng.choice(X.shape[1], 4)].T
        effects[:, k] = a * (1 - b) + 0.6 * c - 0.8 * d
        effects[:, k] += 0.1 - effects[:, k].mean()
    given, scores = rng.integers(treatments, size=len(X)), np.zeros_like(effects)
    scores[rows, given] = treatments * (effects[rows, given] + rng.normal(size=len(X)))
    return scores.max(axis=1, keepdims=True) - scores


@cache
def _warm_up() -> None:
    """Load the modules of both, which is no part of any one run."""
    X = np.random.default_rng(0).integers(2, size=(200, 12))
    costs = drawn_costs(X, 2, 0)
    for rules in ([], [max_share(1, 0.2)]):
        solve(Problem.from_costs(X, costs, Skeleton.tree(3), alpha=0, rules=rules), time_limit=1)
    _theirs(X, costs, 2)


def _ours(X: np.ndarray, costs: np.ndarray, depth: int, seconds: float, rules: list) -> dict:
    cpu, wall = time.process_time(), time.perf_counter()
    problem = Problem.from_costs(X, costs, Skeleton.tree(depth), alpha=0, rules=rules)
    result = solve(problem, time_limit=seconds)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    figures = {"objective": result.objective, "cpu": cpu, "wall": wall}
    return figures | {
        "proven": result.status == "optimal",
        "share": np.mean(result.predict(X) == 1),
    }


def _theirs(X: np.ndarray, costs: np.ndarray, depth: int) -> dict:
    from pystreed import STreeDInstanceCostSensitiveClassifier

    model = STreeDInstanceCostSensitiveClassifier(max_depth=depth, time_limit=SECONDS)
    cpu, wall = time.process_time(), time.perf_counter()
    model.fit(X, costs)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    objective = costs[np.arange(len(X)), model.predict(X)].mean()
    return {"peer_objective": objective, "peer_cpu": cpu, "peer_proven": wall < 0.99 * SECONDS}


def free(name: str, treatments: int, depth: int) -> dict:
    _warm_up()
    X = binary(name)[0]
    costs = drawn_costs(X, treatments, seed=treatments)
    row = {"dataset": name, "treatments": treatments, "depth": depth}
    return row | _ours(X, costs, depth, SECONDS, []) | _theirs(X, costs, depth)


def budgeted(name: str, seed: int) -> dict:
    _warm_up()
    X = np.random.default_rng(seed).permutation(binary(name)[0])[:BUDGET_ROWS]
    costs = drawn_costs(X, 2, seed)
    row = {"dataset": name, "features": X.shape[1], "seed": seed}
    row["free_share"] = _ours(X, costs, 2, BUDGET_SECONDS, [])["share"]
    return row | _ours(X, costs, 2, BUDGET_SECONDS, [max_share(1, 0.2)])


def main() -> None:
    args = arguments(__doc__)
    names = sorted(p.name.removesuffix(".csv.gz") for p in (SHARED / "data/binary").glob("*.gz"))
    if not names:
        raise SystemExit(f"No data in {SHARED}/data/binary. Set ODDMODELS_SHARED to its folder.")
    some = names[2::8] if args.quick else names
    cases = [(name, k, depth) for name in some for k in (2, 3) for depth in (2, 3)]
    compare(run_jobs(free, cases, args.jobs, "policy-trees"), "pystreed")

    large = [name for name in names if len(binary(name)[0]) >= BUDGET_ROWS]
    draws = [(name, seed) for name in large for seed in range(1 if args.quick else 3)]
    runs = run_jobs(budgeted, draws[:2] if args.quick else draws, args.jobs, "policy-budget")
    print(runs.round(3).to_string(index=False))
    print(
        f"with a budget: {runs.proven.sum()} of {len(runs)} proven, the slowest in "
        f"{runs.wall.max():.1f} s; it binds in {(runs.free_share > 0.2).sum()}"
    )


if __name__ == "__main__":
    main()
