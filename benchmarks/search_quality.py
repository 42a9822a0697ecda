"""The local search against the best known diagrams and the proven optimal trees."""

from __future__ import annotations

import argparse
import time

import pandas as pd

from benchmarks.common import parts, reference, run_jobs
from oddmodels import Budget, LocalSearch, Problem, Skeleton

TARGETS = {0.1: 0.1410, 1.0: 0.1350, 10.0: 0.1310}
ROUNDING = 1e-6


def search(problem: Problem, budget: Budget, seed: int) -> dict:
    """One timed run, with its diagram's figures recomputed from the rows."""
    began = time.perf_counter()
    found = LocalSearch().run(problem, budget, seed=seed)
    spent = time.perf_counter() - began
    assert found.diagram is not None
    return {
        "objective": problem.objective(found.diagram),
        "found_errors": problem.errors(found.diagram),
        "nodes": len(found.diagram.nodes),
        "iterations": found.iterations,
        "stop": found.stop,
        "spent": spent,
    }


def diagram(name: str, limit: float, seed: int) -> dict:
    """The default search, which may stop early by stagnation, on 1-2-4-4-4 at alpha 0.1."""
    return {"dataset": name, "limit": limit} | search(Problem(*parts(name)[0]), Budget(limit), seed)


def tree(name: str, depth: int, least: float, limit: float, seed: int) -> dict:
    """The search on a tree without node cost. Meeting the proven optimum only ends it sooner."""
    problem = Problem(*parts(name)[0], Skeleton.tree(depth), alpha=0)
    budget = Budget(limit, stagnation=False, target=least)
    return {"dataset": name, "depth": depth} | search(problem, budget, seed)


def diagrams(quick: bool, jobs: int, seed: int, longest: float) -> None:
    """Print the table for layered diagrams."""
    known = reference("diagrams").query("alpha == 0.1")[:: 14 if quick else 1]
    limits = [limit for limit in TARGETS if limit <= (0.1 if quick else longest)]
    cases = [(name, limit, seed) for limit in limits for name in known.dataset]
    rows = pd.merge(run_jobs(diagram, cases, jobs, "search_diagrams"), known, on="dataset")
    print(
        f"{len(known)} sets. Best known mean {known.best_objective.mean():.4f}; "
        f"the authors' heuristic {known.authors_objective.mean():.4f}.\n\n"
        "| Limit | Mean objective | Target | Worse than the authors | Better / worse than best "
        "known | Mean time | Largest overrun |\n|---|---|---|---|---|---|---|"
    )
    for limit, some in rows.groupby("limit"):
        gap = some.objective - some.best_objective
        print(
            f"| {limit} s | {some.objective.mean():.4f} | {TARGETS[limit]:.4f} "
            f"| {(some.objective > some.authors_objective + ROUNDING).sum()} "
            f"| {(gap < -ROUNDING).sum()} / {(gap > ROUNDING).sum()} | {some.spent.mean():.2f} s "
            f"| {1000 * max(0, some.spent.max() - limit):.1f} ms |"
        )


def trees(quick: bool, jobs: int, seed: int) -> None:
    """Print the count of optimal trees."""
    known, limit = reference("optimal-trees")[:: 20 if quick else 1], 0.2 if quick else 5.0
    cases = [(r.dataset, r.depth, r.errors / r.rows, limit, seed) for r in known.itertuples()]
    rows = pd.merge(run_jobs(tree, cases, jobs, "search_trees"), known, on=["dataset", "depth"])
    missed = rows[rows.found_errors != rows.errors]
    print(
        f"\nOptimal trees within {limit} s: {len(rows) - len(missed)} of {len(rows)} (target 98)."
    )
    for r in missed.itertuples():
        print(f"- {r.dataset}, depth {r.depth}: {r.found_errors} errors against {r.errors}")


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a few sets, briefly")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0, help="of the search")
    parser.add_argument("--only", choices=["diagrams", "trees"])
    parser.add_argument("--longest", type=float, default=10, help="leave out longer limits")
    args = parser.parse_args()
    if args.only != "trees":
        diagrams(args.quick, args.jobs, args.seed, args.longest)
    if args.only != "diagrams":
        trees(args.quick, args.jobs, args.seed)


if __name__ == "__main__":
    main()
