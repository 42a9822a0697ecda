"""How a built model differs from what stock code made."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import pyomo.environ as pyo

from formulations.block import origin
from formulations.building.compiled import every, refuse_gaps, slot_of, the_objective
from formulations.building.stock import state_of


@dataclass(frozen=True)
class Limit:
    """``lower <= body <= upper``, from the constraint or the bounded variable `part`."""

    part: Any
    body: Any
    lower: float
    upper: float

    @property
    def slot(self) -> str:
        """Where it is."""
        return slot_of(self.part)


@dataclass
class Edits:
    """
    Attributes
    ----------
    limits
        New constraints, and tightened bounds of stock variables.
    variables
        The variables that stock code did not make, by their `id`.
    objective
        The active objective, unless it is the stock one as it was built.
    restrictions
        By slot, in words, an addition that is neither a constraint nor a bound.
    changes
        By slot, in words, a stock part that was loosened, deleted or replaced.
    """

    limits: list[Limit] = field(default_factory=list)
    variables: dict[int, Any] = field(default_factory=dict)
    objective: Any = None
    restrictions: dict[str, str] = field(default_factory=dict)
    changes: dict[str, str] = field(default_factory=dict)


def find_edits(model: pyo.ConcreteModel, dropped: Collection[str]) -> Edits:
    """Compare a model with its record. Nothing is missed of the slots that are `dropped` whole."""
    objective, record, edits = the_objective(model), origin(model).record or [], Edits()
    unseen = {id(p): state for entry in record for p, state in zip(entry.parts, entry.states)}

    def changed(part: Any, how: str) -> None:
        edits.changes.setdefault(slot_of(part), f"{part.name} {how}")

    for constraint in model.component_data_objects(pyo.Constraint, active=True):
        if (before := unseen.pop(id(constraint), None)) is None:
            edits.limits.append(_limit(constraint, constraint.body, constraint.lb, constraint.ub))
        elif before is not constraint.expr:
            changed(constraint, "was rewritten")
    for ordered_set in model.component_data_objects(pyo.SOSConstraint, active=True):
        edits.restrictions[slot_of(ordered_set)] = f"{ordered_set.name} is an SOS constraint"
    for expression in every(model, pyo.Expression):
        if unseen.pop(id(expression), expression.expr) is not expression.expr:
            changed(expression, "was rewritten")

    variables = list(every(model, pyo.Var))
    refuse_gaps(variables)
    for variable in variables:
        if (before := unseen.pop(id(variable), None)) is None:
            edits.variables[id(variable)] = variable
        elif variable.fixed or before != state_of(variable):
            (lower, upper), was_integer = before[0], before[1].get_interval()[2] == 1
            if is_loosened(variable, lower, upper, was_integer):
                changed(variable, "may take values that it could not before")
            elif variable.is_integer() and not was_integer:
                edits.restrictions[slot_of(variable)] = f"{variable.name} was made an integer"
            edits.limits += tightened(variable, lower, upper)

    if unseen.get(id(objective)) is not objective.expr or objective.sense != pyo.minimize:
        edits.objective = objective
    for entry in record:
        gone = entry.slot not in dropped and any(id(part) in unseen for part in entry.parts)
        if gone and entry.parts[0].ctype is not pyo.Objective:
            what = f"{entry.slot}.{entry.name} was deactivated or deleted, or a part of it"
            edits.changes.setdefault(entry.slot, what)
    return edits


def is_loosened(variable: Any, lower: float | None, upper: float | None, integer: bool) -> bool:
    """Whether a variable may take a value outside these bounds, or a fraction if `integer`."""
    old, new = _limit(variable, variable, lower, upper), bounds_of(variable)
    whole = new.lower.is_integer() if variable.fixed else variable.is_integer()
    return new.lower < old.lower or new.upper > old.upper or (integer and not whole)


def tightened(variable: Any, lower: float | None, upper: float | None) -> list[Limit]:
    """A variable's bounds or fixing, as far as they lie within these."""
    old, new = _limit(variable, variable, lower, upper), bounds_of(variable)
    low = new.lower if new.lower > old.lower else None
    high = new.upper if new.upper < old.upper else None
    return [] if low is None and high is None else [_limit(variable, variable, low, high)]


def bounds_of(variable: Any) -> Limit:
    """The values that a variable may take."""
    ends = (variable.value, variable.value) if variable.fixed else variable.bounds
    return _limit(variable, variable, *ends)


def _limit(part: Any, body: Any, lower: float | None, upper: float | None) -> Limit:
    low, high = -math.inf if lower is None else lower, math.inf if upper is None else upper
    return Limit(part, body, float(low), float(high))
