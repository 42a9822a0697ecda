"""The blocks of a model that give cuts or propose diagrams, with their limits."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import pyomo.environ as pyo

from formulations.block import declared, hooks, origin
from formulations.errors import FormulationError

#: The defaults of `formulations.roles.HasLimits`.
_LIMITS = {"root_rounds": 20, "node_depth": math.inf, "node_rounds": 2, "max_cuts": math.inf}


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
    for slot, call in hooks(model, method):
        if method == "separate":
            limits = {"root_rounds": _limit(model, slot, "relaxation_rounds", 0)}
        else:
            limits = {name: _limit(model, slot, name, value) for name, value in _LIMITS.items()}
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
        if other != slot or not declared(formulation.blocks[slot], "dominate"):
            return f"block {other!r}"
    return None


def _limit(model: pyo.ConcreteModel, slot: str, name: str, default: float) -> float:
    value = getattr(origin(model).formulation.blocks[slot], name, None)
    if value is None:
        return default
    if value != math.inf and not (isinstance(value, Integral) and int(value) >= 0):
        raise FormulationError(
            f"Block {slot!r} sets {name} to {value!r}. Give a whole number from 0, or math.inf."
        )
    return float(value)
