"""
Proofs and searches, side by side with another checkout, such as the last release.

Both sides run at once, one on each core. The time of a case is its least CPU time of three runs.
"""

from __future__ import annotations

import argparse
import io
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import oddmodels as om
from benchmarks.common import geometric_mean
from benchmarks.data import QUANTITIES, SHARED, binary, names, parts, quantity, reference, whole

LIMIT, REPEATS = 3.0, 3
Case = tuple[str, Callable[[], float | None]]


def proof(kind: Any, *data: Any, **settings: Any) -> float | None:
    """The optimum, or None if it is not proven in time."""
    result = om.solve(kind(*data, **settings), time_limit=LIMIT)
    return result.objective if result.status == "optimal" else None


def search(heuristic: Any, iterations: int, *data: Any, **settings: Any) -> float:
    budget = om.Budget(iterations=iterations, stagnation=False)
    return heuristic.run(om.Problem(*data, **settings), budget).objective


def listing(*data: Any) -> float:
    return float(om.near_optimal(om.Problem(*data, "1-2"), 0.03, 200).objectives[-1])


def cases() -> Iterator[Case]:
    tree, solved = om.Skeleton.tree, partial(proof, om.Problem)
    for row in reference("binary-trees").sample(40, random_state=0).itertuples():
        data = *binary(row.dataset), tree(row.depth)
        yield "binary trees", partial(solved, *data, split_cost=row.split_cost)
    for name in names()[::4]:
        train = X, y = parts(name)[0]
        yield "numeric trees", partial(solved, *whole(name), tree(3), split_cost=0)
        yield "diagrams", partial(solved, *train, "1-2-4-4-4", alpha=0.5)
        yield "diagrams", partial(solved, *train, "1-2-1", alpha=0.02)
        few = [om.rules.feature_budget(2), om.rules.min_support(10)]
        yield "under rules", partial(solved, *train, "1-2", alpha=0.02, rules=few)
        capped = [om.rules.max_share(y[0], 0.8 * np.mean(y == y[0]))]
        yield "under rules", partial(solved, *train, tree(2), split_cost=0, rules=capped)
        f_score = om.objectives.f_score(y[0])
        yield "F-score", partial(solved, *train, tree(2), split_cost=0, objective=f_score)
        costs = np.random.default_rng(0).normal(size=(len(X), 2)) + np.c_[y == y[0], y != y[0]]
        yield "decisions", partial(proof, om.Problem.from_costs, X, costs, tree(2), split_cost=0)
        yield "local search", partial(search, om.LocalSearch(), 20_000, *train)
        yield "construction", partial(search, om.Construction(), 200, *train)
    for name in ("iris", "balance-scale", "hayes-roth"):
        yield "near-optimal lists", partial(listing, *whole(name))
    for name in names("soct"):
        data = *whole(name, "soct"), tree(3)
        yield "oblique search", partial(search, om.LocalSearch(), 20, *data, splits="oblique")
    for X, y in map(quantity, QUANTITIES):
        for data in ((om.binarise(X, 9).to_numpy(), y, tree(3)), (X, y, tree(2))):
            yield "regression trees", partial(proof, om.RegressionProblem, *data, split_cost=0.001)


def work() -> None:
    """Run every case with the checkout that is on the path, and print a line for each."""
    assert Path(om.__file__).is_relative_to(sys.argv[1])
    for suite, run in cases():
        value, times = None, []
        while len(times) < REPEATS and (value is not None or len(times) < 2):
            began = time.process_time()
            value = run()
            times.append(time.process_time() - began)
        print(json.dumps({"suite": suite, "value": value, "cpu": min(times)}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="a checkout of another version")
    other = parser.parse_args().other
    common = os.environ | {"ODDMODELS_SHARED": str(SHARED), "OPENBLAS_NUM_THREADS": "1"}
    # Both sides get these benchmarks, and each its own library.
    here = Path(__file__).parents[1]
    script = "import benchmarks, sys; sys.path[0] = sys.argv[1]; import benchmarks.against_release"
    command = [sys.executable, "-c", f"{script} as side; side.work()"]
    sides = [
        subprocess.Popen([*command, source], env=common, cwd=here, stdout=subprocess.PIPE)
        for source in (here, other.resolve())
    ]
    ours, theirs = (pd.read_json(io.BytesIO(side.communicate()[0]), lines=True) for side in sides)
    runs = ours.assign(value_other=theirs.value, cpu_other=theirs.cpu)
    print("| Suite | Cases | Finished | By the other | Same value | Mean time | Total time |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for suite, some in runs.groupby("suite", sort=False):
        both = some.dropna()
        same = ((both.value - both.value_other).abs() < 1e-7).sum()
        mean = geometric_mean(both.cpu / both.cpu_other)
        print(
            f"| {suite} | {len(some)} | {some.value.count()} | {some.value_other.count()} | {same} "
            f"| {mean:.2f} | {both.cpu.sum() / both.cpu_other.sum():.2f} |"
        )


if __name__ == "__main__":
    main()
