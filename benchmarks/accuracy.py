"""
Accuracy on new samples, beside CART as its users tune it, and a random forest.

Each method trains on the first half of the thesis's split and is scored on the other half. Tuning
is by five folds of the training half. CART has no depth limit, and its `ccp_alpha` is chosen among
20 values from its own pruning path. Our estimators have their default parameters.

"classes" has the 46 smallest UCI sets, and "values" the eight regression tasks. "repeat" fits each
of the 46 twice, the second time while other processes keep every core busy.
"""

from __future__ import annotations

import multiprocessing
import os
import time
from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import oddmodels as om
from benchmarks import data
from benchmarks.common import arguments, run_jobs

#: The defaults of the estimators were chosen on seeds 1 to 3.
SEEDS = (11, 12, 13)
#: A class that training did not show counts with this probability.
UNSEEN = 1e-15


def tuned_cart(tree: Any, X: np.ndarray, y: np.ndarray, seed: int) -> Any:
    """The tree with the best `ccp_alpha`. A tie goes to the largest."""
    path = tree(random_state=seed).cost_complexity_pruning_path(X, y).ccp_alphas.clip(0)
    alphas = np.quantile(np.unique(path), np.linspace(0, 1, 20), method="nearest")
    grid = {"ccp_alpha": sorted(set(alphas), reverse=True)}
    folds = KFold(5, shuffle=True, random_state=seed)
    return GridSearchCV(tree(random_state=seed), grid, cv=folds).fit(X, y).best_estimator_


def methods(suite: str, seed: int) -> dict[str, Any]:
    """By name, what fits a model to (X, y)."""
    plain, tuned, tree, forest = {
        "classes": (
            om.ODDClassifier,
            om.ODDClassifierCV,
            DecisionTreeClassifier,
            RandomForestClassifier,
        ),
        "values": (
            om.ODDRegressor,
            om.ODDRegressorCV,
            DecisionTreeRegressor,
            RandomForestRegressor,
        ),
    }[suite]
    return {
        "default": plain().fit,
        "tuned": tuned().fit,
        "oblique": tuned(splits="oblique").fit,
        "cart": partial(tuned_cart, tree, seed=seed),
        "forest": forest(random_state=seed).fit,
    }


def log_loss(model: Any, X: np.ndarray, y: np.ndarray) -> float:
    chances = (model.predict_proba(X) * (model.classes_ == y[:, None])).sum(axis=1)
    return -np.log(np.maximum(chances, UNSEEN)).mean()


def measure(suite: str, name: str, seed: int) -> dict:
    train, *rest = data.divide(*(data.whole if suite == "classes" else data.quantity)(name), seed)
    test = [np.concatenate(part) for part in zip(*rest)]
    row: dict[str, Any] = {"dataset": name, "seed": seed}
    for method, fit in methods(suite, seed).items():
        began = time.process_time()
        model = fit(*train)
        figures = {"seconds": time.process_time() - began, "score": model.score(*test)}
        if suite == "classes":
            figures["log loss"] = log_loss(model, *test)
        if method == "cart":
            figures["nodes"] = model.get_n_leaves() - 1
        elif method != "forest":
            sizes = [len(node.split.features) for node in model.diagram_.nodes.values()]
            planes = [size for size in sizes if size > 1]
            figures |= {"nodes": len(sizes), "features": np.mean(planes) if planes else np.nan}
        row |= {f"{method}: {figure}": value for figure, value in figures.items()}
    return row


def smallest_sets() -> list[str]:
    return sorted(data.names(), key=lambda name: len(data.whole(name)[1]))[:46]


def compare(suite: str, quick: bool, jobs: int) -> bool:
    sets = smallest_sets() if suite == "classes" else list(data.QUANTITIES)
    cases = [(suite, name, seed) for name in sets for seed in SEEDS]
    runs = run_jobs(measure, cases[: 1 if quick else None], jobs, f"accuracy-{suite}")
    figures = runs.drop(columns=["dataset", "seed"]).dropna(axis=1, how="all")
    print(figures.agg(["mean", "median", "max", "count"]).T.round(4).to_string())
    scores = runs.groupby("dataset").mean().filter(like="score")
    for ours, rival in (("default", "cart"), ("tuned", "cart"), ("oblique", "forest")):
        lead = scores[f"{ours}: score"] - scores[f"{rival}: score"]
        counts = f"ahead on {(lead > 1e-9).sum()} sets, behind on {(lead < -1e-9).sum()}"
        print(f"{ours} less {rival}: {lead.mean():+.4f} ± {lead.sem():.4f}; {counts}")
        if (is_noise := lead.index.str.startswith("monks")).any():
            print(
                f"  without the monks sets, whose targets are noise: {lead[~is_noise].mean():+.4f}"
            )
    return False


def keep_busy() -> None:
    while True:
        sum(range(10**6))


def repeat(suite: str, quick: bool, jobs: int) -> bool:
    sets = [data.parts(name, SEEDS[0])[0] for name in smallest_sets()[: 2 if quick else None]]
    quiet = [om.ODDClassifier().fit(*train) for train in sets]
    rivals = [multiprocessing.Process(target=keep_busy) for _ in range(os.cpu_count() or 1)]
    try:
        for rival in rivals:
            rival.start()
        loaded = [om.ODDClassifier().fit(*train) for train in sets]
    finally:
        for rival in rivals:
            rival.kill()
    same = sum(one.diagram_ == other.diagram_ for one, other in zip(quiet, loaded))
    cut_short = sum(model.result_.stop_reason == "work_limit" for model in quiet)
    seconds = [sum(model.result_.seconds for model in models) for models in (quiet, loaded)]
    print(f"the same diagram: {same} of {len(sets)}, of which {cut_short} reached the work limit")
    print(f"seconds in all: {seconds[0]:.0f} alone, {seconds[1]:.0f} under load")
    return same < len(sets)


SUITES = {"classes": compare, "values": compare, "repeat": repeat}

if __name__ == "__main__":
    args = arguments(__doc__, SUITES)
    raise SystemExit(SUITES[args.suite](args.suite, args.quick, args.jobs))
