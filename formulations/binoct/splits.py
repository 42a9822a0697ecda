"""Thresholds that are chosen by bisection, one bit at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.environ as pyo

from formulations.block import set_ones
from formulations.building.shared import entries, require
from formulations.building.stock import stock
from formulations.soct.topology import ends
from formulations.threshold.splits import tests_of, threshold_spans
from oddmodels.core import NEGATIVE, POSITIVE, Problem, Split
from oddmodels.core.diagram import Routing
from oddmodels.core.families import AXIS
from oddmodels.core.ranks import Ranks
from oddmodels.errors import FormulationError

#: The leading bits of a threshold's code.
Prefix = tuple[int, ...]


@stock
@dataclass(frozen=True)
class BitSplits:
    """
    ``feature[u, j]`` (f) picks a feature, and the ``bit[u, .]`` (q) halve its thresholds in turn.

    Each prefix of bits settles the side of some samples S, which one constraint bars from the
    other::

        sum(side[i, u, barred] for i in S) <= len(S) * (1 - feature[u, j] + bits that differ)

    A node without a feature sends all samples to its negative side, or if `always` to the positive.
    """

    needs = ("topology.used", "flow.side")
    provides = ("feature", "bit", "always")

    def check(self, problem: Problem) -> None:
        if problem.family is not AXIS:
            raise FormulationError("its splits are axis-parallel. Use soct or oct-h.")

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        nodes, ranks, side = problem.skeleton.nodes, Ranks(problem.X), model.flow.side
        span = threshold_spans(model, ranks)
        bits = max(((len(some) - 1).bit_length() for some in span.values()), default=0)
        b.feature = pyo.Var(nodes, list(span), within=pyo.Binary)
        b.bit = pyo.Var(nodes, range(bits), within=pyo.Binary)
        b.always = pyo.Var(nodes, within=pyo.Binary)
        b.barred = pyo.ConstraintList()

        def bar(rows: Any, u: int, s: int, unless: Any) -> None:
            if len(rows):
                b.barred.add(sum(side[i, u, s] for i in rows) <= len(rows) * unless)

        @b.Expression(nodes)
        def chosen(b, u):
            return b.always[u] + sum(b.feature[u, j] for j in span)

        @b.Constraint(nodes)
        def one_feature(b, u):
            return b.chosen[u] <= model.topology.used[u]

        for u in nodes:
            bar(problem.rows, u, POSITIVE, b.chosen[u])
            bar(problem.rows, u, NEGATIVE, 1 - b.always[u])
        for j in span:
            rank = ranks.dense(j)
            for prefix, low, high, s in _settled(span[j], len(rank)):
                rows = np.flatnonzero((low <= rank) & (rank < high)).tolist()
                for u in nodes:
                    differ = (1 - b.bit[u, p] if q else b.bit[u, p] for p, q in enumerate(prefix))
                    bar(rows, u, 1 - s, 1 - b.feature[u, j] + sum(differ))

    def assign(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, routing: Routing
    ) -> None:
        span = threshold_spans(model, Ranks(problem.X))
        tests, always = tests_of(routing.diagram, problem, span)
        set_ones(b.feature, ((u, j) for u, j, _ in tests))
        set_ones(b.bit, ((u, p) for u, j, r in tests for p, q in enumerate(_code(r, span[j])) if q))
        set_ones(b.always, always)

    def read_split(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, u: int) -> Split:
        ranks = Ranks(problem.X)
        for j, left in threshold_spans(model, ranks).items():
            if b.feature[u, j].value > 0.5:
                p = 0
                while len(left) > 1:
                    left, p = _halves(left)[round(b.bit[u, p].value)], p + 1
                return ranks.split(j, left[0])
        return Split.constant(POSITIVE if b.always[u].value > 0.5 else NEGATIVE)

    def tests(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Callable[..., Any]:
        require(model, "tests")
        entries(model, "arc")  # forbids one class on both sides, which would decode to no test
        return lambda v, j: b.feature[v, j]

    def size(self, problem: Problem) -> tuple[int, int]:
        sample = np.sort(problem.X[:: max(1, len(problem.X) // 5000)], axis=0)
        counts = 1 + np.count_nonzero(np.diff(sample, axis=0), axis=0)
        per_level = len(problem.rows) * len(ends(problem)) * problem.skeleton.depth / 2
        items = 2 * int(counts.sum()) * len(problem.skeleton.nodes)
        return items, int(per_level * (2 + np.log2(counts).sum())) + 3 * items


def _halves(thresholds: range) -> tuple[range, range]:
    middle = (len(thresholds) + 1) // 2
    return thresholds[:middle], thresholds[middle:]


def _code(r: int, thresholds: range) -> Prefix:
    if len(thresholds) == 1:
        return ()
    halves = _halves(thresholds)
    q = int(r in halves[1])
    return (q, *_code(r, halves[q]))


def _settled(thresholds: range, rows: int) -> Iterator[tuple[Prefix, int, int, int]]:
    """Each prefix, the ranks from low to below high that it is the first to settle, and where."""
    yield (), 0, thresholds[0], NEGATIVE
    yield (), thresholds[-1], rows, POSITIVE
    waiting: list[tuple[Prefix, range]] = [((), thresholds)]
    for prefix, left in waiting:
        if len(left) > 1:
            lower, upper = _halves(left)
            yield (*prefix, 0), lower[-1], left[-1], POSITIVE
            yield (*prefix, 1), left[0], upper[0], NEGATIVE
            waiting += [((*prefix, 0), lower), ((*prefix, 1), upper)]
