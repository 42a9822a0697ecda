"""The blocks of a model that give cuts or propose diagrams, with their limits."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import pyomo.environ as pyo

from formulations.block import origin
from formulations.building.members import hooks, members_of
from oddmodels.errors import FormulationError


@dataclass(frozen=True)
class CutSource:
    """One method of one block. `method` is its name, and `call` takes no arguments."""

    slot: str
    method: str
    call: Callable[[], Any]
    root_rounds: float = 0
    node_depth: float = -1
    node_rounds: float = 0
    max_cuts: float = math.inf


def cut_sources(model: pyo.ConcreteModel, method: str) -> list[CutSource]:
    """The active blocks that have this method."""
    sources = []
    for slot, call in hooks(model, lambda block: block.cutting[method]):
        block = members_of(origin(model).formulation.blocks[slot])
        if method == "separate":
            limits = {"root_rounds": _limit(slot, "relaxation_rounds", block.relaxation_rounds, 0)}
        else:
            limits = {
                "root_rounds": _limit(slot, "root_rounds", block.root_rounds, 20),
                "node_depth": _limit(slot, "node_depth", block.node_depth, math.inf),
                "node_rounds": _limit(slot, "node_rounds", block.node_rounds, 2),
                "max_cuts": _limit(slot, "max_cuts", block.max_cuts, math.inf),
            }
        sources.append(CutSource(slot, method, call, **limits))
    return sources


def why_no_dominance(model: pyo.ConcreteModel, slot: str) -> str | None:
    """What could need the diagrams that this slot's dominance cuts remove, or None."""
    problem, formulation = origin(model).problem, origin(model).formulation
    if len(problem.rule_rows):
        return f"rule {problem.rule_rows.names[0]}"
    if problem.pieces is not None or problem.cost is not problem.default_cost:
        return "the objective"
    for other in formulation.own:
        # A subclass may have changed what its parent's cuts rely on.
        if other != slot or members_of(formulation.blocks[slot]).inherits_dominate:
            return f"block {other!r}"
    return None


def _limit(slot: str, name: str, value: float | None, default: float) -> float:
    if value is None:
        return default
    if value != math.inf and not (isinstance(value, Integral) and int(value) >= 0):
        raise FormulationError(
            f"Block {slot!r} sets {name} to {value!r}. Give a whole number from 0, or math.inf."
        )
    return float(value)
