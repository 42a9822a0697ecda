"""The last check before a result under a user's code: a point of the model stands behind it."""

from __future__ import annotations

import math
from numbers import Real

import numpy as np
import pyomo.environ as pyo

from formulations.block import origin
from formulations.building.compiled import Compiled, every, slot_of, the_objective
from formulations.milp import FEASIBLE
from oddmodels.core import Diagram, Problem
from oddmodels.errors import FormulationError
from oddmodels.ledger import Ledger
from oddmodels.milp.built import in_time
from oddmodels.milp.cuts.separation import VIOLATION
from oddmodels.milp.extension.edits import bounds_of
from oddmodels.milp.extension.extension import Extension
from oddmodels.milp.extension.sketch import plays_a_role
from oddmodels.milp.points import Points
from oddmodels.runtime.interruption import Tripped
from warmstart.inject import describe, released

#: How long after the deadline the audit may go on.
_GRACE = 1.0


class _Failure(Exception):
    """What the audit found in a slot. Unless the diagram is `kept`, it is no solution at all."""

    def __init__(self, slot: str, what: str, kept: bool) -> None:
        self.slot, self.what, self.kept = slot, what, kept


def audit(ledger: Ledger, extension: Extension, points: Points | None) -> None:
    """
    Confirm that a point is feasible, has the ledger's objective and decodes to its diagram.

    The variables are left at that point. If there is none, the status cannot be "optimal".
    """
    if points and points.unreadable[0] < ledger.objective:
        value, why = points.unreadable
        slots = ", ".join(map(repr, extension.plain or extension.judged))
        value = ledger.units.stated(value)
        ledger.note(f"A point of value {value:.6g} decodes to no diagram; see {slots}. {why}")
    if ledger.diagram is None:
        return
    try:
        with in_time(ledger, "verify", _GRACE):
            if points:
                _check_point(points, ledger)
            else:
                _check_additions(extension, ledger)
            _check_value(extension, ledger)
    except _Failure as failure:
        ledger.figures.unconfirmed = True
        ledger.note(f"The result fails its last check in {failure.slot!r}: {failure.what}.")
        if not failure.kept:
            ledger.withdraw(None, math.inf)
    except Tripped:
        ledger.figures.unconfirmed = True
        ledger.note("The solve was stopped before the result had its last check against the model.")


def _check_point(points: Points, ledger: Ledger) -> None:
    """For a solution that is a point. The user's methods may have changed the model meanwhile."""
    best, old, formulation = points.best, points.compiled, origin(points.model).formulation
    assert best is not None
    old.load(best.x)
    acted = any(map(plays_a_role, formulation.blocks.values()))
    new = old
    if acted:
        new = Compiled(points.model)
        new.express_in(old.units)
    x = new.values()
    for parts, violation, allowed in (
        (new.variables, new.milp.column_violation(x), FEASIBLE),
        (new.constraints, new.milp.row_violation(x), VIOLATION),
    ):
        for at in np.flatnonzero(~(violation <= allowed))[:1]:
            raise _Failure(slot_of(parts[at]), f"its point breaks {parts[at].name}", kept=False)
    if slot := points.required.broken_by(best.x, VIOLATION):
        raise _Failure(slot, "its point breaks a cut", kept=False)
    if acted and (part := old.first_change(new)) is not None:
        what = f"{part.name} changed during the solve, when a block may only give cuts"
        raise _Failure(slot_of(part), what, kept=np.allclose(old.values(), best.x))
    _compare(points.model, ledger, new.units.stated(new.milp.objective(x)))


def _check_additions(extension: Extension, ledger: Ledger) -> None:
    """For a diagram from the searches. Pyomo itself evaluates all that the user wrote."""
    model, problem = extension.model, ledger.problem
    assert ledger.diagram is not None
    with released(list(every(model, pyo.Var))):
        held = problem.place(describe(model, ledger.diagram))
        moved = abs(problem.objective(held) - ledger.objective) > ledger.tolerance
        if moved or not problem.meets_rules(held):
            what = "the model holds another classifier in the place of the diagram"
            raise _Failure(next(iter(extension.formulation.own), "the model"), what, kept=True)
        for variable in extension.edits.variables.values():
            if variable.value is None:  # no constraint reads it, or the check gives it a value
                span = bounds_of(variable)
                variable.set_value(min(max(0.0, span.lower), span.upper), skip_validation=True)
        for variable, value in (
            extension.check.own_values(problem.route(held)) if extension.check else ()
        ):
            variable.set_value(value, skip_validation=True)
        for limit in extension.limits:
            level = pyo.value(limit.body)
            if not max(limit.lower - level, level - limit.upper) <= 2 * FEASIBLE:
                raise _Failure(limit.slot, f"the diagram breaks {limit.part.name}", kept=False)
        if (objective := extension.edits.objective) is not None:
            _compare(model, ledger, _sign(objective) * pyo.value(objective))
    if held.nodes != ledger.diagram.nodes:  # the model's numbering
        ledger.accept(held, ledger.objective, ties=True)


def _compare(model: pyo.ConcreteModel, ledger: Ledger, value: float) -> None:
    if not abs(value - _stated(ledger)) <= _allowance(ledger):
        what = f"the model's objective is {value:.6g} there, and not {_stated(ledger):.6g}"
        raise _Failure(slot_of(the_objective(model)), what, kept=True)


def _check_value(extension: Extension, ledger: Ledger) -> None:
    """Value the diagram without the model: by the user's function, or else as the problem does."""
    diagram, problem = ledger.diagram, origin(extension.model).problem
    assert diagram is not None
    worth = _worth(extension, ledger, diagram, problem)
    ledger.figures.diagram_objective = worth
    # Away from the optimum a model may overstate a cost, as slack variables need not be least.
    excess = worth - _stated(ledger)
    disagrees = not (abs(excess) if ledger.proven else excess) <= _allowance(ledger)
    figures = f"the diagram is worth {worth:.6g}, and the model says {_stated(ledger):.6g}"
    if disagrees and extension.formulation.value:
        slot = next(iter(extension.plain or extension.formulation.own), "value")
        raise _Failure(slot, f"by the formulation's `value` {figures}", kept=True)
    if disagrees:
        ledger.note(
            f"By the problem's objective {figures}. If the model has an objective of its own, "
            "give the formulation a `value` function to check it."
        )
    if broken := [name for name, slack in problem.slack(diagram).items() if slack < 0]:
        ledger.note(f"The diagram breaks rule {broken[0]}, which the model does not enforce.")


def _worth(extension: Extension, ledger: Ledger, diagram: Diagram, problem: Problem) -> float:
    if (value := extension.formulation.value) is None:
        return extension.problem.objective(diagram)
    worth = value(diagram, problem)
    if not isinstance(worth, Real):
        raise FormulationError(
            f"The `value` of {extension.formulation.name} must return a number, not {worth!r}."
        )
    return _sign(the_objective(extension.model)) * float(worth)


def _sign(objective: pyo.Objective) -> int:
    return 1 if objective.sense == pyo.minimize else -1


def _allowance(ledger: Ledger) -> float:
    return 10 * max(ledger.tolerance * ledger.units.scale, 1e-15 * abs(_stated(ledger)))


def _stated(ledger: Ledger) -> float:
    return ledger.units.stated(ledger.objective)
