"""
Regression diagrams, optimal trees of depth 3 and CART, on raw features.

Rows are split 50/25/25. First the training loss, as a share of the best constant's, with at most
the same number of nodes. Then the test R2, with the cost of a split chosen on validation. A tree
whose proof does not end within the limit is the best found, and is counted as unproven.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from benchmarks.common import run_jobs
from benchmarks.peers import timed_arguments
from benchmarks.regression_trees import TASKS, task
from oddmodels import ODDRegressor
from oddmodels.rules import node_budget

#: It holds every tree of up to 7 nodes, so CART's depth needs no limit.
SKELETON = "1-2-4-4-4-4-4"
NODES, SPLIT_COSTS = (3, 5, 7), (0.002, 0.006, 0.02, 0.06)
MODELS = ["diagram", "tree", "cart"]


def _parts(name: str) -> list[tuple[np.ndarray, np.ndarray]]:
    X, y = task(name)
    order = np.random.default_rng(1).permutation(len(y))
    return [(X[rows], y[rows]) for rows in np.split(order, [len(y) // 2, 3 * len(y) // 4])]


def _ours(seconds: float, **settings: object) -> dict[str, ODDRegressor]:
    return {
        "diagram": ODDRegressor(SKELETON, time_limit=seconds / 2, **settings),
        "tree": ODDRegressor(max_depth=3, time_limit=seconds, **settings),
    }


def training(name: str, nodes: int, seconds: float) -> dict:
    X, y = _parts(name)[0]
    models = _ours(seconds, alpha=0, rules=[node_budget(nodes)])
    models["cart"] = DecisionTreeRegressor(max_leaf_nodes=nodes + 1, random_state=0)
    row = {kind: 1 - model.fit(X, y).score(X, y) for kind, model in models.items()}
    proven = models["tree"].result_.status == "optimal"
    return {"dataset": name, "nodes": nodes} | row | {"tree_proven": proven}


def tuned(name: str, split_cost: float, seconds: float) -> dict:
    train, validation, test = _parts(name)
    models = _ours(seconds, split_cost=split_cost)
    models["cart"] = DecisionTreeRegressor(ccp_alpha=split_cost * train[1].var(), random_state=0)
    row = {"dataset": name, "split_cost": split_cost}
    for kind, model in models.items():
        model.fit(*train)
        row[f"{kind}_validation"], row[kind] = model.score(*validation), model.score(*test)
        row[f"{kind}_nodes"] = model.get_n_leaves() - 1 if kind == "cart" else model.result_.nodes
    return row


def main() -> None:
    args = timed_arguments(__doc__, 4).parse_args()
    names, step = (TASKS[:2], 2) if args.quick else (TASKS, 1)
    cases = [(name, nodes, args.seconds) for name in names for nodes in NODES[::step]]
    runs = run_jobs(training, cases, args.jobs, "regression-training")
    print(runs.round(4).to_string(index=False))
    print(runs.groupby("nodes")[MODELS].mean().round(4).to_string())
    print(f"trees proven: {runs.tree_proven.sum()} of {len(runs)}")
    for rival in MODELS[1:]:
        excess = runs.diagram - runs[rival]
        better, worse = (excess < -1e-9).sum(), (excess > 1e-9).sum()
        print(f"in training, the diagram beats {rival} in {better} and loses in {worse}")

    cases = [(name, cost, args.seconds) for name in names for cost in SPLIT_COSTS[::step]]
    runs, chosen = run_jobs(tuned, cases, args.jobs, "regression-test"), []
    for kind in MODELS:
        best = runs.loc[runs.groupby("dataset")[f"{kind}_validation"].idxmax()]
        chosen.append(best.set_index("dataset")[[kind, f"{kind}_nodes"]])
    table = pd.concat(chosen, axis=1).astype(float)
    table.loc["mean"] = table.mean()
    print("test R2 and nodes", table.round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
