"""What a built model has, or has had changed, beyond what stock code made."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pyomo.environ as pyo

from formulations.block import origin
from formulations.building.compiled import foreign_kinds, refuse_gaps, slot_of
from formulations.building.stock import state_of


@dataclass(frozen=True)
class Limit:
    """``lower <= body <= upper``, from a constraint or from a variable's bounds."""

    slot: str
    body: Any
    lower: float
    upper: float


@dataclass
class Additions:
    """
    Whatever loosens the model is left out: it cannot make the model refuse a diagram.

    Attributes
    ----------
    limits
        New and changed constraints, and tightened bounds of stock variables.
    variables
        The variables that stock code did not make, by their `id`.
    objective
        The active objective, unless it is the stock one as it was built.
    rewritten
        The slots in which a stock expression or domain now means something else.
    """

    limits: list[Limit] = field(default_factory=list)
    variables: dict[int, Any] = field(default_factory=dict)
    objective: Any = None
    rewritten: set[str] = field(default_factory=set)


def additions(model: pyo.ConcreteModel) -> Additions | None:
    """Compare a model with its record. None if it is no linear programme with one objective."""
    objectives = list(model.component_data_objects(pyo.Objective, active=True))
    if len(objectives) != 1 or foreign_kinds(model):
        return None
    record = origin(model).record or []
    was = {id(part): state for _, parts, states in record for part, state in zip(parts, states)}
    found = Additions()
    for constraint in _all(model, pyo.Constraint):
        if was.get(id(constraint)) is not constraint.expr:
            found.limits.append(_limit(constraint, constraint.body, constraint.lb, constraint.ub))
    variables = list(_all(model, pyo.Var))
    refuse_gaps(variables)
    for variable in variables:
        before = was.get(id(variable))
        if before is None:
            found.variables[id(variable)] = variable
        elif variable.fixed or before != state_of(variable):
            found.limits += tightened(variable, *before[0])
            if variable.is_integer() and before[1].get_interval()[2] != 1:
                found.rewritten.add(slot_of(variable))
    for expression in _all(model, pyo.Expression):
        if was.get(id(expression), expression.expr) is not expression.expr:
            found.rewritten.add(slot_of(expression))
    (objective,) = objectives
    if was.get(id(objective)) is not objective.expr or objective.sense != pyo.minimize:
        found.objective = objective
    return found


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
    return Limit(slot_of(part), body, float(low), float(high))


def _all(model: pyo.ConcreteModel, kind: type) -> Iterator[Any]:
    # A variable or expression of a deactivated block may still be used by an active row.
    return model.component_data_objects(kind, active=kind is pyo.Constraint or None)
