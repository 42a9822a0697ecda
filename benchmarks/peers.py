"""
Proofs of optimal trees beside pystreed and pycontree, on one thread each.

`TASKS` has one line for each kind of problem. Times are CPU seconds of the whole call, and ours
include making the problem. Each side's objective is worked out here from its predictions.

With --deep it counts the errors of trees of depth 5 to 7 after 10 s, beside anytime ConTree.
"""

from __future__ import annotations

import argparse
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import oddmodels as om
from benchmarks import data
from benchmarks.common import OUT, geometric_mean, load_libraries
from oddmodels.runtime.child import Child, Ended

PARITY_LIMIT = 0.02
#: A case is hard if the peer needs this many seconds. Easier ones count with the best of 3 runs.
HARD = 0.1
#: A peer that has not answered this long after its own limit is killed.
GRACE = 5.0


@dataclass(frozen=True)
class Case:
    """One tree problem. For a policy, `y` has a cost for each sample and treatment."""

    name: str
    X: np.ndarray
    y: np.ndarray
    depth: int
    split_cost: float = 0.0
    group: np.ndarray | None = None

    def problem(self, kind: Callable[..., Any] = om.Problem, **settings: Any) -> Any:
        tree = om.Skeleton.tree(self.depth)
        return kind(self.X, self.y, tree, split_cost=self.split_cost, **settings)


def binary_cases() -> Iterator[Case]:
    """A seeded 120 of the cases of Keegan et al."""
    for row in data.reference("binary-trees").sample(120, random_state=0).itertuples():
        yield Case(row.dataset, *data.binary(row.dataset), row.depth, row.split_cost)


def numeric_cases() -> Iterator[Case]:
    for row in data.reference("optimal-trees").itertuples():
        X, y = data.parts(row.dataset)[0]
        yield Case(row.dataset, X, np.unique(y, return_inverse=True)[1], row.depth)


def grouped_cases() -> Iterator[Case]:
    for name in data.GROUPS:
        X, y, group = data.grouped(name)
        yield from (Case(name, X, y, depth, group=group) for depth in (2, 3))


def policy_cases() -> Iterator[Case]:
    for name in data.names("binary"):
        X = data.binary(name)[0]
        for treatments in (2, 3):
            costs = data.treatment_costs(X, treatments, seed=treatments)
            yield from (Case(name, X, costs, depth) for depth in (2, 3))


def regression_cases() -> Iterator[Case]:
    for name in data.QUANTITIES:
        X, y = data.quantity(name)
        yield from (Case(name, om.binarise(X, 9).to_numpy(), y, depth, 0.001) for depth in (2, 3))


def error_rate(case: Case, predicted: np.ndarray) -> float:
    return np.mean(predicted != case.y)


def fair_error_rate(case: Case, predicted: np.ndarray) -> float:
    disparity = abs(predicted[case.group == 0].mean() - predicted[case.group == 1].mean())
    return error_rate(case, predicted) if disparity <= PARITY_LIMIT + 1e-9 else np.inf


@dataclass(frozen=True)
class Task:
    """A kind of problem: its cases, how each library states one, and the loss of predictions."""

    cases: Callable[[], Iterator[Case]]
    problem: Callable[[Case], Any]
    peer: str
    estimator: Callable[..., Any]
    loss: Callable[[Case, np.ndarray], float]
    peer_features: Callable[[Case], np.ndarray] = lambda case: case.X


TASKS = {
    "binary": Task(
        binary_cases,
        Case.problem,
        "pystreed",
        lambda peer, case, **limits: peer.STreeDClassifier(
            "cost-complex-accuracy", cost_complexity=case.split_cost, **limits
        ),
        error_rate,
    ),
    "numeric": Task(
        numeric_cases,
        Case.problem,
        "pycontree",
        lambda peer, case, **limits: peer.ConTree(complexity_cost=0.0, **limits),
        error_rate,
    ),
    "parity": Task(
        grouped_cases,
        lambda case: case.problem(rules=[om.rules.statistical_parity(case.group, PARITY_LIMIT)]),
        "pystreed",
        lambda peer, case, **limits: peer.STreeDGroupFairnessClassifier(
            discrimination_limit=PARITY_LIMIT, **limits
        ),
        fair_error_rate,
        peer_features=lambda case: np.column_stack([case.group, case.X]),
    ),
    "f1": Task(
        grouped_cases,
        lambda case: case.problem(objective=om.objectives.f_score(1)),
        "pystreed",
        lambda peer, case, **limits: peer.STreeDClassifier("f1-score", **limits),
        lambda case, predicted: 1 - 2 * (predicted & case.y).sum() / (predicted + case.y).sum(),
    ),
    "policy": Task(
        policy_cases,
        lambda case: case.problem(om.Problem.from_costs),
        "pystreed",
        lambda peer, case, **limits: peer.STreeDInstanceCostSensitiveClassifier(**limits),
        lambda case, predicted: case.y[np.arange(len(predicted)), predicted].mean(),
    ),
    "regression": Task(
        regression_cases,
        lambda case: case.problem(om.RegressionProblem),
        "pystreed",
        lambda peer, case, **limits: peer.STreeDRegressor(
            cost_complexity=case.split_cost, **limits
        ),
        lambda case, predicted: np.mean((predicted - case.y) ** 2) / case.y.var(),
    ),
}


def ours(task: Task, case: Case, seconds: float) -> tuple[float, float]:
    """The proven optimum, or NaN, and the CPU seconds."""
    began = time.process_time()
    result = om.solve(task.problem(case), time_limit=seconds, progress=False)
    cpu = time.process_time() - began
    if result.status != "optimal":
        return np.nan, cpu
    return task.loss(case, result.predict(case.X)) + case.split_cost * result.nodes, cpu


def serve(parent: Any, task: Task) -> None:
    """The peer's process. A run that ends before its limit counts as a proof."""
    library = __import__(task.peer)
    parent.send("ready")
    while True:
        case, seconds = parent.receive()
        model = task.estimator(library, case, max_depth=case.depth, time_limit=seconds)
        X = task.peer_features(case)
        cpu, wall = time.process_time(), time.perf_counter()
        model.fit(X, case.y)
        cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
        optimum = np.nan
        if wall < 0.99 * seconds:
            splits = model.get_n_leaves() - 1 if case.split_cost else 0
            optimum = task.loss(case, model.predict(X)) + case.split_cost * splits
        parent.send((optimum, cpu))


class Peer:
    """The other library, in a process that is started again whenever it has to be killed."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.process: Child | None = None

    def __call__(self, case: Case, seconds: float) -> tuple[float, float]:
        if self.process is None:
            self.process = Child.function(serve, self.task, output=subprocess.DEVNULL)
            self.process.receive(120)
        self.process.send((case, seconds))
        try:
            return self.process.receive(seconds + GRACE)
        except (TimeoutError, Ended):
            self.close()
            return np.nan, seconds

    def close(self) -> None:
        if self.process is not None:
            self.process.close()
        self.process = None


def timed(run: Callable[[], tuple[float, float]]) -> tuple[float, float]:
    optimum, cpu = run()
    return optimum, min(cpu, run()[1], run()[1]) if cpu < HARD else cpu


def measure(name: str, seconds: float, step: int) -> pd.DataFrame:
    """Both sides on every `step`-th case. A first case of 20 samples gives the fixed cost."""
    task, rows = TASKS[name], []
    cases, peer = list(task.cases())[::step], Peer(task)
    first = cases[0]
    few = np.linspace(0, len(first.X) - 1, 20).astype(int)
    group = None if first.group is None else np.arange(20) % 2
    tiny = Case("fixed cost", first.X[few, :4], first.y[few], 1, first.split_cost, group)
    ours(task, first, 1), ours(task, tiny, 1)  # loads the libraries
    for case in [tiny, *cases]:
        figures = *timed(lambda: ours(task, case, seconds)), *timed(lambda: peer(case, seconds))
        row = dict(zip(["optimum", "cpu", "peer_optimum", "peer_cpu"], figures))
        rows.append({"name": case.name, "depth": case.depth} | row)
    peer.close()
    return pd.DataFrame(rows)


def report(name: str, runs: pd.DataFrame) -> int:
    """Print a line for all cases and one for each depth; return the optima that differ."""
    fixed, runs = runs.iloc[0], runs.iloc[1:]
    for depth, some in [("all", runs), *runs.groupby("depth")]:
        known = some.dropna(subset="peer_optimum")
        speeds = [
            f"{geometric_mean(part.peer_cpu / part.cpu):.1f} ({len(part)})" if len(part) else ""
            for part in (known[known.peer_cpu < HARD], known[known.peer_cpu >= HARD])
        ]
        print(
            f"| {name} | {depth} | {len(some)} | {some.optimum.count()} / {len(known)} "
            f"| {' | '.join(speeds)} | {known.cpu.sum():.2f} / {known.peer_cpu.sum():.2f} "
            f"| {1000 * fixed.cpu:.1f} / {1000 * fixed.peer_cpu:.1f} |",
            flush=True,
        )
    return ((runs.optimum - runs.peer_optimum).abs() > 1e-6).sum()


def deep_trees(quick: bool) -> bool:
    """Print both sides' errors. True if ours are ever more."""
    import pytrees

    load_libraries()
    print("| Set | Depth | Our errors | Anytime ConTree's |")
    is_behind = False
    for name in data.names("deep")[: 1 if quick else None]:
        X, y = data.deep(name)
        for depth in (5,) if quick else (5, 6, 7):
            result = om.solve(Case(name, X, y, depth).problem(), time_limit=10, progress=False)
            settings = {"use_lds": True, "sort_by_heuristic": True, "split_selection": "first"}
            peer = pytrees.ConTreeClassifier(max_depth=depth, max_time=10, **settings).fit(X, y)
            errors, theirs = ((model.predict(X) != y).sum() for model in (result, peer))
            print(f"| {name} | {depth} | {errors:,} | {theirs:,} |", flush=True)
            is_behind |= bool(errors > theirs)
    return is_behind


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--seconds", type=float, default=20, help="the limit of each run")
    parser.add_argument("--quick", action="store_true", help="a few cases, to see that it runs")
    parser.add_argument("--deep", action="store_true", help="deep trees, in place of the tasks")
    args = parser.parse_args()
    if args.deep:
        return deep_trees(args.quick)
    OUT.mkdir(exist_ok=True)
    print(
        "Pairs are oddmodels / peer. Speeds are the peer's time over ours, with the case count.\n\n"
        "| Task | Depth | Cases | Proven | Speed, easy | Speed, hard | CPU s | Fixed cost, ms |"
    )
    differ = 0
    for name in args.tasks:
        runs = measure(name, args.seconds, step=50 if args.quick else 1)
        runs.to_csv(OUT / f"peers-{name}.csv", index=False)
        differ += report(name, runs)
    print(f"\noptima on which the two differ: {differ}")
    return bool(differ)


if __name__ == "__main__":
    raise SystemExit(main())
