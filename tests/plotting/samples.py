"""Diagrams that are awkward to draw."""

import numpy as np
import pandas as pd

from oddmodels.core import Leaf, Node, Problem, Skeleton, Split

AWKWARD = ['say "hi"', "<script>alert(1)</script>", "$x^2$ & $y", "back\\slash\\n", "=SUM(A1)&lt;"]
LONG = [
    "mean of the three largest concave portions of the contour (worst)",
    "annual_household_income_before_tax_in_constant_2015_dollars",
    "W" * 45,
    "age",
    "timeSinceLastDonationInMonths",
]


def random_diagram(
    seed, skeleton="1-2-4-4-4", classes=3, names=6, terms=1, leaf_share=0.2, passing=0.0
):
    """A random diagram over random rows, with its counts; and its problem."""
    rng = np.random.default_rng(seed)
    names = [f"x{j}" for j in range(names)] if isinstance(names, int) else names
    classes = list(range(classes)) if isinstance(classes, int) else classes
    skeleton = Skeleton.layered(skeleton) if isinstance(skeleton, str) else skeleton
    X = pd.DataFrame(rng.normal(size=(600, len(names))).round(2), columns=names)
    y = [classes[i % len(classes)] for i in range(len(X))]
    problem = Problem(X, y, skeleton, splits="oblique")
    nodes = {}
    for u in skeleton.nodes:
        targets = [
            int(rng.choice(below))
            if (below := skeleton.children(u, side)) and (u == 0 or rng.random() > leaf_share)
            else Leaf(int(rng.integers(len(classes))))
            for side in (0, 1)
        ]
        features = rng.choice(len(names), terms, replace=False)
        weights = rng.normal(size=terms) if terms > 1 else [1.0]
        nodes[u] = Node(Split(features, weights, round(rng.normal() / 2, 2)), *targets)
        if rng.random() < passing:
            nodes[u] = Node.passing_to(targets[0], int(rng.integers(2)))
    diagram = problem.diagram(nodes)
    # Most rows get the predicted label, so that nodes differ in purity as trained ones do.
    y[2 * len(classes) : 500] = diagram.predict(X).tolist()[2 * len(classes) : 500]
    problem = Problem(X, y, skeleton, splits="oblique")
    return problem.with_counts(diagram), problem
