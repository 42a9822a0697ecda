"""Up to a million rows: errors beside scikit-learn's tree, and the growth of time and memory."""

from __future__ import annotations

import argparse
import math
import resource
import time

import numpy as np

from oddmodels import Problem, solve
from oddmodels.runtime.child import Child, Parent

FEATURES = 20
#: How each label follows from the features and from noise.
LABELS = {
    "one split": lambda X, noise: X[:, 0] > 0,
    "noisy": lambda X, noise: X[:, 0] * X[:, 1] + X[:, 2] + 0.5 * noise > 0,
}


def data(rows: int, labels: str) -> tuple[np.ndarray, np.ndarray]:
    """Normal features and their labels."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, FEATURES))
    return X, LABELS[labels](X, random.normal(size=rows)).astype(int)


def measure(parent: Parent, rows: int, labels: str, seconds: float) -> None:
    """One solve, in a process of its own so that the peak memory is its own."""
    solve(Problem(*data(50, labels), "1"))  # the imports are no part of the growth
    X, y = data(rows, labels)
    began = time.perf_counter()
    problem = Problem(X, y)
    stated = time.perf_counter() - began
    result = solve(problem, time_limit=seconds)
    spent = time.perf_counter() - began - stated
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    diagram = result.require_diagram()
    ready = stated + result.trace.query("objective < 0.45").seconds.min()
    parent.send((problem.errors(diagram), len(diagram.nodes), result.status, ready, spent, peak))


def cart_errors(rows: int, labels: str, nodes: int) -> int:
    """Those of scikit-learn's tree with as many splits, grown best first."""
    from sklearn.tree import DecisionTreeClassifier

    X, y = data(rows, labels)
    tree = DecisionTreeClassifier(max_leaf_nodes=max(nodes, 1) + 1, random_state=0).fit(X, y)
    return int((tree.predict(X) != y).sum())


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="fewer rows, briefly")
    quick = parser.parse_args().quick
    sizes, seconds = ((2_000, 20_000), 0.5) if quick else ((100_000, 1_000_000), 10.0)
    print(
        "| Labels | Rows | Errors | scikit-learn | Nodes | Status | First split | Solve | Memory |"
        "\n|---|--:|--:|--:|--:|---|--:|--:|--:|"
    )
    growth = []
    for labels in LABELS:
        figures = []
        for rows in sizes:
            with Child.function(measure, rows, labels, seconds) as child:
                errors, nodes, status, ready, spent, peak = child.receive()
            figures.append((ready, peak))
            print(
                f"| {labels} | {rows:,} | {errors:,} | {cart_errors(rows, labels, nodes):,} "
                f"| {nodes} | {status} | {ready:.2f} s | {spent:.1f} s | {peak:.2f} GB |",
                flush=True,
            )
        growth.append(np.divide(figures[1], figures[0]))
    allowed = sizes[1] * math.log(sizes[1]) / (sizes[0] * math.log(sizes[0]))
    slower, larger = np.max(growth, axis=0)
    print(
        f"\nTime to the first diagram grows {slower:.1f} times and memory {larger:.1f} times; "
        f"n log n grows {allowed:.1f} times."
    )


if __name__ == "__main__":
    main()
