"""Reading a diagram from a solved model."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import pyomo.environ as pyo

from formulations.block import origin
from formulations.building.members import Members, Method, hooks
from oddmodels.core import SIDES, Diagram, Leaf, Node, Problem, Split
from oddmodels.errors import FormulationError


def decode_blocks(model: pyo.ConcreteModel, problem: Problem) -> Diagram:
    """
    The default decoder. One block gives the arcs and another the splits.

    ``read_arcs(b, model, problem)`` returns the root and, for each used node, its two targets.
    ``read_split(b, model, problem, u)`` returns the split of node `u`.
    """
    read_arcs = _reader(model, lambda block: block.read_arcs)
    read_split = _reader(model, lambda block: block.read_split)
    if read_arcs is None or read_split is None:
        raise FormulationError(
            f"No block of {model.name} has a `{'read_split' if read_arcs else 'read_arcs'}` "
            "method, so a solution cannot be read. Add one, or give the formulation a `decode`."
        )
    root, arcs = read_arcs()
    if isinstance(root, Leaf):
        return problem.constant(root.index)
    nodes = {u: Node(read_split(u), *targets) for u, targets in arcs.items()}
    if "tests" in origin(model).asked or origin(model).formulation.own:
        nodes = {u: _still_testing(node, problem) for u, node in nodes.items()}
    diagram = problem.diagram(nodes, root)
    for _, read_values in hooks(model, lambda block: block.read_values, inactive=True):
        diagram = replace(diagram, classes=tuple(read_values()))
    return diagram


def _reader(model: pyo.ConcreteModel, pick: Callable[[Members], Method | None]) -> Method | None:
    # The variables of a deactivated block still have their values, and their meaning.
    for inactive in (False, True):
        for _, method in hooks(model, pick, inactive):
            return method
    return None


def _still_testing(node: Node, problem: Problem) -> Node:
    """Tree models allow a double arc, which `place` would turn into a node that tests nothing."""
    if node.negative != node.positive or not node.split.is_axis:
        return node
    (j,) = node.split.features
    beyond = Split.axis(j, math.nextafter(problem.X[:, j].max(), math.inf))
    return Node(beyond, *Node.passing_to(node.negative).targets)


def rows_by_side(model: pyo.ConcreteModel, problem: Problem, u: int) -> list[list[int]]:
    """The samples that the model's flow sends to the negative and the positive side of node `u`."""
    side = model.flow.side
    return [[i for i in problem.rows if pyo.value(side[i, u, s]) > 0.5] for s in SIDES]
