"""
What is proven within a time limit, with the default settings.

"sizes" grows the skeleton on each UCI set until a proof takes over 5 s. "diagrams" has the 162
reference diagrams at 20 s, and "trees" the 990 binary trees of Keegan et al. at 10 s.
"smallest" has the 350 cases of Staus et al. at 10 s. These three hold every result against their
reference table. "smaller" gives 5 s to the smallest tree and to a diagram, on 100 of those cases.
"threads" times the proofs that take one thread from 2 to 10 s again on two.
"""

from __future__ import annotations

import time

import numpy as np
import pandas as pd

from benchmarks import data
from benchmarks.common import arguments, geometric_mean, load_libraries, run_jobs, timed_solve
from oddmodels import Problem, Skeleton, smallest, solve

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


def smallest_tree(case: str) -> dict:
    X, y = data.smallest_case(case)
    load_libraries()
    result = smallest(X, y, time_limit=10, progress=False)
    is_right = result.diagram is not None and (result.predict(X) == y).all()
    figures = {
        "nodes": result.nodes,
        "bound": result.bound,
        "fits": is_right,
        "cpu": result.seconds,
    }
    return {"case": case, "optimal": result.status == "optimal"} | figures


def smallest_trees(quick: bool, jobs: int) -> bool:
    table = data.reference("smallest-trees")[:: 200 if quick else 1]
    runs = run_jobs(smallest_tree, [(case,) for case in table.case], jobs, "proofs-smallest")
    runs = runs.merge(table)
    wrong = (~runs.fits | (runs.bound > runs.splits + 1e-6) | (runs.nodes < runs.splits)).sum()
    print(runs.groupby("proven").optimal.agg(cases="size", ours="sum").to_string())
    for seconds in (1, 3, 10.5):
        print(f"proven within {seconds:.0f} s: {(runs.optimal & (runs.cpu <= seconds)).sum()}")
    print(f"results that contradict the table: {wrong} of {len(runs)}")
    return bool(wrong)


def tree_and_diagram(case: str) -> dict:
    """A diagram is provably smaller if it has fewer nodes than the bound on all trees."""
    X, y = data.smallest_case(case)
    load_libraries()
    tree = smallest(X, y, time_limit=5, progress=False)
    diagram = smallest(X, y, skeleton="1-2" + "-4" * 10, time_limit=5, progress=False)
    figures = {"tree": tree.nodes, "tree_bound": tree.bound}
    return {"case": case, "diagram": diagram.nodes, "diagram_bound": diagram.bound} | figures


def smaller(quick: bool, jobs: int) -> bool:
    cases = data.reference("smallest-trees").case.sample(2 if quick else 100, random_state=0)
    runs = run_jobs(tree_and_diagram, [(case,) for case in cases], jobs, "proofs-smaller")
    is_smaller, is_not = runs.diagram < runs.tree_bound, runs.diagram_bound >= runs.tree
    print(f"of {len(runs)}, a diagram is provably smaller in {is_smaller.sum()}")
    print(f"provably no smaller in {is_not.sum()}; open in {(~is_smaller & ~is_not).sum()}")
    print((runs.tree_bound - runs.diagram)[is_smaller].value_counts().sort_index().to_string())
    return False


def threads(quick: bool, jobs: int) -> bool:
    load_libraries()
    rows = []
    for name in data.names()[:: 20 if quick else 2]:
        for skeleton in (Skeleton.tree(4), Skeleton.layered("1-2-2")):
            problem, seconds = Problem(*data.parts(name)[0], skeleton, split_cost=0.002), []
            for count in (1, 2):
                began = time.perf_counter()
                result = solve(problem, threads=count, time_limit=10, progress=False)
                seconds.append(time.perf_counter() - began)
                if result.status != "optimal" or seconds[0] < 2:
                    break
            if len(seconds) == 2:
                rows.append(
                    {
                        "dataset": name,
                        "skeleton": str(skeleton),
                        "one": seconds[0],
                        "two": seconds[1],
                    }
                )
                print(rows[-1], flush=True)
    speeds = [row["one"] / row["two"] for row in rows] or [np.nan]
    print(f"two threads over one, on {len(rows)} proofs: {geometric_mean(speeds):.2f}")
    return False


SUITES = {
    "sizes": sizes,
    "diagrams": diagrams,
    "trees": trees,
    "smallest": smallest_trees,
    "smaller": smaller,
    "threads": threads,
}

if __name__ == "__main__":
    args = arguments(__doc__, SUITES)
    raise SystemExit(SUITES[args.suite](args.quick, args.jobs))
