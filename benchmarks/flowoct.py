"""FlowOCT on binarised iris at depth 2, against odtlearn. Needs: pip install "odtlearn[cbc]"."""

from __future__ import annotations

import time

from odtlearn.flow_oct import FlowOCT

from oddmodels import Problem, Skeleton, binarise, load_dataset, solve


def main() -> None:
    iris = load_dataset("iris")
    X = binarise(iris.X)
    problem = Problem(X, iris.y, Skeleton.tree(2), alpha=0)
    solve(problem, "flowoct")  # loads the libraries

    plain = X.set_axis([f"x{j}" for j in range(X.shape[1])], axis=1)
    began = time.perf_counter()
    peer = FlowOCT(solver="cbc", depth=2, time_limit=600, num_threads=1).fit(
        plain, problem.y.copy()
    )
    theirs = time.perf_counter() - began
    print(f"odtlearn: {(peer.predict(plain) == problem.y).sum()} correct in {theirs:.2f} s")

    for label, options in (
        ("default", {}),
        ("presolve off", {"presolve": False}),
        ("presolve off, cold", {"presolve": False, "start": None}),
    ):
        result = solve(problem, "flowoct", solver="cbc", time_limit=600, **options)
        correct, ratio = result.rows - result.errors, theirs / result.seconds
        print(f"{label}: {correct} correct, {result.status}, {result.seconds:.2f} s, {ratio:.1f}x")


if __name__ == "__main__":
    main()
