"""Among diagrams of equal objective, the one whose splits leave the widest margins."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from oddmodels.core import Diagram, Leaf, Node, Problem, Split, Target
from oddmodels.core.node import between
from oddmodels.core.ranks import Ranks
from oddmodels.native import margins as native
from oddmodels.runtime.memory import require_libraries

#: Other splits are tried if that reads at most so many values. Larger data leaves hardly any ties.
_MOST_VISITS = 30_000_000


class _Data(NamedTuple):
    """
    A problem as the inner loops read it.

    Attributes
    ----------
    order
        As in `Ranks`. If it is empty, no sample changes its side.
    cost
        By sample and class. If it is empty, no sample changes its prediction.
    """

    samples: int
    features: int
    classes: int
    values: np.ndarray
    weight: np.ndarray
    order: np.ndarray
    cost: np.ndarray


class Widened(NamedTuple):
    """A diagram, and whether it may have a split that changes no prediction."""

    diagram: Diagram
    may_be_idle: bool = True


def widest_axis_splits(problem: Problem, diagram: Diagram, keep_routing: bool) -> Widened:
    """
    Give each node, from the root down, the widest of the splits that keep the objective.

    A split's margin is the gap that it lies in, as a share of the feature's range at its node.
    Under rules, in regression or with an objective of one's own, the predictions are kept too.
    """
    # At each node of its path, a sample is also sent down the rest of the diagram.
    visits = max(problem.X.size * len(diagram.nodes), len(problem.X) * diagram.depth**2)
    keep_routing = keep_routing or visits > _MOST_VISITS
    keeps_predictions = keep_routing or problem.loss or problem.terms
    data = _Data(
        samples=len(problem.X),
        features=len(problem.features),
        classes=len(problem.classes),
        values=np.ascontiguousarray(problem.X),
        weight=np.ascontiguousarray(problem.sample_weight, float),
        order=np.empty(0, np.int32) if keep_routing else Ranks(problem.X).order,
        cost=np.empty(0) if keeps_predictions else np.ascontiguousarray(problem.cost),
    )
    numbers = list(diagram.nodes)
    places = {u: place for place, u in enumerate(numbers)}

    def as_native(node: Node) -> native.Node:
        split = node.split
        targets = [~v.index if isinstance(v, Leaf) else places[v] for v in node.targets]
        if split.is_constant:
            threshold = -math.inf if split.constant_side else math.inf
            return native.Node(native.NO_FEATURE, threshold, targets)
        return native.Node(split.features[0], split.threshold, targets)

    def target(code: int) -> Target:
        return Leaf(~code) if code < 0 else numbers[code]

    before = list(map(as_native, diagram.nodes.values()))
    widening = native.Widening(data, before)
    widening.run()
    changed = {
        u: Node(Split.axis(new.feature, new.threshold), *map(target, new.targets))
        for u, old, new in zip(numbers, before, widening.nodes)
        if (old.feature, old.threshold, old.targets) != (new.feature, new.threshold, new.targets)
    }
    wider = diagram.with_nodes({**diagram.nodes, **changed}, diagram.root) if changed else diagram
    return Widened(wider, widening.has_idle_node or not problem.sample_weight.all())


def widest_planes(problem: Problem, diagram: Diagram, all_features: bool) -> Diagram:
    """The same routing with each split at its maximum margin, on its own features or on all."""
    routing, nodes = problem.route(diagram), dict(diagram.nodes)
    for u, node in diagram.nodes.items():
        sides = routing.rows[u, 0], routing.rows[u, 1]
        negative, positive = (some[problem.sample_weight[some] > 0] for some in sides)
        split: Split | None = None
        if not len(negative) or not len(positive):
            continue
        if node.split.is_axis and not all_features:
            column = problem.X[:, (j := node.split.features[0])]
            split = Split.axis(j, between(column[negative].max(), column[positive].min()))
        else:
            require_libraries("scipy.linalg")
            from oddmodels.core.geometry.hyperplanes import widest_split

            features = None if all_features else node.split.features
            split = widest_split(problem.X, negative, positive, features)
        nodes[u] = Node(split or node.split, *node.targets)
    return diagram.with_nodes(nodes, diagram.root)
