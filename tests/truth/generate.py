"""Seeded cases, drawn so that optima often merge, pass through a node or are bound by a demand."""

import itertools
from dataclasses import replace
from functools import partial
from random import Random

import numpy as np

from tests.truth.case import TERMS, Case, Demand, Form, Piece, Row, Shape
from tests.truth.enumeration import MERGE, TooLarge, outcomes
from tests.truth.verdict import Truth

#: Widths, or the depth of a tree.
SKELETONS = (
    1,
    2,
    2,
    3,
    "1-1",
    "1-2",
    "1-1-1",
    "1-1-2",
    *["1-2-1"] * 4,
    "1-2-2",
    "1-2-2",
    "1-2-1-1",
)
#: The most partial diagrams that a drawn case may need. A larger one is drawn again.
MOST = 40_000


def random_case(
    seed,
    *,
    skeletons=SKELETONS,
    rows=(5, 9),
    rules=0,
    objective=False,
    blocks=0,
    terms=TERMS,
    oblique=False,
    binary=False,
):
    """
    A case with this many rules and blocks, over some of these terms.

    `objective` is False, True for any kind, or one of `OBJECTIVES`. The kind "costs" is linear in
    the predictions, with costs of both signs.
    """
    random = Random(seed)
    skeleton = random.choice(skeletons)
    terms = [term for term in terms if not (oblique and term in ("tests", "uses"))]
    for attempt in itertools.count():
        fewer = [max(3, count - attempt // 3) for count in rows]
        try:
            case = _labelled(random, partial(_shape, random, skeleton, fewer, oblique, binary))
            if objective:
                kind = random.choice(OBJECTIVES) if objective is True else objective
                case = replace(case, objective=_objective(random, case, kind, terms))
            drafts = [_draft(random, case, terms, n >= rules) for n in range(rules + blocks)]
            case = replace(case, rules=tuple(drafts[:rules]), blocks=tuple(drafts[rules:]))
            outcomes(case.shape, case.forms, MOST * (1 + attempt // 10))
        except TooLarge:
            continue
        return _tightened(random, case)


def _shape(random, skeleton, counts, oblique, binary):
    tree, rows = isinstance(skeleton, int), random.randint(*counts)
    widths = [2**d for d in range(skeleton)] if tree else map(int, skeleton.split("-"))
    widths = tuple(widths)
    grids = [(2, 2, 2)] if binary or oblique else [(2, 2, 2), (3, 2, 2), (6,), (4, 3)]
    grids += [(2, 2, 2, 2)] * (not oblique) + [(3, 3)] * (not binary)
    points = list(itertools.product(*map(range, random.choice(grids))))
    X = random.sample(points, min(len(points), rows - (random.random() < 0.3)))
    X += random.choices(X, k=rows - len(X))
    classes = random.choice([2, 2, 2, 3, 3, 4 if sum(widths) <= 3 < rows else 2])
    return Shape(tuple(X), classes, widths, tree, oblique)


def _planted(random, shape, odd):
    """Labels whose smallest diagrams are among the largest or, if `odd`, all merge. Or None."""
    found = outcomes(shape, most=MOST)
    plainest = np.full(len(found.predictions), np.inf)
    np.minimum.at(plainest, found.prediction, found.nodes * MERGE**2 + found.oddity)
    wanted = plainest % MERGE**2 > 0 if odd else plainest >= plainest.max() - MERGE**2
    for k in range(shape.classes):
        wanted &= (found.predictions == k).any(axis=1)
    fitting = found.predictions[wanted].tolist()
    return random.choice(fitting) if fitting else None


def _labelled(random, draw_shape):
    """Data, labels and costs."""
    shape, y = draw_shape(), None
    if not shape.tree and max(shape.widths[:-1], default=1) > 1 and random.random() < 0.7:
        for _ in range(8):
            if y := _planted(random, shape := draw_shape(), odd=True):
                break
    if not y and random.random() < 0.7:
        y = _planted(random, shape, odd=False)
    classes, rows = range(shape.classes), len(shape.X)
    y = y or random.sample([*classes, *random.choices(classes, k=rows - len(classes))], rows)

    settings = random.choice(
        [{"alpha": a} for a in (0, 0.02, 0.1, 0.1, 0.4)]
        + [{"split_cost": c} for c in (0.01, 0.03, 0.125)]
    )
    if random.random() < 0.3:
        draw = random.choice([lambda: random.randint(0, 3), lambda: random.uniform(0.2, 2)])
        weights = settings["sample_weight"] = [1, *(draw() for _ in y[1:])]
        for k in set(y):  # a label that only samples of weight 0 have is no class
            if not any(weight for weight, label in zip(weights, y) if label == k):
                weights[list(y).index(k)] = 1
    if random.random() < 0.1:
        settings["class_weight"] = {random.choice(classes): random.choice([0.5, 3])}
    if random.random() < 0.2:
        settings["cost_matrix"] = [
            [random.choice([0, 0, 0, 0.7] if a == b else [0, 0.5, 1, 1, 2, 3]) for b in classes]
            for a in classes
        ]
    return Case(shape, tuple(y), settings)


def _form(random, case, terms, weights=(-3, -2, -1, -1, 1, 1, 1, 2, 3)):
    """A few entries of up to three terms. Half of the forms treat the nodes of a layer alike."""
    shape, chosen = case.shape, {}
    layer = [depth for depth, width in enumerate(shape.widths) for _ in range(width)]
    layer += shape.leaves
    alike = random.random() < 0.5

    def family(entry):
        term, *index = entry
        if not alike or term in ("predicts", "uses"):
            return entry
        if term == "arc":
            return layer[index[0]], layer[index[2]]
        index[term == "visits"] = layer[index[term == "visits"]]
        return tuple(index)

    for term in random.sample(terms, min(len(terms), random.choice([1, 1, 1, 2, 2, 3]))):
        entries = shape.entries(term)
        count = random.randint(1, len(case.y) if term == "predicts" else 3)
        drawn = {family(e): random.choice(weights) for e in random.choices(entries, k=count)}
        chosen |= {entry: drawn.get(family(entry), 0) for entry in entries}
    return Form.of(chosen)


def _draft(random, case, terms, block):
    """A demand whose limits are yet to be set. Some have the pattern of a rule in real use."""
    shape, term = case.shape, random.choice(terms)
    entries, rows, nodes = shape.entries(term), range(len(case.y)), range(shape.size)
    if block and random.random() < 0.15:
        forms = [Form.of({random.choice(entries): 1})]
    elif random.random() < 0.55:
        forms = [_form(random, case, terms) for _ in range(random.choice([1, 1, 2]))]
    elif term == "predicts":
        group, k = random.sample(rows, len(rows) // 2), random.randrange(shape.classes)
        gap = {(term, i, k): len(rows) * (i in group) - len(group) for i in rows}
        forms = [Form.of(gap), Form.of({entry: -weight for entry, weight in gap.items()})]
    elif term == "visits" and "used" in terms:
        least = random.randint(1, 3)
        support = [{("used", v): least} | {(term, i, v): -1 for i in rows} for v in nodes]
        return Demand(tuple(Row(Form.of(weights), "<=", 0) for weights in support))
    elif term == "arc" and shape.size > 1:
        forms = [Form.of({e: 1 for e in entries if e[3] == v}) for v in nodes[1:]]
        spare = random.randint(0, block and len(forms) > 1)
        return Demand(tuple(Row(form, "<=", 1) for form in forms), spare)
    else:
        forms = [Form.of(dict.fromkeys(random.choice([entries, [random.choice(entries)]]), 1))]
    spare = int(block and len(forms) > 1 and random.random() < 0.6)
    scale = 1.0 if block else random.choice([1.0, 1.0, 0.1, 1 / 3, 7.0])
    return Demand(tuple(Row(form, "<=", None, scale) for form in forms), spare)


def _tightened(random, case):
    """Set each open limit, mostly so that it cuts off the best diagram so far and leaves others."""
    known = Truth(replace(case, rules=(), blocks=()), outcomes(case.shape, case.forms))
    objectives, value = known.objectives, known.outcomes.value

    def limited(row):
        if row.limit is not None:
            return row
        values = value(row.form)
        now = int(values[objectives.argmin()])
        others = sorted(set(np.unique(values[objectives < np.inf]).tolist()) - {now})
        if random.random() < 0.03:
            return replace(row, limit=int(values.min()) - 1)
        if not others or random.random() < 0.1:
            return replace(row, limit=now)
        equal = random.random() < 0.15
        choices = [
            replace(row, sense="==" if equal else "<=" if limit < now else ">=", limit=limit)
            for limit in sorted(random.choices(others, k=3), key=lambda other: abs(other - now))
        ]
        return max(choices, key=merging) if random.random() < 0.7 else choices[-1]

    def merging(row):
        left = np.where(row.holds(value), objectives, np.inf)
        return known.outcomes.oddity[left <= left.min() + 1e-12].min() >= MERGE

    demands = []
    for demand in case.rules + case.blocks:
        rows = []
        for row in demand.rows:
            rows.append(limited(row))
            if not demand.spare:
                objectives = np.where(rows[-1].holds(value), objectives, np.inf)
        demands.append(replace(demand, rows=tuple(rows)))
    count = len(case.rules)
    return replace(case, rules=tuple(demands[:count]), blocks=tuple(demands[count:]))


OBJECTIVES = ("costs", "linear", "largest", "quotient", "quotients")


def _objective(random, case, kind, terms):
    rows, classes = range(len(case.y)), range(case.shape.classes)

    def errors(some):
        return {("predicts", i, k): 1 for i in some for k in classes if k != case.y[i]}

    def linear():
        if kind == "largest" and random.random() < 0.5:
            some = random.sample(rows, random.randint(1, len(rows)))
            return Piece(Form.of(errors(some)), Form((), len(some)))
        parts = random.choice([10, 20, 50])
        top = replace(_form(random, case, terms), constant=random.choice([0, 0, -7, 3]))
        return Piece(top, Form((), parts), random.choice([0, parts, parts, parts]))

    def quotient():
        if random.random() < 0.4:  # one minus the F1 score
            k = random.choice(classes)
            wrong = {("predicts", i, k): -1 if case.y[i] == k else 1 for i in rows}
            called = {("predicts", i, k): 1 for i in rows}
            return Piece(Form.of(wrong, case.y.count(k)), Form.of(called, case.y.count(k)))
        below = _form(random, case, terms, (1, 1, 2, -1))
        floor = random.randint(1, 4) - sum(min(weight, 0) for _, weight in below.weights)
        top = Form.of(dict(_form(random, case, terms).weights) | errors(rows), random.randint(0, 2))
        return Piece(top, replace(below, constant=floor), random.choice([0, 0, 3]))

    if kind == "costs":
        costs = {entry: random.randint(-3, 3) for entry in case.shape.entries("predicts")}
        costs |= {("predicts", i, case.y[i]): random.randint(-5, -1) for i in rows}
        return (Piece(Form.of(costs, random.randint(-2, 2)), Form((), 2 * len(rows))),)
    if kind in ("linear", "quotient"):
        return (linear() if kind == "linear" else quotient(),)
    more = [linear] if kind == "largest" else [linear, quotient]
    first = linear() if kind == "largest" else quotient()
    return (first, *(random.choice(more)() for _ in range(random.randint(1, 2))))
