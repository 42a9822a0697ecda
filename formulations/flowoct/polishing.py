"""A primal heuristic that solves the bottom of a tree exactly."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyomo.environ as pyo

from formulations.building.stock import stock
from formulations.flowoct.path_bounds import check_subtrees, solved_layer
from formulations.threshold.subtrees import Branch, Subtrees
from oddmodels.core import SIDES, Diagram, Leaf, Node, Problem, Target


@stock
@dataclass(frozen=True)
class Polishing:
    """
    Keeps the upper tests of a point, and puts the best subtrees of depth 2 under them.

    At a fractional point each upper node takes the test that it leans to most.
    """

    needs = ("topology.used", "splits.at_most", "splits.always")
    node_rounds = 5

    def check(self, problem: Problem) -> None:
        check_subtrees(problem, "polishing")

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        """It has proposals only."""

    def propose(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Diagram:
        subtrees, skeleton = Subtrees.of(model), problem.skeleton
        choices, nodes = subtrees.choices, {}

        def completed(v: int, layer: int, rows: np.ndarray) -> Branch | Leaf:
            if layer == solved_layer(skeleton) or model.topology.used[v].value < 0.5:
                return subtrees.best(rows, min(2, skeleton.depth - layer))[1]
            test = int(choices.values(v).argmax())
            left, right = (
                completed(2 * v + 1 + s, layer + 1, rows & choices.side(test, s)) for s in SIDES
            )
            return Branch(test, (left, right))

        def placed(v: int, top: Branch | Leaf) -> Target:
            if isinstance(top, Leaf):
                return top
            targets = (placed(2 * v + 1 + s, top.below[s]) for s in SIDES)
            nodes[v] = Node(choices.split(top.test), *targets)
            return v

        placed(0, completed(0, 0, np.ones(len(problem.rows), bool)))
        return problem.diagram(nodes)
