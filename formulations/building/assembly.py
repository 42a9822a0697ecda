"""Building the slots of a formulation, in order, into one Pyomo model."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterable

import pyomo.environ as pyo

from formulations.block import Origin, Slots
from formulations.building.contracts import check_built, missing_part, missing_slot
from formulations.building.linear import collector_paused
from formulations.building.members import members_of
from formulations.building.shared import RebuildWith, attach_rules, base_term, entries, forget_rules
from oddmodels.core import Problem
from oddmodels.errors import FormulationError, InputError

_LEFT_OUT = "Symmetry breaking ({!r}) is off: "


def _is_real_error(_: logging.LogRecord) -> bool:
    """Pyomo logs whatever passes through a rule, also a request to rebuild or to stop."""
    passing = sys.exc_info()[1]
    return passing is None or isinstance(passing, Exception)


logging.getLogger("pyomo.core").addFilter(_is_real_error)


def assemble(
    formulation: Slots,
    problem: Problem,
    terms: Iterable[str] = (),
    *,
    editable: bool = True,
) -> pyo.ConcreteModel:
    """See `Formulation.build`. Only an `editable` model takes the time to record its parts."""
    formulation.check(problem)
    if len(problem.classes) == 1:
        raise FormulationError("With one class there is nothing to model. Call solve().")
    asked = list(terms)
    needed = frozenset(map(base_term, [*asked, *problem.terms]))
    with collector_paused():
        while True:
            model = pyo.ConcreteModel(formulation.name)
            model.origin = Origin(problem, formulation, needed, record=[] if editable else None)
            try:
                _fill(model, asked)
            except RebuildWith as request:
                needed |= {request.term}
            else:
                return model


def _fill(model: pyo.ConcreteModel, asked: list[str]) -> None:
    source = model.origin
    formulation, problem = source.formulation, source.problem
    for slot in formulation.blocks:
        if why := formulation.why_left_out(slot, problem):
            source.notes.append(_LEFT_OUT.format(slot) + f"{why}.")
        else:
            _build_slot(formulation, model, slot)
    for term in asked:
        entries(model, term)
    if len(problem.rule_rows):
        attach_rules(model, problem)
    source.building = False
    forget_rules(model)


def restore_symmetry_breaking(model: pyo.ConcreteModel, slot: str) -> None:
    """Build a slot that was left out for a block's sake, once that is seen to be needless."""
    source = model.origin
    _build_slot(source.formulation, model, slot)
    source.notes = [note for note in source.notes if not note.startswith(_LEFT_OUT.format(slot))]


def _build_slot(formulation: Slots, model: pyo.ConcreteModel, slot: str) -> None:
    check_built(formulation, model, slot)
    model.add_component(slot, pyo.Block())
    build = members_of(formulation.blocks[slot]).build
    try:
        build(model.component(slot), model, model.origin.problem)
    except AttributeError as error:
        if error.obj is model:
            raise missing_slot(formulation, slot, str(error.name)) from None
        for other in formulation.blocks.keys() - {slot}:
            if error.obj is not None and error.obj is model.component(other):
                raise missing_part(formulation, slot, other, str(error.name)) from None
        raise
    except InputError as error:
        raise FormulationError(f"Block {slot!r}: {error}") from error
