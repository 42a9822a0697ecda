"""Predicting a million rows, against a scikit-learn tree of the same depth. Target: 1.5 times."""

from __future__ import annotations

import argparse
import math
import time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

from benchmarks.common import OUT
from oddmodels import solve
from oddmodels.core import Diagram, Leaf, Node, Problem, Split, Target

TARGET = 1.5


def copy_of(tree: DecisionTreeClassifier, problem: Problem) -> Diagram:
    """The same tree as a diagram, so that both do the same work."""
    inner = tree.tree_

    def target(v: int) -> Target:
        return Leaf(int(inner.value[v].argmax())) if inner.children_left[v] < 0 else int(v)

    nodes = {
        u: Node(
            Split.axis(inner.feature[u], math.nextafter(inner.threshold[u], math.inf)),
            target(inner.children_left[u]),
            target(inner.children_right[u]),
        )
        for u in range(inner.node_count)
        if inner.children_left[u] >= 0
    }
    return problem.diagram(nodes)


def fastest(models: list[Any], X: Any, repeats: int) -> list[float]:
    """Each model's best time. They take turns, so that a busy moment hits both."""
    best = [math.inf] * len(models)
    for _ in range(repeats):
        for m, model in enumerate(models):
            start = time.perf_counter()
            model.predict(X)
            best[m] = min(best[m], time.perf_counter() - start)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="few rows, to check that it runs")
    quick = parser.parse_args().quick
    size, repeats, widths = (20_000, 1, (10,)) if quick else (1_000_000, 5, (4, 10, 50))

    rows = []
    for width in widths:
        X, y = make_classification(
            5000, width, n_informative=4, n_redundant=0, n_classes=3, flip_y=0.1, random_state=0
        )
        # Exact in float32, which scikit-learn converts to, so that the predictions must agree.
        many = X[np.random.default_rng(0).integers(len(X), size=size)].astype("f4").astype(float)
        names = [f"f{j}" for j in range(width)]
        for form in ("array", "DataFrame"):
            train, test = (
                A if form == "array" else pd.DataFrame(A, columns=names) for A in (X, many)
            )
            problem = Problem(train, y, alpha=0)
            for depth in (None, 3, 5, 8, 12):
                if depth is None:
                    result = solve(
                        problem, solver=None, presolve=False, iterations=5000, time_limit=math.inf
                    )
                    diagram = result.require_diagram()
                tree = DecisionTreeClassifier(max_depth=depth or diagram.depth, random_state=0)
                tree.fit(train, y)
                if depth is not None:
                    diagram = copy_of(tree, problem)
                    if not np.array_equal(diagram.predict(test), tree.predict(test)):
                        raise SystemExit("The copy of the tree predicts differently.")
                ours, theirs = fastest([diagram, tree], test, repeats)
                model = f"tree of depth {depth}" if depth else "diagram 1-2-4-4-4"
                rows.append((model, width, form, len(diagram.nodes), ours, theirs, ours / theirs))

    table = pd.DataFrame(
        rows, columns=["model", "columns", "input", "nodes", "ours", "tree", "ratio"]
    )
    OUT.mkdir(exist_ok=True)
    table.to_csv(OUT / "predict.csv", index=False)
    print(f"Time to predict {size:,} rows, relative to scikit-learn's tree of the same depth.\n")
    print(f"| Model | Input | {' | '.join(f'{width} columns' for width in widths)} |")
    print("|---|---|" + "---:|" * len(widths))
    for (model, form), group in table.groupby(["model", "input"], sort=False):
        print(f"| {model} | {form} | {' | '.join(f'{ratio:.2f}' for ratio in group.ratio)} |")
    worst = table.ratio.max()
    verdict = "missed" if worst > TARGET else "met"
    print(f"\nWorst ratio {worst:.2f}; the target of {TARGET} is {verdict}.")


if __name__ == "__main__":
    main()
