"""One thread's constructions: running the native builder, and reading its diagrams."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Protocol

from oddmodels.core import Diagram, Leaf, Node, Problem, Split, Target
from oddmodels.core.node import NEGATIVE, between
from oddmodels.core.sink import EPSILON
from oddmodels.native import construction
from warmstart.construction.data import UNIT, ConstructionData
from warmstart.construction.steps import Recording, Replay
from warmstart.random_state import random_state
from warmstart.worker import ENDLESS, Candidate, Worker

_PATIENCE = 2_000  # restarts without a better diagram, at least, before stagnation


class _Options(Protocol):
    """A `Construction`. The native builder reads its other fields."""

    @property
    def is_random(self) -> bool: ...

    @property
    def repair(self) -> bool: ...


class Builder(Worker):
    """A `Worker` whose iterations are restarts."""

    def __init__(
        self,
        options: _Options,
        problem: Problem,
        data: ConstructionData,
        stagnation: bool,
        seed: int,
        index: int = 0,
    ) -> None:
        self._options, self._problem, self._data = options, problem, data
        state = random_state(seed, index) if options.is_random else 0
        self._native = construction.Builder(data, options, state)
        self._enough = (_PATIENCE if stagnation else ENDLESS) if options.is_random else 1
        # Those of the best construction.
        self._nodes: list[construction.Node] = []
        self._log: list[construction.Decision] = []

    @property
    def iterations(self) -> int:
        """The restarts done so far."""
        return self._native.restarts

    @property
    def effort(self) -> int:
        """See `Worker`."""
        return self._native.work

    def advance(self, effort: int, iterations: int, target: float) -> str | None:
        """See `Worker`."""
        if self._native.run(effort, min(iterations, self._enough)):
            self._update_best()
        if self.best and self.best.objective <= target:
            return "target"
        if self.iterations >= iterations:
            return "iterations"
        return "stagnation" if self.iterations >= self._enough else None

    def wind_up(self) -> None:
        """If not even one construction was finished, keep its first layers."""
        if self.iterations == 0 and self._native.finish_early():
            self._update_best()

    def recording(self) -> Recording:
        """The steps of the best construction."""
        problem, kinds = self._problem, construction.Kind
        story, bit = Replay(problem), UNIT * float(self._data.weight.mean())
        for decision in self._log:
            kind, subject, entropy = decision.kind, decision.subject, decision.entropy / bit
            if kind == kinds.SPLIT:
                story.split(subject, _split(problem, self._nodes[subject]), entropy)
            elif kind == kinds.PURE_FLOW:
                story.pure_flow(subject)
            elif kind == kinds.MERGE:
                story.merge(subject, decision.other, entropy)
            elif kind == kinds.LINK:
                story.link(subject, decision.other)
        story.close()
        for decision in self._log:
            if decision.kind == kinds.PRUNE:
                story.prune(decision.subject)
        if self._options.repair:
            story.repair()
        return Recording(story.steps[-1].diagram, tuple(story.steps))

    def _update_best(self) -> None:
        """Keep the construction that has just ended, if it is better and meets the rules."""
        native, problem, nodes = self._native, self._problem, self._native.nodes
        build = partial(_diagram, problem, nodes, native.used_places, self._options.repair)
        if len(problem.rule_rows) and not problem.meets_rules(build()):
            return
        objective = problem.objective(build()) if problem.pieces else native.objective
        if self.best and objective >= self.best.objective - EPSILON:
            return
        self.best, self._nodes, self._log = Candidate(objective, build), nodes, native.log
        native.to_beat = math.inf if problem.pieces else objective - EPSILON
        if self._options.is_random:
            self._enough = max(self._enough, 5 * self.iterations)


def _split(problem: Problem, node: construction.Node) -> Split:
    """The split midway between the node's two samples."""
    X, j = problem.X, node.feature
    return Split.axis(j, between(X.item(node.low, j), X.item(node.high, j)))


def _diagram(
    problem: Problem, built: Sequence[construction.Node], used: Sequence[int], repair: bool
) -> Diagram:
    nodes = {}
    for u in used:
        targets: list[Target] = [Leaf(~end) if end < 0 else end for end in built[u].targets]
        if repair and targets[0] == targets[1]:
            nodes[u] = Node.passing_to(targets[0], NEGATIVE)
        else:
            nodes[u] = Node(_split(problem, built[u]), *targets)
    return problem.diagram(nodes)
