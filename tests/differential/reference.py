"""Plain Pyomo: its own solver interfaces, and a loop for required cuts."""

import contextlib
import math
from unittest import mock

import pyomo.environ as pyo
from pyomo.common.log import LoggingIntercept
from pyomo.repn import generate_standard_repn

INTERFACES = {"cbc": "cbc", "glpk": "glpk", "highs": "highs", "gurobi": "gurobi_direct"}


def optimum(model, formulation, problem, solver):
    """The least value, negated if the model maximises; inf if infeasible; None if in doubt."""
    objective = next(model.component_data_objects(pyo.Objective, active=True))
    model.reference_cuts = pyo.ConstraintList()
    while True:
        try:
            with LoggingIntercept():
                results = pyo.SolverFactory(INTERFACES[solver]).solve(model, load_solutions=False)
                ending = str(results.solver.termination_condition)
                if ending != "optimal":
                    return math.inf if ending == "infeasible" else None
                model.solutions.load_from(results)
        except Exception:  # each interface has its own way to refuse a model, or to give up
            return None
        for variable in model.component_data_objects(pyo.Var, active=True):
            if variable.value is None:  # no constraint reads it
                variable.set_value(variable.lb or 0, skip_validation=True)
        broken = [cut for cut in required_cuts(model, formulation, problem) if excess(cut) > 1e-5]
        if not broken:
            return int(objective.sense) * pyo.value(objective)
        for cut in broken:
            model.reference_cuts.add(cut)


def required_cuts(model, formulation, problem):
    for slot, block in formulation.blocks.items():
        if hasattr(block, "separate") and (b := model.component(slot)) is not None and b.active:
            yield from block.separate(b, model, problem) or ()


@contextlib.contextmanager
def noting_cuts(blocks):
    """Gives a list that fills with the cuts of these blocks, by the names of their variables."""
    noted = []

    def noting(separate):
        def separate_and_note(*arguments):
            for cut in separate(*arguments) or ():
                repn = generate_standard_repn(cut.args[0] - cut.args[1])
                names = [variable.name for variable in repn.linear_vars]
                noted.append((repn.constant, list(zip(repn.linear_coefs, names))))
                yield cut

        return separate_and_note

    with contextlib.ExitStack() as stack:
        for kind in map(type, blocks):
            stack.enter_context(mock.patch.object(kind, "separate", noting(kind.separate)))
        yield noted


def add_noted(model, noted):
    model.noted = pyo.ConstraintList()
    anchor = 0 * model.topology.used[0]
    for constant, terms in noted:
        model.noted.add(
            sum(w * model.find_component(name) for w, name in terms) + anchor <= -constant
        )


def excess(inequality):
    smaller, larger = inequality.args
    return pyo.value(smaller - larger)


def broken_part(model):
    """The name of a constraint or variable that the variables' values break, or None."""
    for variable in model.component_data_objects(pyo.Var, active=True):
        value, (lower, upper) = variable.value, variable.bounds
        if value is None:
            return variable.name
        fraction = abs(value - round(value)) if variable.is_integer() else 0
        if not variable.fixed and max(fraction, _outside(value, lower, upper)) > 1e-5:
            return variable.name
    for row in model.component_data_objects(pyo.Constraint, active=True):
        if _outside(pyo.value(row.body), row.lb, row.ub) > 1e-5:
            return row.name
    return None


def _outside(value, lower, upper):
    return max(0 if lower is None else lower - value, 0 if upper is None else value - upper)
