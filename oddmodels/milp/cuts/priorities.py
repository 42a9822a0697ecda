"""Branching priorities, from blocks and from Pyomo's `priority` suffix."""

from __future__ import annotations

import math
from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
import pyomo.environ as pyo

from formulations.building.compiled import Compiled
from formulations.building.members import hooks
from oddmodels.errors import FormulationError


def branching_priorities(model: pyo.ConcreteModel, compiled: Compiled) -> np.ndarray | None:
    """
    A rank from 0 for each column, the highest to be branched on first; None if all are equal.

    A variable that nobody names has priority 0. A suffix has the last word.
    """
    given = list(_given(model))
    if not given:
        return None
    column = {id(variable): j for j, variable in enumerate(compiled.variables)}
    priorities, integer = np.zeros(len(column)), compiled.milp.integer
    for owner, pairs in given:
        for pair in pairs.items() if hasattr(pairs, "items") else pairs:
            part, value = pair if isinstance(pair, tuple) and len(pair) == 2 else (None, None)
            variables = part.values() if isinstance(part, pyo.Var) else [part]
            columns = [column.get(id(variable), -1) for variable in variables]
            if -1 in columns or not (isinstance(value, Real) and math.isfinite(value)):
                raise FormulationError(
                    f"{owner} must give pairs of a variable of this model and a number."
                )
            priorities[columns] = value
    ranks = np.zeros(len(column), dtype=int)
    ranks[integer] = np.unique(priorities[integer], return_inverse=True)[1]
    return ranks if ranks.any() else None


def _given(model: pyo.ConcreteModel) -> Iterator[tuple[str, Any]]:
    for slot, priorities in hooks(model, lambda block: block.priorities):
        yield f"`priorities` of block {slot!r}", priorities() or ()
    for suffix in model.component_objects(pyo.Suffix, active=True):
        if suffix.local_name == "priority" and suffix.active:
            yield f"The suffix {suffix.name}", suffix
