"""A first diagram at once, in NumPy alone."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from oddmodels.core import Diagram, Leaf, Node, Problem, Split, Target
from oddmodels.core.node import between
from oddmodels.core.ranks import Ranks
from oddmodels.runtime.deadline import Deadline
from warmstart.sharpen import sharpened
from warmstart.steering import steering_costs

_CELLS = 400_000  # samples x features x classes, beyond which a subsample is used
_FEWEST_ROWS = 500
_TIE = 1e-12


@dataclass
class _Branch:
    """Some samples, with their purest split, and the split that is best if it is the last."""

    members: np.ndarray
    purest: Split | None = None
    purity: float = -np.inf
    last: Split | None = None
    last_worth: float = -np.inf
    children: list[_Branch] = field(default_factory=list)


def greedy(problem: Problem, deadline: Deadline | None = None) -> Diagram:
    """
    A tree within the skeleton, grown by Gini's criterion and pruned by the node costs.

    Where a layer has too few places, the splits that gain most get them. Large data is sampled,
    and the thresholds are then set by all samples. The root is tried even after the deadline.
    Rules are not considered.
    """
    deadline = deadline or Deadline()
    cost = steering_costs(problem)
    grower = _Grower(problem, cost, deadline)
    root = _Branch(np.ones(len(grower.X), dtype=bool))
    layer = [root]
    for depth, width in enumerate(problem.skeleton.widths):
        for branch in layer:
            if branch is root or not deadline.expired():
                grower.find_splits(branch, depth)
        layer.sort(key=lambda branch: -branch.purity)
        for branch in layer[width:]:
            branch.purest = branch.last = None
        for branch in layer:
            if branch.purest:
                branch.children = grower.sides(branch, branch.purest)
        layer = [child for branch in layer for child in branch.children]
    top = grower.prune(root, 0)[1]
    diagram = problem.diagram(grower.nodes, top)
    if grower.X is not problem.X:
        diagram = sharpened(problem, cost, diagram, grower.X, deadline)
    return problem.place(diagram)


class _Grower:
    """Works on *worth*: what predicting a class for a sample saves over its dearest class."""

    def __init__(self, problem: Problem, cost: np.ndarray, deadline: Deadline) -> None:
        (rows, features), classes = problem.X.shape, len(problem.classes)
        size = min(rows, max(_FEWEST_ROWS, _CELLS // (features * classes)))
        self.X = problem.X
        if size < rows:
            sample = np.sort(np.random.default_rng(0).choice(rows, size, replace=False))
            self.X, cost = self.X[sample], cost[sample] * (rows / size)
        self.nodes: dict[int, Node] = {}
        self._worth = np.ascontiguousarray(cost.T)
        self._worth = self._worth.max(axis=0) - self._worth
        self._node_cost = [problem.node_cost[layer.start] for layer in problem.skeleton.layers]
        self._deadline = deadline
        self._order = Ranks(self.X).order.astype(np.intp)
        self._columns = np.arange(features)[:, None]
        self._step = max(1, _CELLS // (size * classes))

    def find_splits(self, branch: _Branch, depth: int) -> None:
        """Try every threshold, unless no split could earn its cost."""
        worth = self._worth.compress(branch.members, axis=1)
        total = worth.sum(axis=1)
        if worth.max(axis=0).sum() - total.max() <= self._node_cost[depth] + _TIE:
            return
        final = depth + 1 == len(self._node_cost)
        before = total.max() if final else float(_purity(total))
        for start in range(0, len(self._order), self._step):
            if branch.purest and self._deadline.expired():
                break
            order = self._order[start : start + self._step]
            order = order[branch.members.take(order)].reshape(len(order), -1)
            values = self.X.take(
                order * self.X.shape[1] + self._columns[start : start + self._step]
            )
            features, cuts = np.nonzero(values[:, 1:] > values[:, :-1])
            if not len(cuts):
                continue
            running = self._worth.take(order, axis=1).cumsum(axis=2).reshape(len(total), -1)
            low = running.take(features * order.shape[1] + cuts, axis=1)
            high = total[:, None] - low
            worths = low.max(axis=0) + high.max(axis=0)
            purities = worths if final else _purity(low) + _purity(high)
            at = purities.argmax(), worths.argmax()
            splits = [
                Split.axis(start + j, between(values.item(j, cut), values.item(j, cut + 1)))
                for j, cut in ((features.item(k), cuts.item(k)) for k in dict.fromkeys(at))
            ]
            if (gain := purities[at[0]] - before) > branch.purity:
                branch.purest, branch.purity = splits[0], gain
            if worths[at[1]] > branch.last_worth:
                branch.last, branch.last_worth = splits[-1], worths[at[1]]

    def sides(self, branch: _Branch, split: Split) -> list[_Branch]:
        """The samples on each side of a split."""
        positive = split.is_positive(self.X)
        return [_Branch(branch.members & ~positive), _Branch(branch.members & positive)]

    def prune(self, branch: _Branch, depth: int) -> tuple[float, Target]:
        """The best of a leaf, one last split and the subtree: its worth less its nodes' costs."""
        total = self._worth @ branch.members
        label = int(total.argmax())
        best: tuple[float, Target] = total.item(label), Leaf(label)
        if branch.purest and branch.last:
            options = [(branch.purest, branch.children)]
            if branch.last is not branch.purest:
                options.insert(0, (branch.last, self.sides(branch, branch.last)))
            for split, children in options:
                (low, negative), (high, positive) = (self.prune(c, depth + 1) for c in children)
                if (worth := low + high - self._node_cost[depth]) > best[0] + _TIE:
                    # Numbered from 1, as no number may pass for a place in the skeleton.
                    best = worth, (u := len(self.nodes) + 1)
                    self.nodes[u] = Node(split, negative, positive)
        return best


def _purity(worth: np.ndarray) -> np.ndarray:
    """The total worth less its Gini impurity, over the first axis."""
    return (worth * worth).sum(axis=0) / np.maximum(worth.sum(axis=0), _TIE)
