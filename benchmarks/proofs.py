"""
What is proven within a time limit, with the default settings.

"sizes" grows the skeleton on each UCI set until a proof takes over 5 s. "diagrams" has the 162
reference diagrams at 20 s, and "trees" the 990 binary trees of Keegan et al. at 10 s. The last two
hold every result against their reference table.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from benchmarks import data
from benchmarks.common import arguments, run_jobs, timed_solve
from oddmodels import Problem, Skeleton

LADDERS = {
    "trees": {f"tree({depth})": Skeleton.tree(depth) for depth in (2, 3, 4, 5)},
    "diagrams": {widths: Skeleton.layered(widths) for widths in ("1-2", "1-2-2", "1-2-2-2")},
}


def climb(name: str) -> dict:
    """Which skeletons are proven, when a node costs half a percent of the samples."""
    X, y = data.parts(name)[0]
    row = {"dataset": name, "samples": len(X), "splits": sum(len(np.unique(x)) - 1 for x in X.T)}
    for ladder in LADDERS.values():
        proven = True
        for label, skeleton in ladder.items():
            if proven:
                figures = timed_solve(lambda: Problem(X, y, skeleton, split_cost=0.005), 5)[1]
                proven = figures["proven"]
            row[label] = proven
    return row


def sizes(quick: bool, jobs: int) -> bool:
    cases = [(name,) for name in data.names()[: 2 if quick else None]]
    runs = run_jobs(climb, cases, jobs, "proofs-sizes")
    groups = runs.groupby(pd.cut(runs.splits, [0, 100, 1000, np.inf]), observed=True)
    counts = groups[[label for ladder in LADDERS.values() for label in ladder]].sum()
    print(counts.assign(sets=groups.size(), most_samples=groups.samples.max()).T.to_string())
    return False


def diagram(name: str, alpha: float) -> dict:
    train = data.parts(name)[0]
    result, figures = timed_solve(lambda: Problem(*train, alpha=alpha), 20)
    how = {"gap": result.gap, "source": result.bound_source}
    return {"dataset": name, "alpha": alpha} | figures | how


def diagrams(quick: bool, jobs: int) -> bool:
    table = data.reference("diagrams")[: 3 if quick else None]
    cases = list(zip(table.dataset, table.alpha))
    runs = run_jobs(diagram, cases, jobs, "proofs-diagrams").merge(table)
    proven, rest = runs[runs.proven], runs[~runs.proven]
    wrong = (runs.bound > runs.best_objective + 1e-6).sum()
    print(f"proven: {len(proven)} of {len(runs)}, in a median of {proven.cpu.median():.2f} s")
    print(f"mean gap of the rest: {rest.gap.mean():.1%}")
    print(f"bounds above the best known diagram: {wrong}")
    print(f"mean objective at alpha 0.1: {runs.query('alpha == 0.1').objective.mean():.4f}")
    print(proven.source.value_counts().to_string())
    by_cap = runs.groupby(runs.node_cap.clip(3, 9)).proven.agg(runs="size", proven="sum")
    print("\nby node cap (3: at most, 9: at least)", by_cap.T, sep="\n")
    return bool(wrong)


def tree(name: str, depth: int, split_cost: float) -> dict:
    X, y = data.binary(name)
    row = timed_solve(lambda: Problem(X, y, Skeleton.tree(depth), split_cost=split_cost), 10)[1]
    return {"dataset": name, "depth": depth, "split_cost": split_cost} | row


def trees(quick: bool, jobs: int) -> bool:
    rounding = 1e-5  # of the table
    table = data.reference("binary-trees").rename(columns={"proven": "published"})
    table = table[:: 200 if quick else 1]
    cases = list(zip(table.dataset, table.depth, table.split_cost))
    runs = run_jobs(tree, cases, jobs, "proofs-trees").merge(table)
    too_high = runs.bound > runs.best_objective + rounding
    wrong = (too_high | (runs.objective < runs.best_bound - rounding)).sum()
    runs["better"] = runs.objective < runs.best_objective - rounding
    counts = {"cases": ("proven", "size"), "proven": ("proven", "sum"), "better": ("better", "sum")}
    print(runs.groupby("published").agg(**counts).to_string())
    print(f"results that contradict the table: {wrong} of {len(runs)}")
    return bool(wrong)


SUITES = {"sizes": sizes, "diagrams": diagrams, "trees": trees}

if __name__ == "__main__":
    args = arguments(__doc__, SUITES)
    raise SystemExit(SUITES[args.suite](args.quick, args.jobs))
