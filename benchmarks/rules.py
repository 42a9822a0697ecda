"""
Proofs under five rules and five objectives on numeric data, and a list of near-optimal diagrams.

All use the training part of the thesis's split, but for the list, which uses all rows.
"""

from __future__ import annotations

import resource
import time

import numpy as np

from benchmarks.common import arguments, run_jobs, timed_solve
from benchmarks.data import parts, whole
from oddmodels import Problem, near_optimal, objectives, rules, solve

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


def main() -> None:
    args = arguments(__doc__)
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
    main()
