"""The topology of a full binary tree with labelled ends, shared by S-OCT and OCT."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyomo.environ as pyo

from formulations.block import set_ones
from formulations.building.stock import stock
from formulations.rules.budgets import node_budget
from formulations.rules.rule import Rule
from oddmodels.core import SIDES, Leaf, Problem, Target
from oddmodels.core.costs import non_negative
from oddmodels.core.diagram import Routing
from oddmodels.errors import FormulationError


def ends(problem: Problem) -> range:
    """The positions below the last layer of splits: the papers' leaves."""
    return range(len(problem.skeleton.nodes), 2 * len(problem.skeleton.nodes) + 1)


def leftmost_end(t: int, problem: Problem) -> int:
    """Where samples end that meet no further split from position `t` on."""
    while t < len(problem.skeleton.nodes):
        t = 2 * t + 1
    return t


def arrivals(routing: Routing, problem: Problem) -> list[tuple[int, int]]:
    """Each sample with the end at which it arrives."""
    nodes = routing.diagram.nodes
    if not nodes:
        return [(i, leftmost_end(0, problem)) for i in problem.rows]
    return [
        (i, leftmost_end(2 * u + 1 + s, problem))
        for (u, s), rows in routing.rows.items()
        if isinstance(nodes[u].targets[s], Leaf)
        for i in rows.tolist()
    ]


def path_to(t: int) -> list[tuple[int, int]]:
    """The (node, side) pairs between the root and position `t`."""
    return [*path_to((t - 1) // 2), divmod(t - 1, 2)] if t else []


@stock
@dataclass(frozen=True)
class TreeTopology:
    """
    Which nodes split (d), and the class of each end (c); poster 1e, 1h and 1i.

    A node splits only if its parent does. A node that does not sends its samples to the negative
    side.
    """

    max_splits: int | None = None
    provides = ("used", "label")

    def __post_init__(self) -> None:
        if self.max_splits is not None:
            non_negative("max_splits", self.max_splits)

    def implied_rules(self) -> list[Rule]:
        """The cap as a rule, so that the search and presolve keep to it too."""
        return [] if self.max_splits is None else [node_budget(self.max_splits)]

    def check(self, problem: Problem) -> None:
        if not problem.skeleton.is_tree:
            raise FormulationError(
                f"it needs a tree skeleton, and {problem.skeleton} is layered. "
                "Give a depth, as in Skeleton.tree(2) or --depth 2, or use odd."
            )

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        nodes, classes = problem.skeleton.nodes, range(len(problem.classes))
        b.used = pyo.Var(nodes, within=pyo.Binary)
        b.label = pyo.Var(ends(problem), classes, within=pyo.Binary)

        @b.Constraint(ends(problem))
        def one_label(b, t):
            return sum(b.label[t, k] for k in classes) == 1

        @b.Constraint(nodes[1:])
        def below_a_split(b, v):
            return b.used[v] <= b.used[(v - 1) // 2]

        if self.max_splits is not None:
            b.few_splits = pyo.Constraint(expr=sum(b.used.values()) <= self.max_splits)

    def assign(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, routing: Routing
    ) -> None:
        diagram = routing.diagram

        def label(t: int) -> int:
            target = diagram.root
            for u, s in path_to(t):
                target = target if isinstance(target, Leaf) else diagram.nodes[u].targets[s]
            assert isinstance(target, Leaf)
            return target.index

        set_ones(b.used, diagram.nodes)
        set_ones(b.label, ((t, label(t)) for t in ends(problem)))
        if b.component("to_leaf") is not None:
            arcs = ((u, s, n.targets[s]) for u, n in diagram.nodes.items() for s in SIDES)
            set_ones(b.to_leaf, ((u, s, v.index) for u, s, v in arcs if isinstance(v, Leaf)))

    def read_arcs(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem
    ) -> tuple[Target, dict[int, list[Target]]]:
        used = [u for u in b.used if b.used[u].value > 0.5]

        def at(t: int) -> Target:
            if t in used:
                return t
            end = leftmost_end(t, problem)
            return Leaf(max(range(len(problem.classes)), key=lambda k: b.label[end, k].value))

        return at(0), {u: [at(2 * u + 1 + s) for s in SIDES] for u in used}

    def used(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Callable[..., Any]:
        return lambda v: b.used[v]

    def arc(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Callable[..., Any]:
        nodes, classes = problem.skeleton.nodes, range(len(problem.classes))
        if b.component("to_leaf") is None:
            b.to_leaf = pyo.Var(nodes, SIDES, classes, within=pyo.UnitInterval)

            @b.Constraint(nodes, SIDES)
            def leaf_or_child(b, u, s):
                child = sum(b.used[v] for v in problem.skeleton.children(u, s))
                return sum(b.to_leaf[u, s, k] for k in classes) + child == b.used[u]

            @b.Constraint(nodes, SIDES, classes)
            def leaf_as_labelled(b, u, s, k):
                return b.to_leaf[u, s, k] <= b.label[leftmost_end(2 * u + 1 + s, problem), k]

            @b.Constraint(nodes, classes)
            def no_double_arc(b, u, k):
                return sum(b.to_leaf[u, s, k] for s in SIDES) <= 1

        return lambda u, s, v: b.used[v] if v in nodes else b.to_leaf[u, s, v - len(nodes)]
