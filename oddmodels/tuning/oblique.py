"""Diagrams whose splits are regularised planes, or plain ones where a plane earns too little."""

from __future__ import annotations

import copy
import itertools
from dataclasses import replace

import numpy as np

from formulations.rules.groups import counting_unit
from oddmodels.core import Diagram, Leaf, Node, Problem, Split, Target
from oddmodels.core.diagram import route
from oddmodels.core.node import between
from oddmodels.core.ranks import Ranks
from oddmodels.core.regression import RegressionProblem
from oddmodels.core.tables.column import Column
from oddmodels.regression.values import revalued
from oddmodels.tuning.planes import Penalty, Planes

#: Planes are fitted between at most so many classes: the most frequent.
_MOST_CLASSES = 30


def pairwise_diagram(problem: Problem, planes: Planes, penalty: Penalty) -> Diagram:
    """
    Each node rules out one of two classes (Platt, Cristianini and Shawe-Taylor's decision DAG).

    The classes stand in a row, and a node compares the first and the last that are left. So k
    classes need the layers 1, 2, ..., k - 1. If the skeleton is smaller, rare classes are left out.
    """
    skeleton, count = problem.skeleton, 2
    while count <= skeleton.depth and skeleton.widths[count - 1] >= count:
        count += 1
    classes = _most_frequent(problem, count)
    pairs = list(itertools.combinations(range(len(classes)), 2))

    def target(first: int, last: int) -> Target:
        return Leaf(classes[first]) if first == last else pairs.index((first, last))

    nodes = {}
    for u, (a, b) in enumerate(pairs):
        split = planes.between(classes[a], classes[b], penalty)
        node = Node(split, target(a, b - 1), target(a + 1, b))
        nodes[u] = node if len(split.features) > 1 else node.as_axis()
    return problem.place(problem.diagram(nodes, target(0, len(classes) - 1)))


def _most_frequent(problem: Problem, count: int) -> list[int]:
    totals = np.bincount(problem.y, problem.sample_weight, len(problem.classes))
    return sorted(np.argsort(-totals, kind="stable")[: min(count, _MOST_CLASSES)].tolist())


class Projections:
    """
    An oblique problem as an axis-parallel one, with a further feature for each regularised plane.

    A sample's value of that feature is the plane's weighted sum. So the usual searches choose
    between planes and plain splits, and set the thresholds, under the problem's rules.
    """

    def __init__(self, problem: Problem, planes: Planes, penalty: Penalty) -> None:
        self._problem = problem
        if problem.loss:
            fitted = [planes.along_target(penalty)]
        else:
            pairs = itertools.combinations(_most_frequent(problem, len(problem.classes)), 2)
            fitted = [planes.between(*pair, penalty) for pair in pairs]
        self._planes = [plane for plane in fitted if len(plane.features) > 1]
        prefix = "plane of " + max(problem.schema.names, key=len)  # which no column is called
        columns = [Column(f"{prefix} {k}") for k in range(len(self._planes))]
        self._schema = problem.schema.with_columns([*problem.schema.encoding, *columns])
        self._X = np.column_stack([problem.X, *(plane.score(problem.X) for plane in self._planes)])
        self._X.flags.writeable = False

    @staticmethod
    def suit(problem: Problem) -> bool:
        """False if a rule or the objective names features, since planes would hide theirs."""
        return not problem.terms & {"tests", "uses"}

    def extended(self, problem: Problem) -> Problem:
        """The problem, or one with another node cost, over the further features."""
        wider = copy.copy(problem)
        wider.X, wider.schema, wider.splits = self._X, self._schema, "axis"
        return wider

    def restored(self, diagram: Diagram) -> Diagram:
        """A diagram of the extended problem as one with oblique splits."""
        own = len(self._problem.features)

        def restored(node: Node) -> Node:
            if node.split.is_constant or (j := node.split.features[0]) < own:
                return node
            plane = replace(self._planes[j - own], threshold=node.split.threshold)
            return Node(plane, *node.targets)

        nodes = {u: restored(node) for u, node in diagram.nodes.items()}
        return replace(diagram, nodes=nodes, schema=self._problem.schema, counts=None)


def with_plain_splits(problem: Problem, diagram: Diagram, feature_price: float) -> Diagram:
    """Replace each plane by the best plain split, unless it saves the price of its features."""
    mistake = 1.0 if problem.loss else float(np.ptp(problem.cost, axis=1).sum())
    price = feature_price * mistake * counting_unit(problem) / problem.count()
    for u in list(diagram.nodes):
        if u not in diagram.nodes or len(diagram.nodes[u].split.features) < 2:
            continue
        if (node := _best_plain_node(problem, diagram, u)) is not None:
            plain = problem.place(diagram.with_nodes({**diagram.nodes, u: node}, diagram.root))
            saved = problem.objective(plain) - problem.objective(diagram)
            further = len(diagram.nodes[u].split.features) - 1
            if saved <= price * further and problem.meets_rules(plain):
                diagram = plain
    if isinstance(problem, RegressionProblem):  # the leaves may now have other samples
        refitted = revalued(problem, diagram)
        return refitted if problem.meets_rules(refitted) else diagram
    return diagram


def _best_plain_node(problem: Problem, diagram: Diagram, u: int) -> Node | None:
    """The cheapest axis-parallel split for a node, given the rest of the diagram."""
    rows, (negative, positive) = route(diagram, problem.X).rows_at(u), diagram.nodes[u].targets
    rows = rows[problem.sample_weight[rows] > 0]
    if len(rows) < 2:
        return None
    X = problem.X[rows]
    low, high = (
        _costs(problem, diagram, rows, route(diagram, X, v).predicted) for v in (negative, positive)
    )
    order = Ranks(X).order
    values = np.take_along_axis(X.T, order, axis=1)
    moved = (low - high)[order].cumsum(axis=1)[:, :-1]
    totals = np.where(
        values[:, 1:] > values[:, :-1], [high.sum() + moved, low.sum() - moved], np.inf
    )
    if totals.min() == np.inf:
        return None
    is_turned, j, at = np.unravel_index(totals.argmin(), totals.shape)
    split = Split.axis(int(j), between(values[j, at], values[j, at + 1]))
    return Node(split, positive, negative) if is_turned else Node(split, negative, positive)


def _costs(problem: Problem, diagram: Diagram, rows: np.ndarray, leaves: np.ndarray) -> np.ndarray:
    """What these samples cost at these leaves."""
    if not isinstance(problem, RegressionProblem):
        return problem.cost[rows, leaves]
    errors = problem.target[rows] - np.array(diagram.classes)[leaves]
    return problem.weights[rows] * problem.loss(errors / problem.scale)
