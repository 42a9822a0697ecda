"""Running `solve` and another library on the same tree problem, and comparing their times."""

from __future__ import annotations

import argparse
import subprocess
import time
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import SHARED, shifted_geometric_mean
from oddmodels import Problem, Skeleton, solve
from oddmodels.runtime.child import Child, Ended

#: CPU seconds are shifted by this much, so that trivial cases do not decide a geometric mean.
SHIFT = 0.05
#: A peer that has not answered this long after its own limit is killed.
_GRACE = 5.0
_peer: list[Child] = []


def timed_arguments(description: str | None, seconds: float) -> argparse.ArgumentParser:
    """The flags of the benchmarks that count proofs within a limit."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="a few cases, to see that it runs")
    parser.add_argument("--jobs", type=int, default=1, help="independent one-core processes")
    parser.add_argument("--seconds", type=float, default=seconds, help="the limit of each run")
    return parser


@cache
def binary(name: str) -> tuple[np.ndarray, np.ndarray]:
    """All rows of a set with binary features."""
    table = pd.read_csv(SHARED / "data" / "binary" / f"{name}.csv.gz")
    return table.iloc[:, :-1].to_numpy(), np.unique(table.iloc[:, -1], return_inverse=True)[1]


@cache
def _warm_up() -> None:
    """Load the modules that every run uses. The peers are imported beforehand too."""
    rng = np.random.default_rng(0)
    for X in rng.random((200, 8)), rng.integers(2, size=(200, 40)):
        solve(Problem(X, rng.integers(2, size=200), Skeleton.tree(5)), time_limit=0.5)


def ours(X: Any, y: Any, depth: int, split_cost: float, seconds: float, threads: int = 1) -> dict:
    """The figures of one `solve`. Its time includes making the problem."""
    _warm_up()
    cpu, wall = time.process_time(), time.perf_counter()
    problem = Problem(X, y, Skeleton.tree(depth), split_cost=split_cost)
    result = solve(problem, time_limit=seconds, threads=threads)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    figures = {"objective": result.objective, "bound": result.bound, "cpu": cpu, "wall": wall}
    return figures | {"proven": result.status == "optimal"}


def theirs(peer: str, X: Any, y: Any, depth: int, split_cost: float, seconds: float) -> dict:
    """The figures of "pystreed" or "pycontree". It has a proof if it ends before its limit."""
    if not _peer:
        _peer.append(Child.function(_serve, peer, output=subprocess.DEVNULL))
        _peer[0].receive(120)
    _peer[0].send((X, np.unique(y, return_inverse=True)[1], depth, split_cost, seconds))
    try:
        objective, cpu, wall = _peer[0].receive(seconds + _GRACE)
    except (TimeoutError, Ended):
        _peer.pop().close()
        objective, cpu, wall = np.nan, seconds, seconds
    return {"peer_objective": objective, "peer_cpu": cpu, "peer_proven": wall < 0.99 * seconds}


def _serve(parent: Any, peer: str) -> None:
    library = __import__(peer)
    parent.send("ready")
    while True:
        X, y, depth, split_cost, seconds = parent.receive()
        settings = {"max_depth": depth, "time_limit": seconds}
        if peer == "pystreed":
            task = "cost-complex-accuracy"
            model = library.STreeDClassifier(task, cost_complexity=split_cost, **settings)
        else:
            model = library.ConTree(complexity_cost=split_cost, **settings)
        cpu, wall = time.process_time(), time.perf_counter()
        model.fit(X, y)
        cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
        objective = np.nan
        if wall < 0.99 * seconds:
            splits = model.get_n_leaves() - 1 if peer == "pystreed" else 0
            objective = np.mean(model.predict(X) != y) + split_cost * splits
        parent.send((objective, cpu, wall))


def compare(runs: pd.DataFrame, peer: str) -> None:
    """Print the proofs of both, and the ratio of their times on those of the peer."""
    known = runs[runs.peer_proven]
    print(f"proofs of {len(runs)}: oddmodels {runs.proven.sum()}, {peer} {len(known)}")
    differ = known.proven & ((known.objective - known.peer_objective).abs() > 1e-6)
    print(f"optima on which the two differ: {differ.sum()}")
    for name, some in [("all", known), *((f"depth {d}", g) for d, g in known.groupby("depth"))]:
        own, other = (shifted_geometric_mean(some[c], SHIFT) for c in ("cpu", "peer_cpu"))
        print(
            f"{name}, {len(some)} that {peer} proves: {own:.3f} against {other:.3f} CPU s, "
            f"{(other + SHIFT) / (own + SHIFT):.2f} times its speed with both shifted by {SHIFT} s"
        )
