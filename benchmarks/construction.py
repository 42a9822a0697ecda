"""The thesis's construction: its speed against scikit-learn's tree, and one second of restarts."""

from __future__ import annotations

import argparse
import timeit
from collections.abc import Callable

import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from benchmarks.common import names, parts, reference, run_jobs, shifted_geometric_mean
from oddmodels import Budget, Construction, Problem


def measure(name: str, seconds: float, repeats: int) -> dict:
    """Best-of-`repeats` times on one training part, and the multistart's objective."""
    X, y = parts(name)[0]
    greedy, once = Construction(random_splits=False), Budget(iterations=1)
    # Rows are sorted once per problem, so each timed run gets a new one and pays for its sort.
    fresh = [Problem(X, y) for _ in range(repeats)]
    problem = Problem(X, y)
    greedy.run(problem, once)

    def fastest(call: Callable[[], object]) -> float:
        return min(timeit.repeat(call, number=1, repeat=repeats))

    tree = DecisionTreeClassifier(criterion="entropy", max_depth=5)
    found = Construction().run(Problem(X, y), Budget(seconds, stagnation=False))
    assert found.diagram is not None
    return {
        "dataset": name,
        "tree": fastest(lambda: tree.fit(X, y)),
        "with_sort": fastest(lambda: greedy.run(fresh.pop(), once)),
        "presorted": fastest(lambda: greedy.run(problem, once)),
        "objective": problem.objective(found.diagram),
        "restarts": found.iterations,
    }


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="four sets, briefly")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    sets, settings = (names()[::14], (0.05, 3)) if args.quick else (names(), (1.0, 15))
    rows = run_jobs(measure, [(name, *settings) for name in sets], args.jobs, "construction")
    rows = pd.merge(rows, reference("diagrams").query("alpha == 0.1"), on="dataset")
    print(
        f"| On {len(rows)} sets, skeleton 1-2-4-4-4, alpha 0.1 | Measured | Target |\n|---|---|---|"
    )
    for column, label in (("with_sort", "sorting included"), ("presorted", "presorted")):
        ratio = shifted_geometric_mean(rows.tree / rows[column])
        print(f"| Speed over a depth-5 entropy tree, {label} | {ratio:.2f}x | at least 2x |")
    print(
        f"| Mean objective after {settings[0]} s | {rows.objective.mean():.4f} | at most 0.1510 |"
    )
    print(f"| The authors' code after 10 s | {rows.authors_objective.mean():.4f} | |")
    print(f"| Median restarts | {rows.restarts.median():,.0f} | |")


if __name__ == "__main__":
    main()
