"""The topology block."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyomo.environ as pyo

from formulations.block import Slots, origin, set_ones
from formulations.building.members import members_of
from formulations.building.shared import require
from formulations.building.stock import stock
from formulations.odd.graph import Graph, count_arcs
from oddmodels.core import SIDES, Diagram, Leaf, Node, Problem, Target
from oddmodels.core.diagram import Routing
from oddmodels.core.families import AXIS


@stock
@dataclass(frozen=True)
class Topology:
    """
    Which nodes are used (d) and where their arcs lead (y); thesis 2-10 to 2-12.

    The root is always used, and leaves are always available. `double_arcs` lets both sides of a
    node end at the same leaf, as the tree models do.
    """

    double_arcs: bool = False
    provides = ("used", "arc")

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        graph = Graph(problem)
        b.used = pyo.Var(graph.nodes, within=pyo.Binary)
        b.arc = pyo.Var(graph.arcs, within=pyo.Binary)
        b.used[0].setlb(1)
        # A node with a double arc decodes to one that tests nothing, and has other arcs.
        doubles = self.double_arcs and not origin(model).terms & {"arc", "tests"}

        @b.Constraint(graph.nodes, SIDES)
        def one_target_per_side(b, u, s):
            return sum(b.arc[u, s, v] for v in graph.targets[u, s]) == b.used[u]

        @b.Constraint(graph.nodes[1:])
        def used_only_if_reached(b, v):
            return b.used[v] <= sum(b.arc[u, s, v] for u, s in graph.sources[v])

        @b.Constraint(list(dict.fromkeys((u, v) for u, _, v in graph.arcs)))
        def no_double_arc(b, u, v):
            arcs = sum(b.arc[u, s, v] for s in SIDES if (u, s, v) in b.arc)
            if v in graph.leaves:
                return pyo.Constraint.Skip if doubles else arcs <= 1
            return arcs <= b.used[v]

    def canonical(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, diagram: Diagram
    ) -> Diagram:
        if isinstance(diagram.root, Leaf):
            return diagram.with_nodes({0: Node.passing_to(diagram.root)})
        return diagram

    def assign(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, routing: Routing
    ) -> None:
        graph, nodes = Graph(problem), routing.diagram.nodes
        set_ones(b.used, nodes)
        set_ones(b.arc, ((u, s, graph.vertex(nodes[u].targets[s])) for u in nodes for s in SIDES))

    def read_arcs(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem
    ) -> tuple[Target, dict[int, list[Target]]]:
        graph = Graph(problem)

        def chosen(u: int, s: int) -> Target:
            return graph.target(max(graph.targets[u, s], key=lambda v: b.arc[u, s, v].value))

        arcs: dict[int, list[Target]] = {}
        reached: set[Target] = {0}
        for u in graph.nodes:  # by the arcs and not by `used`, which a user may have cut loose
            if u in reached:
                arcs[u] = [chosen(u, s) for s in SIDES]
                reached.update(arcs[u])
        return 0, arcs

    def used(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Callable[..., Any]:
        return lambda v: b.used[v]

    def arc(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Callable[..., Any]:
        if self.double_arcs or has_mirrored_splits(origin(model).formulation, problem):
            require(model, "arc")
        return lambda u, s, v: b.arc[u, s, v]

    def size(self, problem: Problem) -> tuple[int, int]:
        return 2 * count_arcs(problem), 4 * count_arcs(problem)


def has_mirrored_splits(formulation: Slots, problem: Problem) -> bool:
    """Whether, unless built for ``arc``, a side in the model may decode as the other side."""
    flips = any(members_of(block).can_flip for block in formulation.blocks.values())
    return flips and problem.family is AXIS and not problem.skeleton.is_tree
