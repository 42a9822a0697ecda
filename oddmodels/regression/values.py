"""The best values for splits that are given."""

from __future__ import annotations

import numpy as np

from oddmodels.core import Diagram
from oddmodels.core.diagram import route
from oddmodels.core.prediction import exits
from oddmodels.core.regression import RegressionProblem, with_exit_values
from oddmodels.regression.clusters import Clusters


def revalued(problem: RegressionProblem, diagram: Diagram) -> Diagram:
    """
    The same splits, placed, with each exit at the mean or median of its samples.

    If that makes too many values, exits share them. They are grouped by clustering their own
    values, which is best under squared loss, or else as they were if that is better.
    """
    loss, y, weights = problem.loss, problem.target, problem.weights
    leaves, taken = exits(diagram), route(diagram, problem.X).rows
    rows = {arc: taken.get(arc, np.arange(len(y))) for arc in leaves}
    rows = {arc: some for arc, some in rows.items() if weights[some].any()}

    def shared(labels: np.ndarray) -> tuple[float, list[float]]:
        """The loss and each exit's value, if exits with the same label have one value."""
        estimates, groups = np.full(len(y), problem.centre), list(rows.values())
        for label in np.unique(labels):
            some = np.concatenate([groups[e] for e in np.flatnonzero(labels == label)])
            estimates[some] = loss.centre(y[some], weights[some])
        return problem.relative_loss(estimates), [estimates[some[0]] for some in groups]

    values, most = shared(np.arange(len(rows)))[1], len(problem.classes)
    if len(set(values)) > most:
        own, mass = problem.scaled(values), np.array([weights[r].sum() for r in rows.values()])
        centres = Clusters(own, mass, loss).centres(most)
        nearest = np.abs(np.subtract.outer(own, centres)).argmin(axis=1)
        groupings = nearest, np.array([leaves[arc] for arc in rows])
        values = min(shared(labels) for labels in groupings if len(set(labels)) <= most)[1]

    chosen = dict(zip(rows, values))
    for u, side in leaves.keys() - rows.keys():
        # An exit without samples adds no value, and differs from its sibling to keep its node's
        # test.
        others = [value for value in values if value != chosen.get((u, 1 - side))] or values
        chosen[u, side] = min(others, key=lambda value: abs(value - problem.centre))
    return problem.place(with_exit_values(diagram, chosen))
