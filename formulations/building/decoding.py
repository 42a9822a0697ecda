"""Reading a diagram from a solved model."""

from __future__ import annotations

import pyomo.environ as pyo

from formulations.block import hooks
from formulations.core import SIDES, Diagram, Leaf, Node, Problem
from formulations.errors import FormulationError
from formulations.roles import Decodes


def decode_blocks(model: pyo.ConcreteModel, problem: Problem) -> Diagram:
    """
    The default decoder. One block gives the arcs and another the splits.

    ``read_arcs(b, model, problem)`` returns the root and, for each used node, its two targets.
    ``read_split(b, model, problem, u)`` returns the split of node `u`.
    """
    readers = [dict(hooks(model, role)) for role in (Decodes.read_arcs, Decodes.read_split)]
    if not all(readers):
        raise FormulationError(
            f"No block of {model.name} has a `{'read_split' if readers[0] else 'read_arcs'}` "
            "method, so a solution cannot be read. Add one, or give the formulation a `decode`."
        )
    read_arcs, read_split = (next(iter(found.values())) for found in readers)
    root, arcs = read_arcs()
    if isinstance(root, Leaf):
        return problem.constant(root.index)
    return problem.diagram({u: Node(read_split(u), *targets) for u, targets in arcs.items()}, root)


def rows_by_side(model: pyo.ConcreteModel, problem: Problem, u: int) -> list[list[int]]:
    """The rows that the model's flow sends to the negative and the positive side of node `u`."""
    side = model.flow.side
    return [[i for i in problem.rows if pyo.value(side[i, u, s]) > 0.5] for s in SIDES]
