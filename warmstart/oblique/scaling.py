"""Between the user's units and the search's: scaled features, and diagrams as arrays."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np

from oddmodels.core import Diagram, Leaf, Node, Problem, Split, Target
from oddmodels.core.diagram import Routing
from oddmodels.core.geometry.residuals import residual_weights
from oddmodels.core.node import between
from oddmodels.runtime.effort import Spend
from warmstart.oblique.data import Data
from warmstart.oblique.working_diagram import WorkingDiagram
from warmstart.steering import regrets

#: Matrix entries handled between two calls of `spend`.
CHUNK = 2**17
#: Samples from which the centre and scale of a feature are estimated.
SUBSET = 1000
#: Scaled values are clipped here, so that their squares stay finite.
LIMIT = 1e30

_BY_NODE = {"used", "visits", "tests"}


@dataclass(frozen=True, eq=False)
class Scaling:
    """
    The features as ``Z = (X - centre) / scale``.

    Centre and scale are medians over distinct values, so neither outliers nor a common filler value
    flatten the rest. Z has single precision, which rounds away the last bits in which a rescaled or
    shifted copy of the data would differ, so that the search takes the same course on both.

    It would also round away the difference of two nearly parallel columns, so Z has a further
    column for each such residual. `residuals` holds their weights on the scaled features.
    """

    problem: Problem
    centre: np.ndarray
    scale: np.ndarray
    residuals: dict[int, np.ndarray]
    data: Data

    @classmethod
    def fit(cls, problem: Problem, spend: Spend) -> Scaling:
        """Scale a problem's features."""
        X = problem.X
        (n, p), subset = X.shape, X[:: -(-len(X) // SUBSET)]
        centre, scale = np.zeros(p), np.ones(p)
        with np.errstate(over="ignore"):
            for start in range(0, p, step := 1 + CHUNK // 4 // len(subset)):
                spend(25 * CHUNK)
                some = slice(start, start + step)
                centre[some], scale[some] = _centre_and_scale(subset[:, some])
            # A rare value may be missing from the subset.
            for j in np.flatnonzero(scale == 0).tolist() if n > SUBSET else ():
                spend(50 * n)
                (centre[j],), (scale[j],) = _centre_and_scale(X[:, [j]])
            scale[scale == 0] = 1
            # A residual tests several features at once, which the inner loops could not count.
            counted = problem.terms & {"tests", "uses"}
            residuals = {} if counted else residual_weights(X, centre, scale, spend)
            further = np.reshape(list(residuals.values()), (-1, p + 1))
            Z = np.empty((n, p + len(further)), dtype=np.float32)
            for start in range(0, n, step := 1 + CHUNK // p):
                spend(5 * CHUNK)
                block = np.clip((X[start : start + step] - centre) / scale, -LIMIT, LIMIT)
                Z[start : start + step, :p] = block
                left = block @ further[:, :p].T + further[:, p]
                Z[start : start + step, p:] = np.clip(left, -LIMIT, LIMIT)
        return cls(problem, centre, scale, residuals, Data.of(problem, Z))

    @functools.cached_property
    def least_score(self) -> float:
        """No diagram with a node scores less."""
        data = self.data
        return float((regrets(self.problem.cost)[1] - data.floor) / data.unit + data.node_cost[0])

    def objective(self, score: float) -> float:
        """A score in the problem's units."""
        return self.data.floor + score * self.data.unit

    def write(self, diagram: Diagram, working: WorkingDiagram) -> None:
        """Make `working` a diagram that sits in the skeleton."""
        for u, node in diagram.nodes.items():
            features, weights = list(node.split.features), np.array(node.split.weights)
            plane = np.zeros(len(self.scale) + 1)
            plane[features] = weights * self.scale[features]
            plane[-1] = weights @ self.centre[features] - node.split.threshold
            working.arrays.planes[u] = self._with_residuals(plane)
            working.arrays.arcs[u] = [~t.index if isinstance(t, Leaf) else t for t in node.targets]
        working.adopt(diagram.nodes)

    def read(self, working: WorkingDiagram) -> tuple[Diagram, float] | None:
        """
        `working` as a legal diagram with its objective; None if interrupted or it breaks a rule.

        Both come from routing the raw data, once, so rounding in the search cannot reach them.
        """
        problem, n = self.problem, len(self.problem.X)
        nodes: dict[int, Node] = {}
        taken: dict[tuple[int, int], np.ndarray] = {}
        predicted = np.empty(n, dtype=np.intp)
        waiting = {0: [np.arange(n)]}
        while waiting:
            samples = np.concatenate(waiting.pop(u := min(waiting)))
            negative, positive = (_target(code) for code in working.arrays.arcs[u].tolist())
            if negative == positive:
                nodes[u], goes = Node.passing_to(negative), np.zeros(len(samples), dtype=bool)
            else:
                split, scores = self._split(working.arrays.planes[u]), []
                for piece in np.array_split(
                    samples, 1 + len(samples) * len(split.features) // CHUNK
                ):
                    if working.interrupted:
                        return None
                    scores.append(split.score(problem.X, piece))
                split, goes = _centred(
                    split, np.concatenate(scores), working.arrays.sides[u, samples] == 1
                )
                nodes[u] = Node(split, negative, positive)
            taken[u, 0], taken[u, 1] = samples[~goes], samples[goes]
            for side, target in enumerate(nodes[u].targets):
                if isinstance(target, Leaf):
                    predicted[taken[u, side]] = target.index
                else:
                    waiting.setdefault(target, []).append(taken[u, side])
        routing = Routing(problem.diagram(nodes), taken, predicted)
        if not problem.rule_rows.hold(routing, problem):
            return None
        return self._upright(routing.diagram), problem.value(routing)

    def _upright(self, diagram: Diagram) -> Diagram:
        """Write ``-x >= -t`` as ``x >= t``, unless that moves what a form may name."""
        problem, nodes = self.problem, dict(diagram.nodes)
        pinned = problem.skeleton.is_tree and problem.terms & _BY_NODE
        for u, node in diagram.nodes.items():
            movable = not pinned or all(isinstance(target, Leaf) for target in node.targets)
            if node.split.weights == (-1.0,) and movable and "arc" not in problem.terms:
                (j,), threshold = node.split.features, -node.split.threshold
                tied = (problem.X[:, j] == threshold).any()
                split = node.split.flipped() if tied else Split.axis(j, threshold)
                nodes[u] = Node(split, node.positive, node.negative)
        return problem.place(diagram.with_nodes(nodes))

    def _with_residuals(self, plane: np.ndarray) -> np.ndarray:
        """A plane over the columns of Z. Weights that nearly cancel move to a residual."""
        further = dict.fromkeys(self.residuals, 0.0)
        for j in sorted(further, reverse=True):
            weight = plane[j] / self.residuals[j][j]
            rest = plane - weight * self.residuals[j]
            if np.abs(rest[:-1]).sum() < np.abs(plane[:-1]).sum() - abs(plane[j]):
                plane, further[j] = rest, weight
                plane[j] = 0
        return np.concatenate([plane[:-1], list(further.values()), plane[-1:]])

    def _split(self, plane: np.ndarray) -> Split:
        """A plane in the user's units, scaled so that its largest weight has size 1."""
        p = len(self.scale)
        with np.errstate(all="ignore"):
            further = zip(plane[p:-1], self.residuals.values())
            plane = np.append(plane[:p], plane[-1]) + sum(w * weights for w, weights in further)
            weights = plane[:-1] * (self.scale[plane[:-1] != 0].min(initial=1e300) / self.scale)
            weights[plane[:-1] == 0] = 0
            j = np.abs(weights).argmax()
            weights /= abs(weights[j])
            threshold = weights @ self.centre - plane[-1] / abs(plane[j]) * self.scale[j]
        if not np.isfinite(threshold):
            return Split.constant(int(plane[-1] >= 0))
        return Split.oblique(weights, threshold)


def _centre_and_scale(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the median distinct value and the median distance of those from it."""
    values, columns = np.sort(X.T, axis=1), np.arange(X.shape[1])
    values[:, 1:][values[:, 1:] == values[:, :-1]] = np.inf
    distinct = np.isfinite(values).sum(axis=1)
    centre = np.sort(values, axis=1)[columns, (distinct - 1) // 2]
    distance = np.sort(np.abs(values - centre[:, None]), axis=1)[columns, distinct // 2]
    return centre, np.minimum(distance, np.finfo(float).max)


def _centred(split: Split, score: np.ndarray, wanted: np.ndarray) -> tuple[Split, np.ndarray]:
    """The split with its threshold mid-gap, on the `wanted` sides if possible; and the sides."""
    for goes in (wanted, score >= split.threshold):
        low, high = score[~goes].max(initial=-np.inf), score[goes].min(initial=np.inf)
        if -np.inf < low < high < np.inf:
            return Split(split.features, split.weights, between(low, high)), goes
    return split, goes


def _target(code: int) -> Target:
    return code if code >= 0 else Leaf(~code)
