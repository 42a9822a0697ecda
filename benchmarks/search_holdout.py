"""
The search on a split and a skeleton that it was not tuned on, and its test accuracy.

It was tuned on the split of seed 1, on 1-2-4-4-4, trees and two skeletons of eight layers or more.
Every method gets the same alphas and picks one on the validation part, the largest among equals.
"""

from __future__ import annotations

import argparse
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from benchmarks.common import names, parts, run_jobs
from oddmodels import Budget, Construction, Heuristic, LocalSearch, Problem, Skeleton

ALPHAS = (1.0, 0.3, 0.1, 0.03, 0.0)
METHODS: dict[str, tuple[Heuristic, str]] = {
    "Search, axis-parallel": (LocalSearch(), "axis"),
    "Search, oblique": (LocalSearch(), "oblique"),
    "Thesis's complete heuristic": (Construction(), "axis"),
}


def measure(name: str, seed: int, skeleton: str, seconds: float) -> dict:
    """For each method, the objective at alpha 0.1 and the test accuracy and size once tuned."""
    train, validation, test = parts(name, seed)
    row: dict[str, Any] = {"dataset": name}

    def tune(method: str, models: list[Any], sizes: list[int]) -> None:
        chosen = np.argmax([np.mean(m.predict(validation[0]) == validation[1]) for m in models])
        row[f"{method}: test"] = np.mean(models[chosen].predict(test[0]) == test[1])
        row[f"{method}: nodes"] = sizes[chosen]

    for method, (heuristic, splits) in METHODS.items():
        diagrams: list[Any] = []
        for alpha in ALPHAS:
            problem = Problem(*train, skeleton, splits=splits, alpha=alpha)
            diagrams.append(heuristic.run(problem, Budget(seconds), seed=seed).diagram)
            if alpha == 0.1:
                row[f"{method}: objective"] = problem.objective(diagrams[-1])
        tune(method, diagrams, [len(diagram.nodes) for diagram in diagrams])

    # CART gets the skeleton's depth and node count, and its price of a node as the pruning cost.
    shape = Skeleton.layered(skeleton)
    limits = {"max_depth": shape.depth, "max_leaf_nodes": len(shape.nodes) + 1}
    prices = np.array(ALPHAS) / max(len(shape.nodes) - 1, 1)
    trees = [
        DecisionTreeClassifier(ccp_alpha=price, random_state=seed, **limits).fit(*train)
        for price in prices
    ]
    tune("CART", trees, [tree.get_n_leaves() - 1 for tree in trees])
    return row


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="three sets, briefly")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seed", type=int, default=3, help="of the split and the heuristics")
    parser.add_argument("--skeleton", default="1-2-3-3-3-3")
    parser.add_argument("--seconds", type=float, default=0.5, help="for each run")
    args = parser.parse_args()
    sets, seconds = (names()[2::20], 0.03) if args.quick else (names(), args.seconds)
    cases = [(name, args.seed, args.skeleton, seconds) for name in sets]
    rows = run_jobs(measure, cases, args.jobs, "search_holdout")

    def against(column: str, rival: str, sign: int) -> str:
        lead = sign * (rows[column] - rows[rival])
        return f"{(lead > 1e-9).sum()} / {(lead < -1e-9).sum()}"

    print(
        f"{len(rows)} sets, seed {args.seed}, skeleton {args.skeleton}, {seconds} s a run.\n\n"
        "| Method | Objective at alpha 0.1 | Better / worse than the thesis's | Test accuracy "
        "| Better / worse than CART | Nodes |\n|---|---|---|---|---|---|"
    )
    for method in (*METHODS, "CART"):
        column, objective = f"{method}: objective", "|"
        if column in rows:
            thesis = "Thesis's complete heuristic: objective"
            objective = f"{rows[column].mean():.4f} | {against(column, thesis, -1)}"
        print(
            f"| {method} | {objective} | {rows[f'{method}: test'].mean():.4f} "
            f"| {against(f'{method}: test', 'CART: test', 1)} "
            f"| {rows[f'{method}: nodes'].mean():.1f} |"
        )


if __name__ == "__main__":
    main()
