"""The ways in which a user may write a case's blocks, or its objective, into a Pyomo model."""

import dataclasses
from types import SimpleNamespace

import pyomo.environ as pyo

import oddmodels as om
from formulations.objective import mismatch as stock_mismatch
from formulations.odd import Topology
from tests.truth.translate import LABELS, SENSES, expression, relation


def rows_over_terms(b, model, demand, t=None):
    """Plain rows; or, if some may be broken, one binary for each that excuses it."""
    t = t or om.terms(model)
    b.rows = pyo.ConstraintList()
    if demand.spare:
        b.broken = pyo.Var(range(len(demand.rows)), within=pyo.Binary)
        b.rows.add(sum(b.broken.values()) <= demand.spare)
    for r, row in enumerate(demand.rows):
        if not demand.spare:
            b.rows.add(relation(t, row))
            continue
        excess = expression(t, row.form) - row.limit
        room = (abs(row.limit) + sum(abs(w) for _, w in row.form.weights)) * b.broken[r]
        for sign in {"<=": [1], ">=": [-1], "==": [1, -1]}[row.sense]:
            b.rows.add(sign * excess <= room)


def stock_variables(model):
    parts = {"used": "topology.used", "arc": "topology.arc", "tests": "splits.tests"}
    return SimpleNamespace(**{term: model.find_component(name) for term, name in parts.items()})


def rows_over_variables(b, model, demand):
    rows_over_terms(b, model, demand, stock_variables(model))


def rows_over_flows(b, model, demand):
    """Visits as sums of the big-M model's flows, none of which equals a term."""
    t, side = om.terms(model), model.flow.side
    visits = {(i, v): side[i, v, 0] + side[i, v, 1] for i, v, _ in side}
    others = {
        entry[0]: getattr(t, entry[0]) for row in demand.rows for entry, _ in row.form.weights
    }
    rows_over_terms(b, model, demand, SimpleNamespace(**others | {"visits": visits}))


def fixing(b, model, demand):
    """Each row is about one variable, which is fixed or bounded."""
    for row in demand.rows:
        (((term, *index), _),) = row.form.weights
        variable = getattr(stock_variables(model), term)[tuple(index) if index[1:] else index[0]]
        if row.sense == "==" or (row.sense, row.limit) == (">=", 1):
            variable.fix(row.limit)
        elif row.sense == "<=":
            variable.setub(row.limit)


def own_variables(b, model, demand):
    """A variable that equals each form, and carries the limit."""
    t = om.terms(model)
    b.total = pyo.Var(range(len(demand.rows)))
    b.rows = pyo.ConstraintList()
    for r, row in enumerate(demand.rows):
        b.rows.add(b.total[r] == expression(t, row.form))
        b.rows.add(SENSES[row.sense](b.total[r], row.limit))


@dataclasses.dataclass
class Lazy:
    demand: object

    def build(self, b, model, problem):
        b.relations = [relation(om.terms(model), row) for row in self.demand.rows]
        b.forms = [expression(om.terms(model), row.form) for row in self.demand.rows]

    def separate(self, b, model, problem):
        for row, form, cut in zip(self.demand.rows, b.forms, b.relations):
            if not row.holds(lambda _: round(pyo.value(form))):
                yield cut


def subclassed(block, write):
    """An instance of a subclass of a stock block, which builds what its parent does and more."""

    class Mine(type(block)):
        def build(self, b, model, problem):
            super().build(b, model, problem)
            b.mine = pyo.Block()
            write(b.mine, model)

    return Mine(**{field.name: getattr(block, field.name) for field in dataclasses.fields(block)})


def writers(demand, formulation, small, is_tree):
    """The functions above that can state this demand. Those that need a solver, only if `small`."""
    terms = {entry[0] for row in demand.rows for entry, _ in row.form.weights}
    # In a diagram, odd may mirror a split, so the sides of its variable `arc` are not the term's.
    mirrors = formulation.name == "odd" and not is_tree
    variables = {"used"} | ({"arc"} if is_rooted(formulation) and not mirrors else set())
    variables |= {"tests"} if formulation.name in ("odd", "oct") else set()
    found = [rows_over_terms] + [own_variables] * (not demand.spare)
    if small and "visits" in terms and formulation.name == "odd":
        found += [rows_over_flows] * 3
    if terms <= variables:
        found += [rows_over_variables] * 2
        single = all(
            [weight for _, weight in row.form.weights] == [1] and row.limit in (0, 1)
            for row in demand.rows
        )
        # To fix the root would lift the model's own bound on it.
        if single and not demand.spare and demand.rows[0].form.weights[0][0] != ("used", 0):
            found += [fixing] * 6
    return found


def is_rooted(formulation):
    """Whether the model always has a root, and so writes a bare leaf as a pass-through node."""
    return isinstance(formulation.blocks["topology"], Topology)


def own_objective(b, model, case):
    """The case's objective, all of whose pieces are linear, with node costs."""
    t, costs, shape = om.terms(model), case.costs(), case.shape
    mismatch = sum(costs[i, k] * t.predicts[i, LABELS[k]] for _, i, k in shape.entries("predicts"))
    if len(case.y) % 2:
        mismatch = stock_mismatch(model)
    pieces = [
        (p.mismatch * mismatch + expression(t, p.top)) / p.bottom.constant for p in case.objective
    ]
    total = pieces[0]
    if len(pieces) > 1:
        b.level = total = pyo.Var()
        b.above = pyo.Constraint(range(len(pieces)), rule=lambda b, p: b.level >= pieces[p])
    root, other = case.node_cost(1), case.node_cost(2) - case.node_cost(1)
    total = total + sum(float(other if v else root) * t.used[v] for v in range(shape.size))
    b.total = pyo.Objective(expr=total)
