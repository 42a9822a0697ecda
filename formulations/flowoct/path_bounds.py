"""Cuts from the best subtree at the end of a path whose tests are settled."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.environ as pyo

from formulations.building.stock import stock
from formulations.threshold.subtrees import Branch, Subtrees, require_small
from oddmodels.core import SIDES, Leaf, Problem, Skeleton
from oddmodels.errors import FormulationError


@stock
@dataclass(frozen=True)
class PathBounds:
    """
    Where the tests on the path to position v are integral, the samples J that reach v are known.

    Their best subtree of depth at most 2 is solved exactly. With `off` (E) counting the tests on
    the path that change, and the used nodes too deep under v for that subtree::

        regret(J) + node cost under v >= best * (1 - off)

    Where no node lies deeper, some optimum has that very subtree. Two dominance cuts then demand
    its tests and arcs, and refuse each class that it does not give. Upper tests are branched on
    first, since nothing is known until they are integral.
    """

    needs = ("topology.used", "topology.arc", "splits.at_most", "splits.always", "flow.gets")
    node_rounds = 5

    def check(self, problem: Problem) -> None:
        check_subtrees(problem, "path_bounds")

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        """It has cuts only."""

    def priorities(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Iterator[Any]:
        layer_of, solved = problem.skeleton.layer_of, solved_layer(problem.skeleton)
        for (u, _, _), indicator in model.splits.at_most.items():
            yield indicator, max(solved - layer_of[u], 0)
        for u, always in model.splits.always.items():
            yield always, max(solved - layer_of[u], 0)

    def strengthen(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Iterator[Any]:
        subtrees, used, skeleton = Subtrees.of(model), model.topology.used, problem.skeleton
        for v, rows, off in _settled(model, problem):
            depth = min(2, skeleton.depth - _layer(v))
            under = [w for w in (v, 2 * v + 1, 2 * v + 2) if w in skeleton.nodes]
            deeper = sum(used[w] for w in range(4 * v + 3, 4 * v + 7) if w in skeleton.nodes)
            if pyo.value(deeper) < 1:
                paid = subtrees.price * sum(used[w] for w in under)
                best, _ = subtrees.best(rows, depth)
                yield subtrees.claimed(model.flow.gets, rows) + paid >= best * (1 - off - deeper)

    def dominate(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Iterator[Any]:
        subtrees, skeleton, gets = Subtrees.of(model), problem.skeleton, model.flow.gets
        choices, classes = subtrees.choices, range(len(problem.classes))

        def parts(v: int, top: Branch | Leaf, rows: np.ndarray) -> tuple[list[Any], list[Any]]:
            """What is 1 in this subtree, and the claims that it refutes."""
            if isinstance(top, Leaf):
                arc = model.topology.arc[(*divmod(v - 1, 2), len(skeleton.nodes) + top.index)]
                keys = ((i, k) for i in rows.nonzero()[0].tolist() for k in classes)
                return [arc], [gets[key] for key in keys if key[1] != top.index and key in gets]
            left, right = (
                parts(2 * v + 1 + s, top.below[s], rows & choices.side(top.test, s)) for s in SIDES
            )
            return [choices.chosen(v, top.test), *left[0], *right[0]], left[1] + right[1]

        for v, rows, off in _settled(model, problem):
            if _layer(v) == solved_layer(skeleton):
                ones, refuted = parts(v, subtrees.best(rows, skeleton.depth - _layer(v))[1], rows)
                yield sum(ones) >= len(ones) * (1 - off)
                if refuted:
                    yield sum(refuted) <= len(refuted) * off


def solved_layer(skeleton: Skeleton) -> int:
    """The highest layer below the root whose subtrees have a depth of at most 2."""
    return max(1, skeleton.depth - 2)


def check_subtrees(problem: Problem, slot: str) -> None:
    """Raise `FormulationError` unless the problem is a tree whose subtrees can be solved."""
    if not problem.skeleton.is_tree:
        raise FormulationError(f"{slot!r} needs a tree skeleton. Give a depth.")
    require_small(problem, problem.skeleton.depth - 1, f"remove the slot {slot!r}")


def _layer(v: int) -> int:
    return (v + 1).bit_length() - 1


def _settled(model: pyo.ConcreteModel, problem: Problem) -> Iterator[tuple[int, np.ndarray, Any]]:
    """Positions under integral tests, with their samples and the count of tests that change."""
    choices = Subtrees.of(model).choices
    waiting: list[tuple[int, np.ndarray, Any]] = [(0, np.ones(len(problem.rows), bool), 0)]
    for u, rows, off in waiting:
        if u:
            yield u, rows, off
        if _layer(u) < solved_layer(problem.skeleton):
            values = choices.values(u)
            if values[test := int(values.argmax())] > 1 - 1e-6:
                further = off + (1 - choices.chosen(u, test))
                waiting += [(2 * u + 1 + s, rows & choices.side(test, s), further) for s in SIDES]
