"""
Trees on six binarised sets, beside pystreed: under statistical parity, and for the best F1 score.

Parity is within 0.02, at depths 2 and 3, and F1 is at depth 3. Both are recounted from `predict`.
"""

from __future__ import annotations

import subprocess

import numpy as np
import pandas as pd

from benchmarks.common import reference, run_jobs, whole
from benchmarks.fair_peer import LIMIT, fit
from benchmarks.peers import timed_arguments
from benchmarks.rules import timed
from oddmodels import Problem, Skeleton, objectives, rules
from oddmodels.runtime.child import Child, Ended

#: The column that defines the groups, and the value from which a row is in the second.
GROUPS = {
    "statlog-german-credit": (36, 25),
    "credit-approval": (9, None),
    "pima-indians-diabetes": (7, 30),
    "mammographic-mass": (1, 55),
    "heart-disease-cleveland": (1, None),
    "indian-liver-patient": (0, 45),
}
#: The peer is killed this long after its own limit.
_GRACE = 10.0


def binarised(name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each other column against its quartiles, the class, and the group."""
    (X, y), (column, least) = whole(name), GROUPS[name]
    group = X[:, column] >= (X[:, column].max() if least is None else least)
    features = [
        x > cut
        for x in np.delete(X, column, axis=1).T
        for cut in np.unique(np.quantile(x, [0.25, 0.5, 0.75], method="lower"))
        if cut < x.max()
    ]
    return np.column_stack(features).astype(int), (y > y.min()).astype(int), group.astype(int)


def job(task: str, dataset: str, depth: int, seconds: float) -> dict:
    X, y, group = binarised(dataset)

    def figures(predicted: np.ndarray) -> dict:
        if task == "f1":
            return {"score": 2 * (predicted & y).sum() / (predicted.sum() + y.sum())}
        disparity = abs(predicted[group == 0].mean() - predicted[group == 1].mean())
        return {"score": (predicted != y).sum(), "disparity": disparity}

    parity = {"rules": [rules.statistical_parity(group, LIMIT)]}
    wish = parity if task == "parity" else {"objective": objectives.f_score(1)}
    result, row = timed(lambda: Problem(X, y, Skeleton.tree(depth), alpha=0, **wish), seconds)
    row = {"task": task, "dataset": dataset, "depth": depth} | row | figures(result.predict(X))
    case = (task, X, y, group, depth, seconds)
    with Child.function(fit, *case, output=subprocess.DEVNULL) as peer:
        peer.receive(120)
        try:
            predicted, cpu, proven = peer.receive(seconds + _GRACE)
        except (TimeoutError, Ended):
            return row | {"peer_score": np.nan, "peer_cpu": seconds, "peer_proven": False}
    return row | {"peer_score": figures(predicted)["score"], "peer_cpu": cpu, "peer_proven": proven}


def _show(runs: pd.DataFrame) -> None:
    print(runs.drop(columns="task").dropna(axis=1, how="all").round(4).to_string(index=False))
    known = runs[runs.peer_proven]
    differ = (known.score - known.peer_score).abs() > 1e-9
    print(f"proofs of {len(runs)}: oddmodels {runs.proven.sum()}, pystreed {len(known)}")
    print(f"optima on which the two differ: {differ.sum()}")
    print(f"CPU s on pystreed's proofs: {known.cpu.sum():.2f} against {known.peer_cpu.sum():.2f}")


def main() -> None:
    args = timed_arguments(__doc__, 60).parse_args()
    table = reference("fair-trees")[["dataset", "depth", "errors"]]
    cases = [("parity", name, depth) for name, depth, _ in table.itertuples(index=False)]
    cases += [("f1", name, 3) for name in GROUPS]
    cases = [(*case, args.seconds) for case in (cases[3::6] if args.quick else cases)]
    runs = run_jobs(job, cases, args.jobs, "fair-trees")
    fair = runs[runs.task == "parity"].merge(table)
    _show(fair)
    good = (fair.score <= fair.errors) & (fair.disparity <= LIMIT + 1e-9)
    print(f"fair, with the table's errors or fewer: {good.sum()} of {len(fair)}\n")
    _show(runs[runs.task == "f1"])


if __name__ == "__main__":
    main()
