"""Axis-parallel splits as ordered threshold indicators."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import LinearExpression

from formulations.block import origin, set_ones
from formulations.building.shared import require
from formulations.building.stock import stock
from oddmodels.core import NEGATIVE, POSITIVE, Diagram, Problem, Split
from oddmodels.core.diagram import Routing
from oddmodels.core.families import AXIS
from oddmodels.core.ranks import Ranks
from oddmodels.core.thresholds import RanksWithBreakpoints
from oddmodels.errors import FormulationError


@stock
@dataclass(frozen=True)
class ThresholdSplits:
    """
    ``at_most[u, j, r]`` is 1 if node u tests feature j at a rank threshold of at most r.

    A sample then goes to the positive side exactly if the indicator at its own rank is set::

        positive[i, u] = always[u] + sum(at_most[u, j, rank[i, j]] for j in features)

    `always` makes a node pass everything to its positive side; a used node with no indicator set
    passes everything to its negative side. The block comes before the flow, which reads `positive`.
    """

    needs = ("topology.used",)
    provides = ("at_most", "always", "positive")
    feeds = ("positive",)

    def check(self, problem: Problem) -> None:
        if problem.family is not AXIS:
            raise FormulationError("its splits are axis-parallel. Use odd, soct or oct-h.")

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        nodes, ranks = problem.skeleton.nodes, ranks_of(problem)
        span = threshold_spans(model, ranks)
        thresholds = [(j, r) for j in span for r in span[j]]
        b.at_most = pyo.Var([(u, j, r) for u in nodes for j, r in thresholds], within=pyo.Binary)
        b.always = pyo.Var(nodes, within=pyo.Binary)
        at_most = dict(b.at_most)

        @b.Constraint([(u, j, r) for u, j, r in at_most if r - 1 in span[j]])
        def ordered(b, u, j, r):
            return at_most[u, j, r - 1] <= at_most[u, j, r]

        @b.Constraint(nodes)
        def one_feature(b, u):
            chosen = b.always[u] + sum(at_most[u, j, span[j][-1]] for j in span)
            return chosen <= model.topology.used[u]

        own = [[(j, row[j]) for j in span if row[j] in span[j]] for row in ranks.rank.tolist()]

        @b.Expression(problem.rows, nodes)
        def positive(b, i, u):
            return LinearExpression([b.always[u], *(at_most[u, j, r] for j, r in own[i])])

    def assign(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, routing: Routing
    ) -> None:
        span = threshold_spans(model, ranks_of(problem))
        tests, always = tests_of(routing.diagram, problem, span)
        set_ones(b.at_most, ((u, j, r) for u, j, low in tests for r in range(low, span[j].stop)))
        set_ones(b.always, always)

    def read_split(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, u: int) -> Split:
        for (v, j, r), indicator in b.at_most.items():
            if v == u and indicator.value > 0.5:
                return ranks_of(problem).split(j, r)
        return Split.constant(POSITIVE if b.always[u].value > 0.5 else NEGATIVE)

    def tests(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Callable[..., Any]:
        require(model, "tests")
        span = threshold_spans(model, ranks_of(problem))
        return lambda v, j: b.at_most[v, j, span[j][-1]]

    def threshold_at_most(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem
    ) -> Callable[..., Any]:
        require(model, "tests")
        ranks = ranks_of(problem)

        def entry(v: int, j: int, value: float) -> Any:
            # The threshold of the first rank that is not below the value may lie on either side.
            r = ranks.threshold(Split.axis(j, value))
            r -= ranks.split(j, r).threshold > value
            return b.at_most[v, j, r] if r >= 0 else 0

        return entry

    def size(self, problem: Problem) -> tuple[int, int]:
        sample = problem.X[:: max(1, len(problem.X) // 5000)]
        thresholds = int(np.count_nonzero(np.diff(np.sort(sample, axis=0), axis=0)))
        above_least = int(np.count_nonzero(sample > sample.min(axis=0)))
        scale = len(problem.skeleton.nodes) * len(problem.X) / len(sample)
        return int(scale * (2 * thresholds + len(sample))), int(
            2 * scale * (thresholds + above_least)
        )


def ranks_of(problem: Problem) -> Ranks:
    """The ranks that the indicators stand for. A rule on thresholds may need finer ones."""
    rules = problem.rule_rows
    return RanksWithBreakpoints(problem, rules) if rules.read_thresholds else Ranks(problem.X)


def threshold_spans(model: pyo.ConcreteModel, ranks: Ranks) -> dict[int, range]:
    """Each feature's thresholds. Those that divide nothing matter only to a rule on features."""
    idle = int("tests" in origin(model).terms)
    spans = {j: range(1 - idle, top + 1 + idle) for j, top in enumerate(ranks.top)}
    return {j: span for j, span in spans.items() if span}


def tests_of(
    diagram: Diagram, problem: Problem, span: dict[int, range]
) -> tuple[list[tuple[int, int, int]], list[int]]:
    """Each (node, feature, threshold) within `span`, and the other nodes that are all positive."""
    ranks, tests, always = ranks_of(problem), [], []
    for u, node in diagram.nodes.items():
        split = node.split
        if split.is_axis and (r := ranks.threshold(split)) in span.get(split.features[0], ()):
            tests.append((u, split.features[0], r))
        elif split.is_positive(problem.X).all():
            always.append(u)
    return tests, always


def may_take(model: pyo.ConcreteModel, i: int, u: int, s: int) -> Any:
    """1 if node `u` is used and its split sends sample `i` to side `s`, else 0."""
    positive = model.splits.positive[i, u]
    return positive if s == POSITIVE else model.topology.used[u] - positive
