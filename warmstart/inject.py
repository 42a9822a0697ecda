"""Turning a diagram into a complete, checked start for a model."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.environ as pyo

from formulations.block import origin
from formulations.building.compiled import Compiled, slot_of
from formulations.building.decoding import decode_blocks
from formulations.building.linear import collector_paused
from formulations.building.members import hooks, members_of
from formulations.building.shared import assign_terms
from formulations.building.stock import stock_core
from formulations.milp import Milp
from oddmodels.core import Diagram
from oddmodels.core.diagram import route
from oddmodels.core.placement import renumberings

TOLERANCE = 1e-7

#: Finds a best point of a MILP, or None.
Complete = Callable[[Milp], np.ndarray | None]
#: Names the slot whose required cut a point breaks, or None.
Separate = Callable[[np.ndarray], str | None]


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
    diagram
        The diagram as the model holds it, or None. It may be numbered anew. If variables were
        found by solving, it is what the point decodes to, and that may be another classifier.
    """

    objective: float | None
    slot: str | None = None
    reason: str | None = None
    completed: int = 0
    diagram: Diagram | None = None

    def __bool__(self) -> bool:
        return self.objective is not None


def inject(
    model: pyo.ConcreteModel,
    diagram: Diagram,
    complete: Complete | None = None,
    compiled: Compiled | None = None,
    numberings: int = 1,
    separate: Separate | None = None,
) -> Injection:
    """
    Set every variable of `model` so that it describes `diagram`, and check every constraint.

    The diagram is placed in the skeleton, rewritten by each block's `canonical`, and given to each
    `assign`. Variables that remain unset are left to `complete`, with all others fixed. If the
    model refuses, up to `numberings` ways to number the nodes are tried in all.
    """
    if not takes_starts(model):
        slot = next(iter(origin(model).formulation.blocks), None)
        return Injection(None, slot, "no block has an `assign` method to set its variables")
    compiled = compiled or Compiled(model)
    diagram = origin(model).problem.place(diagram)
    refusals, tried = [], []
    for variant in _variants(model, diagram, numberings):
        if (canonical := _canonical(model, variant)).nodes not in tried:
            tried.append(canonical.nodes)
            if found := _inject(model, canonical, complete, compiled, separate):
                return found
            refusals.append(found)
    return refusals[0]


def takes_starts(model: pyo.ConcreteModel) -> bool:
    """Whether anything ties a diagram to the model's variables."""
    return any(hooks(model, lambda block: block.assign))


def assigned(model: pyo.ConcreteModel, diagram: Diagram, compiled: Compiled) -> np.ndarray:
    """The values that the blocks give the variables for a placed diagram; NaN where none does."""
    return _assigned(model, _canonical(model, diagram), compiled)


def _variants(model: pyo.ConcreteModel, diagram: Diagram, most: int) -> Iterator[Diagram]:
    source = origin(model)
    yield diagram
    if most > 1:
        # Values may have been fixed from a start while symmetry breaking was still on.
        for slot in source.formulation.symmetry_breaking:
            b, block = model.component(slot), members_of(source.formulation.blocks[slot])
            if b is not None and not b.active and block.canonical:
                yield block.canonical(b, model, source.problem, _canonical(model, diagram))
        yield from renumberings(diagram, source.problem.skeleton, most)


def _canonical(model: pyo.ConcreteModel, diagram: Diagram) -> Diagram:
    for _, canonical in hooks(model, lambda block: block.canonical):
        diagram = canonical(diagram)
    return diagram


def describe(model: pyo.ConcreteModel, diagram: Diagram) -> Diagram:
    """Give the variables their values for a placed diagram, unchecked. Gives the form they hold."""
    _assign(model, canonical := _canonical(model, diagram))
    return canonical


def _assign(model: pyo.ConcreteModel, diagram: Diagram) -> None:
    routing = route(diagram, origin(model).problem.X)
    for _, assign in hooks(model, lambda block: block.assign):
        assign(routing)
    assign_terms(model, routing)


def _assigned(model: pyo.ConcreteModel, diagram: Diagram, compiled: Compiled) -> np.ndarray:
    with collector_paused(), released(compiled.variables):
        compiled.load([None] * len(compiled.variables))
        _assign(model, diagram)
        x = compiled.values()
    milp = compiled.milp
    return np.where(np.isnan(x) & (milp.lower == milp.upper), milp.lower, x)


def _inject(
    model: pyo.ConcreteModel,
    diagram: Diagram,
    complete: Complete | None,
    compiled: Compiled,
    separate: Separate | None,
) -> Injection:
    source, milp, x = origin(model), compiled.milp, _assigned(model, diagram, compiled)
    unset = np.isnan(x)
    if (refusal := _refusal(compiled, x)) is not None:
        return refusal
    if unset.any():
        found = complete(milp.fixed(~unset, x)) if complete else None
        if found is None:
            slots = sorted({slot_of(compiled.variables[j]) for j in np.flatnonzero(unset)})
            reason = f"no values were found for the variables of {', '.join(map(repr, slots))}"
            return Injection(None, slots[0], reason)
        x = np.where(unset, milp.rounded(found), x)
        if (refusal := _refusal(compiled, x, 10 * TOLERANCE)) is not None:
            return refusal
    if separate and (slot := separate(x)):
        return Injection(None, slot, f"it breaks a cut of {slot!r}")
    compiled.load(x)
    if unset.any() and _decodes_what_was_solved_for(model):
        diagram = source.formulation.decode(model, source.problem)
    return Injection(milp.objective(x), completed=int(unset.sum()), diagram=diagram)


def _decodes_what_was_solved_for(model: pyo.ConcreteModel) -> bool:
    """If so, completion may have turned the diagram into another that fits the assigned values."""
    formulation = origin(model).formulation
    reading = hooks(model, lambda block: block.read_arcs or block.read_split or block.read_values)
    readers = [formulation.blocks[slot] for slot, _ in reading]
    return formulation.decode is not decode_blocks or not all(map(stock_core, readers))


@contextmanager
def released(variables: list[Any]) -> Iterator[None]:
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
    """Name the first bound or constraint that `x` breaks, of those whose variables are set."""
    for parts, violation in (
        (compiled.variables, compiled.milp.column_violation(x)),
        (compiled.constraints, compiled.milp.row_violation(x)),
    ):
        for at in np.flatnonzero(violation > tolerance)[:1]:
            part = parts[at]
            slot, name = slot_of(part), part.name
            if part.parent_component() is part.model().find_component("rules.row"):
                rows = origin(part.model()).problem.rule_rows
                name = f"rule {rows.names[rows.rule[part.index()]]}"
            return Injection(None, slot, f"it breaks {name} by {violation[at]:.3g}")
    return None
