"""
Certificates of proven results: how many are written in 20 s and checked in 60 s, and their size.

"binary" has the seeded 120 trees of Keegan et al., "numeric" the reference trees of depth 2, and
"diagrams" those reference diagrams that `solve` proves within 3 s. Times are CPU seconds.
"""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import oddmodels as om
from benchmarks import data
from benchmarks.common import arguments, run_jobs, timed_solve

#: The limits of writing and of checking.
WRITE, CHECK = 20, 60


def cases(suite: str) -> Iterator[tuple]:
    if suite == "binary":
        for row in data.reference("binary-trees").sample(120, random_state=0).itertuples():
            yield row.dataset, om.Skeleton.tree(row.depth), {"split_cost": row.split_cost}
    elif suite == "numeric":
        for name in data.reference("optimal-trees").query("depth == 2").dataset:
            yield name, om.Skeleton.tree(2), {"alpha": 0}
    else:
        for row in data.reference("diagrams").itertuples():
            yield row.dataset, "1-2-4-4-4", {"alpha": row.alpha}


def run(suite: str, name: str, skeleton: om.Skeleton, price: dict) -> dict:
    X, y = data.binary(name) if suite == "binary" else data.parts(name)[0]
    problem = om.Problem(X, y, skeleton, **price)
    result, figures = timed_solve(lambda: problem, 3 if suite == "diagrams" else 20)
    row = {"dataset": name, "skeleton": str(skeleton), **price, "features": X.shape[1]}
    row |= {"proven": figures["proven"], "solve": figures["cpu"], "certified": False}
    if not figures["proven"]:
        return row
    with tempfile.TemporaryDirectory() as folder:
        path, began = Path(folder, "proof.cert"), time.process_time()
        om.certify(problem, result, path, time_limit=WRITE, progress=False)
        written = time.process_time()
        report = om.verify(path, X, y)
        row |= {"write": written - began, "check": time.process_time() - written}
        row |= {"kB": path.stat().st_size / 1000, "share": report.bound / (report.objective or 1)}
    assert abs(report.objective - result.objective) < 1e-9
    return row | {"certified": report.optimal and row["check"] <= CHECK}


def main() -> None:
    args = arguments(__doc__, ["binary", "numeric", "diagrams"])
    chosen = [(args.suite, *case) for case in cases(args.suite)][:: 20 if args.quick else 1]
    runs = run_jobs(run, chosen, args.jobs, f"certificates-{args.suite}").query("proven")
    runs["write / (10 solves + 1 s)"] = runs.write / (10 * runs.solve + 1)
    done = runs[runs.certified]
    print(f"certified: {len(done)} of {len(runs)} proven")
    print(done[["write", "check", "kB"]].agg(["median", "max"]).round(2).to_string())
    print(f"median of {runs.columns[-1]}: {runs.iloc[:, -1].median():.2f}")
    print("\nnot certified:", runs[~runs.certified].round(3).to_string(index=False), sep="\n")


if __name__ == "__main__":
    main()
