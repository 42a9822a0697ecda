"""Turning a diagram into a complete, checked start for a model."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyomo.environ as pyo

from formulations.block import hooks, origin, restricts
from formulations.building.compiled import Compiled, slot_of
from formulations.building.linear import collector_paused
from formulations.building.shared import assign_terms
from formulations.core import Diagram
from formulations.core.routing import route
from formulations.milp import Milp

TOLERANCE = 1e-7

#: Finds a best point of a MILP, or None.
Complete = Callable[[Milp], np.ndarray | None]


@dataclass(frozen=True)
class Injection:
    """
    What became of a diagram. It is true if the model's variables now hold a feasible point.

    Attributes
    ----------
    objective
        The model's objective at that point, or None.
    slot, reason
        The slot that refuses the diagram and why, or None.
    completed
        How many variables no `assign` had set, and were found by solving.
    """

    objective: float | None
    slot: str | None = None
    reason: str | None = None
    completed: int = 0

    def __bool__(self) -> bool:
        return self.objective is not None


def inject(
    model: pyo.ConcreteModel,
    diagram: Diagram,
    complete: Complete | None = None,
    compiled: Compiled | None = None,
) -> Injection:
    """
    Set every variable of `model` so that it describes `diagram`, and check every constraint.

    The diagram is placed in the skeleton, rewritten by each block's `canonical`, and given to each
    `assign`. Variables that remain unset are left to `complete`, with all others fixed.
    """
    source = origin(model)
    diagram = source.problem.place(diagram)
    compiled = compiled or Compiled(model)
    milp = compiled.milp
    with collector_paused(), _released(compiled.variables):
        for _, canonical in hooks(model, "canonical"):
            diagram = canonical(diagram)
        routing = route(diagram, source.problem.X)
        compiled.load([None] * len(compiled.variables))
        for _, assign in hooks(model, "assign"):
            assign(routing)
        assign_terms(model, routing)
        x = compiled.values()
    x = np.where(np.isnan(x) & (milp.lower == milp.upper), milp.lower, x)

    unset = np.isnan(x)
    if (refusal := _refusal(compiled, x)) is not None:
        return refusal
    if unset.any():
        fixed = replace(
            milp, lower=np.where(unset, milp.lower, x), upper=np.where(unset, milp.upper, x)
        )
        found = complete(fixed) if complete else None
        if found is None:
            slots = sorted({slot_of(compiled.variables[j]) for j in np.flatnonzero(unset)})
            reason = f"no values were found for the variables of {', '.join(map(repr, slots))}"
            return Injection(None, slots[0], reason)
        x = np.where(unset, np.where(milp.integer, np.round(found), found), x)
        if (refusal := _refusal(compiled, x, 10 * TOLERANCE)) is not None:
            return refusal
    compiled.load(x)

    for slot, separate in hooks(model, "separate"):
        if restricts(source.formulation.blocks[slot]):
            cuts = list(separate())
            rows = compiled.rows(cuts, [f"A cut of {slot!r}"] * len(cuts))
            if (rows.violation(x) > 10 * TOLERANCE).any():
                return Injection(None, slot, f"it breaks a cut of {slot!r}")
    return Injection(milp.objective(x), completed=int(unset.sum()))


@contextmanager
def _released(variables: list[Any]) -> Iterator[None]:
    """Let `assign` write to fixed variables, so that a clash shows as a broken bound."""
    fixed = [(variable, variable.value) for variable in variables if variable.fixed]
    try:
        for variable, _ in fixed:
            variable.unfix()
        yield
    finally:
        for variable, value in fixed:
            variable.fix(value, skip_validation=True)


def _refusal(compiled: Compiled, x: np.ndarray, tolerance: float = TOLERANCE) -> Injection | None:
    """Name the first bound or row that `x` breaks. Rows with an unset variable are passed over."""
    for parts, violation in (
        (compiled.variables, compiled.milp.column_violation(x)),
        (compiled.constraints, compiled.milp.rows.violation(x)),
    ):
        for at in np.flatnonzero(violation > tolerance)[:1]:
            part = parts[at]
            slot, name = slot_of(part), part.name
            if slot == "rules":
                rows = origin(part.model()).problem.rule_rows
                name = f"rule {rows.names[rows.rule[part.index()]]}"
            return Injection(None, slot, f"it breaks {name} by {violation[at]:.3g}")
    return None
