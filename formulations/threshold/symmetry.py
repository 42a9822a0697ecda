"""Symmetry breaking that needs no flipped splits."""

from __future__ import annotations

from dataclasses import dataclass

import pyomo.environ as pyo

from formulations.building.stock import stock
from formulations.odd.symmetry import renumbered
from oddmodels.core import Diagram, Problem


@stock
@dataclass(frozen=True)
class FirstArrival:
    """
    A layer's nodes are numbered in the order in which arcs first reach them.

    An arc may end at node v only if an earlier arc, by source and then side, ends at v - 1. Exactly
    one numbering of each diagram remains. A tree gets no constraints.
    """

    needs = ("topology.arc",)
    breaks_symmetry = True

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        skeleton, arc = problem.skeleton, model.topology.arc
        if skeleton.is_tree:
            return
        later = [v for layer in skeleton.layers for v in layer[1:]]

        @b.Constraint([(u, s, v) for v in later for u, s in skeleton.parents(v)])
        def in_order(b, u, s, v):
            earlier = (source for source in skeleton.parents(v) if source < (u, s))
            return arc[u, s, v] <= sum(arc[(*source, v - 1)] for source in earlier)

    def canonical(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, diagram: Diagram
    ) -> Diagram:
        if problem.skeleton.is_tree:
            return diagram
        return renumbered(diagram, problem, lambda arrivals: list(dict.fromkeys(arrivals)))
