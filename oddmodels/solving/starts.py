"""The forms that `solve` accepts as a start."""

from __future__ import annotations

from typing import Any

import numpy as np

from oddmodels.core import Diagram, Leaf, Node, Problem, Split, Target
from oddmodels.core.node import between
from oddmodels.errors import InputError
from warmstart.budget import Heuristic


def as_heuristic(start: Any) -> Heuristic | None:
    """The heuristic that `start` is or names; None if it is a ready diagram or a function."""
    if isinstance(start, str):
        from warmstart.heuristics import get_heuristic

        return get_heuristic(start)
    return start if isinstance(start, Heuristic) and not isinstance(start, type) else None


def as_diagram(start: Any, problem: Problem) -> Diagram:
    """A legal diagram from a diagram, a fitted scikit-learn tree, or a function that gives one."""
    made = start(problem) if callable(start) else start
    if hasattr(made, "tree_") and hasattr(made, "classes_"):
        made = _from_sklearn(made, problem)
    if not isinstance(made, Diagram):
        raise InputError(
            "start must be a heuristic or its name, a Diagram, a fitted scikit-learn "
            f"DecisionTreeClassifier, or a function that returns one; got {type(made).__name__}."
        )
    try:
        return problem.place(made)
    except InputError:
        return problem.place(made.simplify())  # may fit once its idle splits are gone


def _from_sklearn(model: Any, problem: Problem) -> Diagram:
    tree, names = model.tree_, list(problem.schema.names)
    columns = [str(name) for name in getattr(model, "feature_names_in_", ())]
    if tree.n_features != len(names):
        raise InputError(
            f"The tree was fitted on {tree.n_features} features and the problem has {len(names)}. "
            "Fit it on problem.X."
        )
    order = [names.index(c) for c in columns] if set(columns) == set(names) else problem.features

    def target(v: int) -> Target:
        if tree.children_left[v] >= 0:
            return int(v)
        return Leaf(problem.class_index(model.classes_[np.argmax(tree.value[v])]))

    nodes = {}
    for v in np.flatnonzero(tree.children_left >= 0).tolist():
        # scikit-learn compares in float32; this threshold divides the samples as it does.
        j, threshold = order[tree.feature[v]], tree.threshold[v]
        column = problem.X[:, j]
        left = column.astype(np.float32).astype(float) <= threshold
        if left.any() and not left.all():
            threshold = between(column[left].max(), column[~left].min())
        sides = target(tree.children_left[v]), target(tree.children_right[v])
        nodes[v] = Node(Split.axis(j, threshold), *sides)
    return problem.diagram(nodes, target(0))
