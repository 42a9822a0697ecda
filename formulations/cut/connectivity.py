"""A sample may end only at a position to which the splits connect it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pyomo.environ as pyo

from formulations.block import origin, set_ones
from formulations.building.linear import dot
from formulations.building.shared import require
from formulations.building.stock import stock
from formulations.objective import rewards
from formulations.soct.topology import ends, path_to
from formulations.threshold.splits import may_take
from oddmodels.core import Leaf, Problem
from oddmodels.core.diagram import Routing
from oddmodels.errors import FormulationError


@stock
@dataclass(frozen=True)
class Connectivity:
    """
    ``ends[i, v, k]`` (s) is 1 if sample i ends at position v with class k. For each c on the way::

        sum(ends[i, v, k] for k in classes) <= enters[i, c]

    `enters` (q) needs the split above c to send the sample there. Position 2u + 1 + s is side s of
    node u. With `descendants`, the left side also sums over the positions under v.
    """

    descendants: bool = False
    needs = ("topology.used", "topology.arc", "splits.positive")
    provides = ("ends", "enters", "gets", "mismatch")

    def check(self, problem: Problem) -> None:
        if not problem.skeleton.is_tree:
            raise FormulationError("it needs a tree skeleton. Give a depth, or use odd-threshold.")

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        worst, saves = rewards(model, problem)
        whole = bool(origin(model).terms & {"predicts", "visits"})
        rows, positions = [i for i in problem.rows if saves[i]], range(1, ends(problem).stop)
        keys = [(i, v, k) for i in rows for v in positions for k in saves[i]]
        b.ends = pyo.Var(keys, within=pyo.Binary)
        b.enters = pyo.Var(rows, positions, within=pyo.Binary)

        @b.Constraint(keys)
        def at_such_a_leaf(b, i, v, k):
            leaf = len(problem.skeleton.nodes) + k
            return b.ends[i, v, k] <= model.topology.arc[(*divmod(v - 1, 2), leaf)]

        @b.Constraint(rows, positions)
        def split_allows(b, i, v):
            return b.enters[i, v] <= may_take(model, i, *divmod(v - 1, 2))

        @b.Expression([(i, k) for i in rows for k in saves[i]])
        def gets(b, i, k):
            return sum(b.ends[i, v, k] for v in positions)

        @b.Constraint(rows)
        def one_end(b, i):
            claimed = sum(b.gets[i, k] for k in saves[i])
            return claimed == 1 if whole else claimed <= 1

        b.connected = pyo.ConstraintList()
        if not hasattr(self, "separate"):
            for counted, enters in self._demands(b, model, problem):
                b.connected.add(sum(counted) <= enters)
        saved = dot((saves[i][k] for i, _, k in keys), b.ends.values())
        b.mismatch = pyo.Expression(expr=worst - saved)

    def _demands(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem
    ) -> Iterator[tuple[list[Any], Any]]:
        """The two sides of each connectivity constraint."""
        saves = rewards(model, problem)[1]
        for v in range(1, ends(problem).stop):
            counted = _from(v, problem) if self.descendants else [v]
            way = [2 * u + 1 + s for u, s in path_to(v)]
            for i in problem.rows:
                if claims := [b.ends[i, w, k] for w in counted for k in saves[i]]:
                    yield from ((claims, b.enters[i, c]) for c in way)

    def assign(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, routing: Routing
    ) -> None:
        entered, ended = [], []
        for (u, s), rows in routing.rows.items():
            entered += [(i, 2 * u + 1 + s) for i in rows.tolist()]
            if isinstance(target := routing.diagram.nodes[u].targets[s], Leaf):
                ended += [(i, 2 * u + 1 + s, target.index) for i in rows.tolist()]
        set_ones(b.enters, entered)
        set_ones(b.ends, ended)

    def predicts(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem
    ) -> Callable[..., Any]:
        require(model, "predicts")
        return lambda i, k: b.gets[i, k]

    def visits(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem
    ) -> Callable[..., Any]:
        require(model, "visits")
        classes = range(len(problem.classes))
        return lambda i, u: sum(b.ends[i, v, k] for v in _from(u, problem)[1:] for k in classes)

    def size(self, problem: Problem) -> tuple[int, int]:
        classes = len(problem.classes) if problem.terms & {"predicts", "visits"} else 1
        cells, depth = 2 * len(problem.rows) * len(problem.skeleton.nodes), problem.skeleton.depth
        return cells * (1 + 2 * classes + depth), cells * (3 + classes * (2 + 2 * depth))


@stock
@dataclass(frozen=True)
class SeparatedConnectivity(Connectivity):
    """Adds violated connectivity constraints, at integer and at fractional points."""

    def separate(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Iterator[Any]:
        for counted, enters in self._demands(b, model, problem):
            if sum(claim.value for claim in counted) > enters.value + 1e-6:
                yield sum(counted) <= enters

    strengthen = separate


def _from(v: int, problem: Problem) -> list[int]:
    """Position `v`, and then all those under it."""
    if v in ends(problem):
        return [v]
    return [v, *_from(2 * v + 1, problem), *_from(2 * v + 2, problem)]
