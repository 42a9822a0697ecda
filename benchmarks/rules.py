"""
Proofs under five rules and five objectives on numeric data, and a list of near-optimal diagrams.

All use the training part of the thesis's split, but for the list, which uses all rows.
"""

from __future__ import annotations

import resource
import time
from collections.abc import Callable
from functools import cache

import numpy as np

from benchmarks.common import arguments, parts, run_jobs, whole
from oddmodels import Problem, Result, near_optimal, objectives, rules, solve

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


@cache
def _warm_up() -> None:
    """Load the modules that every run uses."""
    random = np.random.default_rng(0)
    X, y = random.random((200, 8)), random.integers(2, size=200)
    solve(Problem(X, y, rules=[rules.min_recall(0, 0.9)]), time_limit=2)


def timed(make: Callable[[], Problem], seconds: float) -> tuple[Result, dict]:
    """A solve and its figures. Its time includes making the problem."""
    _warm_up()
    cpu = time.process_time()
    result = solve(make(), time_limit=seconds)
    figures = {"objective": result.objective, "bound": result.bound}
    return result, figures | {
        "proven": result.status == "optimal",
        "cpu": time.process_time() - cpu,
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
    row = timed(lambda: free.replace(rules=[getattr(rules, rule)(*parameters)]), 30)[1]
    return {"set": name, "rule": rule} | row


def _diabetes(skeleton: str) -> Problem:
    X, y = parts("pima-indians-diabetes")[0]
    return Problem(X[:300], y[:300], skeleton, alpha=0)


def under_objective(name: str, skeleton: str, seconds: float) -> dict:
    goal = getattr(objectives, name)(*OBJECTIVES[name])
    row = timed(lambda: _diabetes(skeleton).replace(objective=goal), seconds)[1]
    return {"name": name, "skeleton": skeleton, "limit": seconds} | row


def bisection(steps: int) -> dict:
    """The worst class's error rate, from halving a floor on both recalls, with 5 s for each."""
    free, low, high = _diabetes("1-2-2"), 0.5, 1.0
    judge, best = free.replace(objective=objectives.worst_class()), 1.0
    for _ in range(steps):
        level = (low + high) / 2
        floors = [rules.min_recall(label, level) for label in free.classes]
        if diagram := timed(lambda: free.replace(rules=floors), 5)[0].diagram:
            best, low = min(best, judge.objective(diagram)), level
        else:
            high = level
    return {"objective": best}


def listing(limit: int) -> dict:
    _warm_up()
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
    reached = run_jobs(bisection, [(1 if args.quick else 8,)], 1, "bisection").objective[0]
    print(f"bisection over min_recall on 1-2-2 reaches {reached:.4f}\n")
    print(
        run_jobs(listing, [(100 if args.quick else 1000,)], 1, "near")
        .round(2)
        .to_string(index=False)
    )


if __name__ == "__main__":
    main()
