"""The best values for splits that are given."""

from __future__ import annotations

import math

import numpy as np

from oddmodels.core import Diagram
from oddmodels.core.diagram import route
from oddmodels.core.monotone import reversals
from oddmodels.core.prediction import exits
from oddmodels.core.regression import RegressionProblem, with_exit_values
from oddmodels.core.thresholds import pinned_splits
from oddmodels.regression.clusters import Clusters

#: The most times that values are pooled, times the diagram's nodes.
_POOLINGS = 500


def revalued(problem: RegressionProblem, diagram: Diagram) -> Diagram:
    """
    The same splits, placed, with each exit at the mean or median of its samples.

    If that makes too many values, exits share them. They are grouped by clustering their own
    values, which is best under squared loss, or else as they were if that is better. Exits whose
    values break a monotone rule are pooled, two at a time, for a while.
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

    for _ in range(1 + _POOLINGS // (1 + len(diagram.nodes))):
        placed = _with_values(problem, diagram, dict(zip(rows, values)))
        if not (clash := _reversed_values(problem, placed) & set(values)):
            return placed
        labels = np.unique(values, return_inverse=True)[1]
        labels[np.isin(values, list(clash))] = len(values)
        if (pooled := shared(labels)[1]) == values:
            return placed
        values = pooled
    return placed


def _reversed_values(problem: RegressionProblem, diagram: Diagram) -> set[float]:
    """Two values whose exits break a monotone rule, or none."""
    if problem.rule_rows.monotone and len(diagram.nodes) < 16:
        diagram = problem.adjusted(problem.route(diagram)).diagram
    for _, demand in problem.rule_rows.monotone:
        for pair in reversals(diagram, demand):
            return {diagram.classes[exits(diagram)[path[-1]]] for path in pair.paths}
    return set()


def _with_values(
    problem: RegressionProblem, diagram: Diagram, chosen: dict[tuple[int, int], float]
) -> Diagram:
    """The placed diagram, given the values of the exits that have samples."""
    values = list(chosen.values())
    for u, side in exits(diagram).keys() - chosen.keys():
        # An exit without samples adds no value, and differs from its sibling to keep its node's
        # test.
        others = [value for value in values if value != chosen.get((u, 1 - side))] or values
        chosen[u, side] = min(others, key=lambda value: abs(value - problem.centre))
    for u in pinned_splits(problem, problem.rule_rows):
        # Two exits of one value would make the node pass through, and lose its test.
        if (u, 1) in chosen and chosen.get((u, 0)) == chosen[u, 1]:
            chosen[u, 1] = math.nextafter(chosen[u, 1], math.inf)
    return problem.place(with_exit_values(diagram, chosen))
