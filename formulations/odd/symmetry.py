"""The symmetry breaking of Florio et al."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import pyomo.environ as pyo

from formulations.building.members import hooks
from formulations.building.stock import stock
from formulations.odd.graph import Graph
from oddmodels.core import NEGATIVE, POSITIVE, Diagram, Leaf, Node, Problem


@stock
@dataclass(frozen=True)
class Symmetry:
    """
    On a layered skeleton: in-degree does not increase along a layer and, if the splits can be
    flipped, a node's negative arc ends before its positive arc. A tree gets no constraints.
    """

    needs = ("topology.arc",)
    breaks_symmetry = True

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        if problem.skeleton.is_tree:
            return
        graph, arc = Graph(problem), model.topology.arc

        def in_degree(v):
            return sum(arc[u, s, v] for u, s in graph.sources[v])

        @b.Constraint([v for layer in problem.skeleton.layers for v in layer[1:]])
        def falling_in_degree(b, v):
            return in_degree(v - 1) >= in_degree(v)

        if any(can_flip() for _, can_flip in hooks(model, lambda block: block.can_flip)):

            @b.Constraint([(u, v) for u, s, v in graph.arcs if s == NEGATIVE])
            def negative_first(b, u, v):
                no_later = (arc[u, POSITIVE, w] for w in graph.targets[u, POSITIVE] if w <= v)
                return arc[u, NEGATIVE, v] + sum(no_later) <= 1

    def canonical(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, diagram: Diagram
    ) -> Diagram:
        if problem.skeleton.is_tree:
            return diagram
        diagram = renumbered(
            diagram, problem, lambda arrivals: [v for v, _ in Counter(arrivals).most_common()]
        )
        if b.component("negative_first") is None:
            return diagram
        vertex = Graph(problem).vertex
        return diagram.with_nodes(
            {
                u: node.flipped() if vertex(node.negative) > vertex(node.positive) else node
                for u, node in diagram.nodes.items()
            }
        )


def renumbered(
    diagram: Diagram, problem: Problem, order: Callable[[list[int]], list[int]]
) -> Diagram:
    """
    Renumber a placed diagram, layer by layer from the top.

    `order` gets the nodes at which a layer's arcs arrive, arc by arc, and returns them in the
    order in which they are to fill the next layer.
    """
    if not diagram.nodes:
        return diagram
    new, current = {0: 0}, [0]
    for layer in problem.skeleton.layers[1:]:
        targets = [v for u in current for v in diagram.nodes[u].targets]
        current = order([v for v in targets if not isinstance(v, Leaf)])
        new.update(zip(current, layer))
    return diagram.with_nodes(
        {
            new[u]: Node(node.split, *(v if isinstance(v, Leaf) else new[v] for v in node.targets))
            for u, node in diagram.nodes.items()
        }
    )
