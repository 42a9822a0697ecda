"""Moving thresholds that were found on a subsample to where all samples want them."""

from __future__ import annotations

import numpy as np

from oddmodels.core import Diagram, Node, Problem, Split
from oddmodels.core.diagram import route
from oddmodels.core.node import between
from oddmodels.runtime.deadline import Deadline

_NEIGHBOURS = 50  # members of the subsample, on each side of a threshold, that it may cross


def sharpened(
    problem: Problem, cost: np.ndarray, diagram: Diagram, sample: np.ndarray, deadline: Deadline
) -> Diagram:
    """The diagram with each threshold at the cheapest place nearby. It routes few samples."""
    for u in diagram.nodes:
        if deadline.expired():
            break
        node = diagram.nodes[u]
        (j,), threshold = node.split.features, node.split.threshold
        known = np.sort(sample[route(diagram, sample).rows_at(u), j])
        at = known.searchsorted(threshold)
        if not 0 < at < len(known):
            continue
        low, high = known.take([at - _NEIGHBOURS, at + _NEIGHBOURS], mode="clip")
        column = problem.X[:, j].copy()
        rows = np.flatnonzero((column >= low) & (column <= high))
        if len(rows) > 8 * _NEIGHBOURS * len(column) / len(sample):
            continue  # few distinct values, all of which the subsample has seen
        rows = rows[route(diagram, problem.X[rows]).rows_at(u)]
        rows = rows[column[rows].argsort(kind="stable")]
        values, X = column[rows], problem.X[rows]
        negative, positive = (cost[rows, route(diagram, X, v).predicted] for v in node.targets)
        cuts = np.flatnonzero(values[1:] > values[:-1])
        cut = cuts[np.cumsum(negative - positive)[cuts].argmin()]
        moved = Node(Split.axis(j, between(values[cut], values[cut + 1])), *node.targets)
        diagram = diagram.with_nodes({**diagram.nodes, u: moved}, diagram.root)
    return diagram
