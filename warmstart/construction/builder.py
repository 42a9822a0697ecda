"""One thread's constructions: setting the kernel up, and reading its diagrams."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from formulations.core import Diagram, Leaf, Node, Problem, Split, Target
from formulations.core.node import NEGATIVE, between
from formulations.core.ranks import Ranks
from formulations.runtime.sink import EPSILON
from warmstart.construction.restart import construct
from warmstart.construction.state import UNIT, Building
from warmstart.crew import ENDLESS, Candidate, Walker
from warmstart.native.stream import stream
from warmstart.steering import regrets, steering_costs

if TYPE_CHECKING:
    from warmstart.construction.heuristic import Construction

_PATIENCE = 2_000  # restarts without a better diagram, at least, before stagnation


class Builder(Walker):
    """A `Walker` whose iterations are restarts. `nodes` and `log` describe its best."""

    def __init__(
        self,
        options: Construction,
        problem: Problem,
        ranks: Ranks,
        stagnation: bool,
        seed: int,
        index: int = 0,
    ) -> None:
        self._options, self._problem = options, problem
        self._state = s = _state(problem, ranks)
        s.purity = options.purity if options.pure_flow else 2.0
        s.bottom_up = options.bottom_up
        s.random_splits, s.random_merges = options.random_splits, options.random_merges
        s.least_ratio, s.most_ratio = options.feature_ratio
        s.random = stream(seed, index) if options.is_random else np.zeros(1, dtype=np.int64)
        s.feature, s.to_beat = -1, math.inf
        self._enough = (_PATIENCE if stagnation else ENDLESS) if options.is_random else 1
        self.restart_effort = 3 * problem.X.size * min(problem.skeleton.depth, 16) + 20_000
        self.nodes, self.log = s.nodes[:0], s.log[:0]

    @property
    def iterations(self) -> int:
        """The restarts done so far."""
        return self._state.restarts

    @property
    def effort(self) -> int:
        """See `Walker`."""
        return self._state.work

    def advance(self, effort: int, iterations: int, target: float) -> str | None:
        """See `Walker`."""
        if construct(self._state, effort, min(iterations, self._enough), False):
            self._keep()
        if self.best and self.best.objective <= target:
            return "target"
        if self.iterations >= iterations:
            return "iterations"
        return "stagnation" if self.iterations >= self._enough else None

    def wind_up(self) -> None:
        """If not even one construction was finished, keep its first layers."""
        s = self._state
        if s.restarts == 0 and s.feature >= 0 and construct(s, 1, 1, True):
            self._keep()

    def _keep(self) -> None:
        s, problem = self._state, self._problem
        nodes = s.nodes.copy()
        build = partial(_diagram, problem, nodes, s.used.nonzero()[0], self._options.repair)
        if len(problem.rule_rows) and not problem.meets_rules(build()):
            return
        objective = problem.objective(build()) if problem.pieces else s.objective
        if self.best and objective >= self.best.objective - EPSILON:
            return
        self.best = Candidate(objective, build)
        self.nodes, self.log = nodes, s.log[: s.logged].copy()
        s.to_beat = math.inf if problem.pieces else s.objective - EPSILON
        if self._options.is_random:
            self._enough = max(self._enough, 5 * s.restarts)


def split_of(problem: Problem, feature: int, low: int, high: int) -> Split:
    """The split midway between two rows."""
    return Split.axis(feature, between(problem.X.item(low, feature), problem.X.item(high, feature)))


def repaired(node: Node) -> Node:
    """The node, or a pass-through node in place of a double arc."""
    return Node.passing_to(node.negative, NEGATIVE) if node.negative == node.positive else node


def _diagram(problem: Problem, table: np.ndarray, used: np.ndarray, repair: bool) -> Diagram:
    nodes = {}
    for u, (feature, low, high, *ends) in zip(used.tolist(), table[used].tolist()):
        targets: list[Target] = [Leaf(~end) if end < 0 else end for end in ends]
        node = Node(split_of(problem, feature, low, high), *targets)
        nodes[u] = repaired(node) if repair else node
    return problem.diagram(nodes)


def row_weights(cost: np.ndarray) -> np.ndarray:
    """Whole weights in proportion to what each row has at stake, so entropies come from a table."""
    stake = regrets(cost)[0] @ np.ones(cost.shape[1])
    if stake.min() >= stake.max() * (1 - 1e-13):
        return np.ones(len(stake), dtype=np.int32)
    return np.rint(stake * (max(2**16, 4 * len(stake)) / stake.sum())).astype(np.int32)


def _state(problem: Problem, ranks: Ranks) -> Building:
    skeleton, (rows, classes) = problem.skeleton, problem.cost.shape
    size, slots = len(skeleton.nodes), max(skeleton.widths) + 1
    s = Building()
    s.X, s.cost, s.node_cost = problem.X, steering_costs(problem), problem.node_cost
    cheapest = regrets(s.cost)[0][np.arange(rows), problem.y] == 0
    s.y = problem.y if cheapest.all() else np.where(cheapest, problem.y, s.cost.argmin(axis=1))
    s.order, s.first, s.weight = ranks.order, ranks.first, row_weights(s.cost)
    counts = np.arange(s.weight.sum() + 1.0)
    s.xlogx = np.rint(UNIT * counts * np.log2(np.maximum(counts, 1)))
    s.layer_start = np.array([*(layer.start for layer in skeleton.layers), size])
    s.is_tree = skeleton.is_tree
    s.slot_of, s.predicted = np.zeros((2, rows), dtype=np.int32)
    s.arc_of = np.empty((skeleton.depth, rows), dtype=np.int32)
    s.total, s.above, s.flow = np.zeros((3, 2 * slots, classes + 1), dtype=np.int64)
    s.last, s.wanted, s.drawn, s.entropy, s.cut = np.zeros((5, slots), dtype=np.int64)
    s.group, s.partner, s.increase = np.zeros((3, 2 * slots), dtype=np.int64)
    s.arc_cost, s.majority = np.zeros((2 * size, classes)), np.zeros(2 * size, dtype=np.int64)
    s.saving, s.used = np.zeros(size), np.zeros(size, dtype=np.int64)
    s.nodes, s.log = np.zeros((size, 5), dtype=np.int64), np.zeros((6 * size, 4), dtype=np.int64)
    return s
