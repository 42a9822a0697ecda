"""
Proofs under rules.

"linear" has five rules and five objectives on the training part of the thesis's split, and a list
of near-optimal diagrams. "knowledge" has trees of depth 3 with two monotone features or a pinned
root, and trees of depth 2 with sets of categories.
"""

from __future__ import annotations

import argparse
import resource
import time
from functools import partial

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from benchmarks.common import arguments, run_jobs, timed_solve
from benchmarks.data import names, parts, whole
from oddmodels import Problem, Skeleton, near_optimal, objectives, rules, solve

SETS = ["tic-tac-toe", "banknote-authentication", "pima-indians-diabetes"]
RULES = ["banned_features", "feature_budget", "min_support", "min_recall", "min_precision"]
#: The parameters of each objective on the diabetes data, whose column 7 is the age.
OBJECTIVES = {
    "f_score": (1,),
    "worst_class": (),
    "worst_group": (7, 30),
    "feature_costs": (0.01,),
    "path_length": (0.01,),
}


def under_rule(name: str, rule: str) -> dict:
    free = Problem(*parts(name)[0], "1-2-2", alpha=0.02)
    first, second = free.classes
    parameters = {
        "feature_budget": (1,),
        "min_support": (0.25,),
        "min_recall": (first, 0.995),
        "min_precision": (second, 0.99),
    }.get(rule)
    if parameters is None:
        nodes = solve(free, time_limit=30).require_diagram().nodes.values()
        parameters = (list(dict.fromkeys(j for node in nodes for j in node.split.features))[:2],)
    row = timed_solve(lambda: free.replace(rules=[getattr(rules, rule)(*parameters)]), 30)[1]
    return {"set": name, "rule": rule} | row


def _diabetes(skeleton: str) -> Problem:
    X, y = parts("pima-indians-diabetes")[0]
    return Problem(X[:300], y[:300], skeleton, alpha=0)


def under_objective(name: str, skeleton: str, seconds: float) -> dict:
    goal = getattr(objectives, name)(*OBJECTIVES[name])
    row = timed_solve(lambda: _diabetes(skeleton).replace(objective=goal), seconds)[1]
    return {"name": name, "skeleton": skeleton, "limit": seconds} | row


def listing(limit: int) -> dict:
    problem, wall = Problem(*whole("tic-tac-toe"), "1-2-2", alpha=0.02), time.perf_counter()
    near = near_optimal(problem, within=0.1, limit=limit, time_limit=30)
    return {
        "listed": len(near),
        "distinct": len(np.unique(near.predict(problem.X), axis=0)),
        "complete": near.complete,
        "stop": near.stop_reason,
        "seconds": time.perf_counter() - wall,
        "peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def _suits_monotone(name: str) -> bool:
    X, y = whole(name)
    return len(np.unique(y)) == 2 and len(X) <= 1500 and (pd.DataFrame(X).nunique() > 2).sum() > 1


def with_knowledge(name: str) -> dict:
    """The two numeric features that correlate most with the class; the first is also pinned."""
    X, y = whole(name)
    X, y = pd.DataFrame(np.asarray(X, float)), np.unique(y, return_inverse=True)[1]
    correlation = X.loc[:, X.nunique() > 2].corrwith(pd.Series(y))
    signs = np.sign(correlation[correlation.abs().nlargest(2).index]).astype(int).to_dict()
    first = next(iter(signs))
    demands = {
        "free": [],
        "monotone": [
            rules.monotone(j, "increasing" if s > 0 else "decreasing") for j, s in signs.items()
        ],
        "pinned": [rules.fixed_split(0, first, X[first].mean())],
    }
    tree = DecisionTreeClassifier(
        max_depth=3, monotonic_cst=[signs.get(j, 0) for j in X], random_state=0
    )
    row = {"set": name, "scikit-learn": int((tree.fit(X, y).predict(X) != y).sum())}
    problem = Problem(X, y, Skeleton.tree(3), split_cost=0)
    for kind, stated in demands.items():
        result, figures = timed_solve(partial(problem.replace, rules=stated), 30)
        row |= {
            kind: result.errors,
            f"{kind} proven": figures["proven"],
            f"{kind} s": figures["cpu"],
        }
    return row


def with_subsets(columns: int, classes: int) -> dict:
    """1,000 samples with 10 categories a column. Two columns and noise decide the class."""
    random = np.random.default_rng(columns)
    codes = random.integers(10, size=(1000, columns))
    effects = random.normal(size=(2, 10, classes))
    scores = effects[0, codes[:, 0]] * effects[1, codes[:, 1]] + random.normal(
        0, 0.5, (1000, classes)
    )
    X, y = pd.DataFrame(codes).astype("category"), scores.argmax(axis=1)
    make = partial(Problem, X, y, Skeleton.tree(2), splits="subsets", split_cost=0)
    return {"columns": columns, "classes": classes} | timed_solve(make, 30)[1]


def knowledge(args: argparse.Namespace) -> None:
    cases = [(name,) for name in filter(_suits_monotone, names())][:: 10 if args.quick else 1]
    runs = run_jobs(with_knowledge, cases, args.jobs, "knowledge")
    print(runs.round(3).to_string(index=False))
    print(f"monotone: {runs['monotone proven'].sum()} of {len(runs)} proven")
    print(f"worse than scikit-learn: {(runs.monotone > runs['scikit-learn']).sum()}")
    print(runs[["free s", "pinned s"]].agg(["sum", "median", "max"]).round(3).to_string())
    sizes = [(columns, classes) for columns in (2, 5, 10, 20) for classes in (2, 4)]
    runs = run_jobs(with_subsets, sizes[:: 8 if args.quick else 1], args.jobs, "subsets")
    print(runs.round(3).to_string(index=False))


def linear(args: argparse.Namespace) -> None:
    cases = [(name, rule) for name in SETS[: 1 if args.quick else None] for rule in RULES]
    runs = run_jobs(under_rule, cases, args.jobs, "rules")
    print(
        runs.round(4).to_string(index=False),
        f"proven: {runs.proven.sum()} of {len(runs)}\n",
        sep="\n",
    )

    cases = [(name, "1-2", 20) for name in OBJECTIVES] + [("worst_class", "1-2-2", 5)]
    print(run_jobs(under_objective, cases, args.jobs, "objectives").round(4).to_string(index=False))
    print(
        run_jobs(listing, [(100 if args.quick else 1000,)], 1, "near")
        .round(2)
        .to_string(index=False)
    )


if __name__ == "__main__":
    given = arguments(__doc__, ["linear", "knowledge"])
    (linear if given.suite == "linear" else knowledge)(given)
