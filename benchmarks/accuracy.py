"""
Accuracy on new samples, beside CART as its users tune it, and a random forest.

Each method trains on the first half of the thesis's split and is scored on the other half. Tuning
is by five folds of the training half. CART has no depth limit, and its `ccp_alpha` is chosen among
20 values from its own pruning path. Our searches run for a fixed number of iterations.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks import data
from benchmarks.common import arguments, run_jobs
from oddmodels import ODDClassifier, ODDRegressor

SEARCH = {"solver": None, "presolve": False, "iterations": 4000, "time_limit": math.inf}
SUITES = {
    "classes": (ODDClassifier, DecisionTreeClassifier, RandomForestClassifier),
    "values": (ODDRegressor, DecisionTreeRegressor, RandomForestRegressor),
}


def tuned(estimator: Any, parameter: str, values: Any, train: Any, seed: int) -> Any:
    """The estimator with the best of the values. A tie goes to the largest."""
    grid = {parameter: sorted(set(values), reverse=True)}
    folds = KFold(5, shuffle=True, random_state=seed)
    return GridSearchCV(estimator, grid, cv=folds).fit(*train).best_estimator_


def measure(suite: str, name: str, seed: int) -> dict:
    ours, tree, forest = SUITES[suite]
    train, *rest = data.divide(*(data.whole if suite == "classes" else data.quantity)(name), seed)
    test = [np.concatenate(part) for part in zip(*rest)]
    path = tree(random_state=seed).cost_complexity_pruning_path(*train).ccp_alphas.clip(0)
    alphas = np.quantile(np.unique(path), np.linspace(0, 1, 20), method="nearest")
    costs = np.array([0.03, 0.1, 0.3, 1]) / math.sqrt(len(train[1]))
    models = {
        "default": ours(**SEARCH).fit(*train),
        "tuned": tuned(ours(**SEARCH), "split_cost", costs, train, seed),
        "cart": tuned(tree(random_state=seed), "ccp_alpha", alphas, train, seed),
        "forest": forest(random_state=seed).fit(*train),
    }
    row = {"dataset": name, "seed": seed} | {k: model.score(*test) for k, model in models.items()}
    row |= {f"{kind} nodes": models[kind].result_.nodes for kind in ("default", "tuned")}
    return row | {"cart nodes": models["cart"].get_n_leaves() - 1}


def main() -> None:
    args = arguments(__doc__, SUITES)
    if args.suite == "classes":
        sets, seeds = sorted(data.names(), key=lambda n: len(data.whole(n)[1]))[:46], (1, 2, 3)
    else:
        sets, seeds = list(data.QUANTITIES), (1,)
    cases = [(args.suite, name, seed) for name in sets for seed in seeds]
    runs = run_jobs(measure, cases[: 1 if args.quick else None], args.jobs, "accuracy")
    by_set = runs.drop(columns="seed").groupby("dataset").mean()
    print(by_set.mean().round(3).to_string())
    for kind in ("default", "tuned"):
        lead = by_set[kind] - by_set.cart
        print(f"{kind}: ahead of CART on {(lead > 1e-9).sum()}, behind on {(lead < -1e-9).sum()}")


if __name__ == "__main__":
    main()
