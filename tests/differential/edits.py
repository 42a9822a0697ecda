"""
Things that a researcher may do to a model. Each is a function of an `Editor`.

An editor draws from its own seed, so the same edit can be made again on another copy of the model.
"""

from random import Random

import pyomo.environ as pyo

import oddmodels as om


class Editor:
    """
    Edits `model`, and puts what it adds into the block `b`.

    `switches` is None for the model as the user writes it. For brute force it gives the value of
    each big-M switch in turn, and the constraints are then written without any big-M.
    """

    def __init__(self, b, model, problem, seed, terms, switches=None):
        self.b, self.model, self.problem, self.terms = b, model, problem, terms
        self.random, self.switches = Random(seed), switches
        b.rows = pyo.ConstraintList()

    def variable(self, **settings):
        self.b.add_component(
            f"own{len(self.b.component_map(pyo.Var))}", made := pyo.Var(**settings)
        )
        return made

    def stock(self, kind):
        """The stock components of a kind that have entries, in a fixed order."""
        slots = [b for b in self.model.component_objects(pyo.Block) if b.local_name in STOCK_SLOTS]
        return [c for b in slots for c in b.component_objects(kind) if len(c)]

    def term(self):
        """One entry of a term."""
        problem, pick = self.problem, self.random.choice
        nodes, t = problem.skeleton.nodes, om.terms(self.model)
        match pick(self.terms):
            case "used":
                return self.model.topology.used[pick(nodes)]
            case "predicts":
                return t.predicts[pick(problem.rows), pick(problem.classes)]
            case "visits":
                return t.visits[pick(problem.rows), pick(nodes)]
            case "uses":
                return t.uses[pick(problem.features)]
            case "tests":
                return t.tests[pick(nodes), pick(problem.features)]
            case "arc":
                return t.arc[pick(nodes), pick([0, 1]), len(nodes) + pick([0, 1])]
            case "topology.arc":
                return pick(list(self.model.topology.arc.values()))

    def stock_variable(self):
        bounded = [c for c in self.stock(pyo.Var) if None not in next(iter(c.values())).bounds]
        return self.random.choice(list(self.random.choice(bounded).values()))

    def total(self, entry):
        """A sum of a few entries, between -9 and 9, and a limit that it may well reach."""
        weights = [
            self.random.choice([1, 1, 1, 2, -1, -2]) for _ in range(self.random.randint(1, 4))
        ]
        low, high = sum(w for w in weights if w < 0), sum(w for w in weights if w > 0)
        return sum(w * entry() for w in weights), self.random.randint(low, high - 1)

    def unless(self, switch, excess):
        """``excess <= 0``, unless the 0/1 `switch` is 1."""
        big_m = 10.0 ** self.random.choice([2, 4, 5, 6, 7, 7])
        if self.switches is None:
            self.b.rows.add(excess <= big_m * switch)
        else:
            self.b.rows.add(switch == (value := next(self.switches)))
            self.b.rows.add(excess <= 50 * value)

    def objective(self):
        return next(self.model.component_data_objects(pyo.Objective, active=True))

    def nodes(self):
        return sum(self.model.topology.used.values())


STOCK_SLOTS = ("topology", "splits", "flow", "score", "pairs", "symmetry", "loss", "rules")


def nothing(e):
    pass


def limit_terms(e):
    total, limit = e.total(e.term)
    e.b.rows.add(total <= limit)


def limit_nodes(e):
    e.b.rows.add(
        e.nodes() <= e.random.choice([1, 2]) if e.random.random() < 0.6 else e.nodes() >= 2
    )


def limit_variables(e):
    total, limit = e.total(e.stock_variable)
    e.b.rows.add(total <= limit)


def limit_cost(e):
    model = e.model
    cost = model.loss.total if e.problem.loss else om.terms(model).mismatch
    e.b.rows.add(cost >= 0.37 if e.random.random() < 0.5 else cost <= 0.37)


def fix_variable(e):
    variable = e.stock_variable()
    value = e.random.choice(variable.bounds)
    e.random.choice([variable.fix, variable.setlb, variable.setub])(value)


def own_count(e):
    total, limit = e.total(e.term)
    count = e.variable(within=e.random.choice([pyo.Reals, pyo.Integers]))
    e.b.rows.add(e.random.choice([1, 2]) * count == total)
    e.b.rows.add(count <= limit / 2)


def big_m_on_term(e):
    total, limit = e.total(e.term)
    if e.random.random() < 0.6:
        spent = e.variable()
        e.b.rows.add(spent == total)
        total = spent
    e.unless(switch := e.term(), total - limit - 0.1)
    if e.random.random() < 0.5:
        e.b.rows.add(switch <= 0)


def big_m_either_or(e):
    choice = e.variable(within=pyo.Binary)
    entry = e.term if e.random.random() < 0.7 else e.stock_variable
    for switch in (choice, 1 - choice):
        total, limit = e.total(entry)
        if e.random.random() < 0.5:
            level = e.variable()
            e.b.rows.add(level >= total)
            total = level
        e.unless(switch, total - limit)


def big_m_fixed_charge(e):
    """A price for breaking a limit."""
    pays, level = e.variable(within=pyo.Binary), e.variable(within=pyo.NonNegativeReals)
    total, limit = e.total(e.term)
    e.b.rows.add(level >= total - limit)
    e.unless(pays, level)
    e.objective().expr = e.objective().expr + int(e.objective().sense) * 0.13 * pays


def add_to_objective(e):
    total, _ = e.total(e.term if e.random.random() < 0.7 else e.stock_variable)
    e.objective().expr = e.objective().expr + 0.11 * total


def price_nodes(e):
    cost = e.model.loss.total if e.problem.loss else om.terms(e.model).mismatch
    e.objective().expr = cost + e.random.choice([0.2, 0.03, -0.05]) * e.nodes()


def replace_objective(e):
    total, _ = e.total(e.term)
    e.objective().deactivate()
    sense = e.random.choice([pyo.minimize, pyo.maximize])
    e.b.goal = pyo.Objective(expr=total + 0.07 * e.nodes() + e.random.choice([0, 3]), sense=sense)


def turn_objective(e):
    objective = e.objective()
    if not e.problem.loss and e.random.random() < 0.3:  # its errors have no upper bounds
        objective.sense = -int(objective.sense)
    else:
        objective.expr, objective.sense = -objective.expr, -int(objective.sense)


def deactivate(e):
    component = e.random.choice(e.stock(pyo.Constraint))
    whole = e.random.random() < 0.5
    (component if whole else e.random.choice(list(component.values()))).deactivate()


def deactivate_slot(e):
    slots = [
        slot
        for slot in ("rules", "symmetry", "pairs", "splits")
        if e.model.component(slot) is not None
    ]
    e.model.component(slots[0] if e.random.random() < 0.5 else e.random.choice(slots)).deactivate()


def delete(e):
    component = e.random.choice(e.stock(pyo.Constraint))
    if component.is_indexed() and e.random.random() < 0.5:
        del component[e.random.choice(list(component))]
    else:
        component.parent_block().del_component(component)


def loosen_constraint(e):
    component = e.random.choice(e.stock(pyo.Constraint))
    for row in component.values():
        lower, upper = row.lb, row.ub
        row.set_value(
            (None if lower is None else lower - 1, row.body, None if upper is None else upper + 1)
        )


def loosen_variable(e):
    for variable in e.stock_variable().parent_component().values():
        lower, upper = variable.bounds
        variable.domain = pyo.Reals
        variable.bounds = (lower, upper if variable.lb != 0 else 1)


def rewrite_cost(e):
    slot = next(
        b for b in e.model.component_objects(pyo.Block) if b.component("mismatch") is not None
    )
    cost = e.model.loss.total if e.problem.loss else slot.mismatch
    cost.expr = e.random.choice([0.1, 3]) * cost.expr


EDITS = {
    "none": [nothing],
    "tighten": [limit_terms, limit_terms, limit_nodes, limit_variables, limit_cost, fix_variable],
    "own variables": [own_count, big_m_on_term, big_m_either_or, big_m_fixed_charge],
    "objective": [add_to_objective, price_nodes, replace_objective, turn_objective],
    "loosen": [
        deactivate,
        deactivate_slot,
        delete,
        loosen_constraint,
        loosen_variable,
        rewrite_cost,
    ],
}
#: How many big-M switches an edit has.
SWITCHES = {big_m_on_term: 1, big_m_either_or: 2, big_m_fixed_charge: 1}


class Cuts:
    """
    A block with a few required cuts over terms, which it gives in one of several manners.

    With `stated` it gives none, and has as constraints "all" of them, or those of these numbers.
    """

    MANNERS = ("every time", "once", "all at first", "one by one", "into a list", "late")

    def __init__(self, seed, terms, manner, stated=None):
        self.seed, self.terms, self.manner, self.stated = seed, terms, manner, stated
        self.given = set()

    def build(self, b, model, problem):
        editor = Editor(b, model, problem, self.seed, self.terms)
        b.family = [editor.total(editor.term) for _ in range(editor.random.randint(1, 2))]
        b.family.append((editor.nodes(), editor.random.choice([1, 2, 3])))
        b.seen, b.calls = set(), 0
        for r in range(len(b.family)) if self.stated == "all" else self.stated or ():
            b.rows.add(b.family[r][0] <= b.family[r][1])

    def separate(self, b, model, problem):
        if self.stated is not None:
            return None
        b.calls += 1
        broken = [r for r, (total, limit) in enumerate(b.family) if pyo.value(total) > limit + 0.5]
        due = {
            "all at first": range(len(b.family)),
            "late": range(len(b.family)) if b.calls == 3 else [],
            "one by one": broken[:1],
        }.get(self.manner, broken)
        due = [r for r in due if r not in b.seen or self.manner == "every time"]
        b.seen.update(due)
        self.given.update(due)
        cuts = [b.family[r][0] <= b.family[r][1] for r in due]
        if self.manner == "into a list":
            for cut in cuts:
                b.rows.add(cut)
            return None
        return cuts[0] if cuts and self.manner == "one by one" else cuts
