"""A solve under a user's code: read the model, give it its treatment, and audit the result."""

from __future__ import annotations

from pyomo.core.base.block import BlockData

from oddmodels.core.conditioning import conditioned
from oddmodels.core.plural import counted
from oddmodels.errors import FormulationError, InputError
from oddmodels.ledger import Ledger
from oddmodels.milp.audit import audit
from oddmodels.milp.extension.extension import Extension, Treatment
from oddmodels.milp.extension.feasibility import FeasibilityCheck
from oddmodels.milp.modelling import Modelling
from oddmodels.runtime.interruption import Tripped
from oddmodels.solvers import Solver
from oddmodels.solving.options import Options
from oddmodels.solving.plan import Plan
from oddmodels.solving.point_plan import PointPlan
from oddmodels.solving.progress import Display


def solve_own_code(
    kind: type[Plan],
    ledger: Ledger,
    options: Options,
    display: Display,
    modelling: Modelling,
    plugin: Solver | None,
) -> None:
    """As ``kind(...).execute()``, for a model that is not all stock."""
    try:
        if len(ledger.problem.classes) == 1:
            raise Tripped("With one class there is nothing to model.")
        extension = modelling.read(options.presolve)
        _require_countable(extension, options)
        points = None if extension.treatment is Treatment.SEARCHES else modelling.points()
    except Tripped as tripped:
        if _give_up(ledger, modelling, str(tripped)):
            kind(ledger, options, display, None, None).execute()
        return

    # A check names samples by their positions, and may name one of weight 0.
    problem = conditioned(extension.problem, keep_absent=bool(extension.checked))
    ledger.restate(problem, points.compiled.units if points else None)
    ledger.figures.blocks = extension.treatments()
    ledger.figures.bound_covers = _coverage(extension, modelling)
    if points is None:
        plan = kind(ledger, options, display, modelling, plugin)
        plan.feasibility = modelling.feasibility = FeasibilityCheck(extension, ledger)
    else:
        plan = PointPlan(kind, ledger, options, display, modelling, plugin, points)
    try:
        plan.execute()
    except AttributeError as error:
        if not isinstance(error.obj, BlockData) or not extension.edits.changes:
            raise
        raise FormulationError(
            f"The model has lost {error.obj.name}.{error.name}, which is needed to pass diagrams "
            "in and out. Do not delete or rename it."
        ) from error
    if extension.checked and modelling.feasibility:
        refused = counted(modelling.feasibility.no_goods, "candidate")
        ledger.report("no-goods", f"your blocks refused {refused}")
    audit(ledger, extension, points)


def _require_countable(extension: Extension, options: Options) -> None:
    if options.work_limit and (extension.treatment is not Treatment.SEARCHES or extension.checked):
        raise InputError(
            "Your model needs a solver, whose work cannot be counted. "
            "Give time_limit in place of work_limit."
        )


def _coverage(extension: Extension, modelling: Modelling) -> str:
    slots = ", ".join(map(repr, extension.formulation.own))
    if extension.plain:
        return "all solutions of your model"
    if not extension.restricts:
        return "the diagrams that the model can express"
    what = "the edited model" if modelling.is_edited or not slots else f"block {slots}"
    return f"the diagrams that {what} allows"


def _give_up(ledger: Ledger, modelling: Modelling, why: str) -> bool:
    """Say that there is no model. True if the search's diagram is worth having all the same."""
    formulation, one_class = modelling.formulation, len(ledger.problem.classes) == 1
    promised = not modelling.is_edited and bool(formulation.own) and not formulation.restricting
    if ledger.deadline.cancelled():
        why = "The build was stopped."
    outcome = (
        "Your blocks say that they rule out no diagram, which was not checked"
        if promised
        else "No diagram could be checked"
    )
    outcome = "The result is one leaf, which no block has checked" if one_class else outcome
    why = why or "The model could not be built in the time or memory left."
    ledger.note(f"No solver ran. {why} {outcome}.")
    ledger.figures.blocks = dict.fromkeys(formulation.own, "not built")
    ledger.figures.solver_stop = None if one_class else "too_large"
    ledger.figures.unconfirmed = True
    return promised or one_class
