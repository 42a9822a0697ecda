"""Stating a case to the product, and reading the product's diagrams."""

import operator

import numpy as np

import oddmodels as om
from tests.truth.case import Drawing

LABELS = "abcde"
SENSES = {"<=": operator.le, ">=": operator.ge, "==": operator.eq}


def expression(t, form):
    """A form in the terms `t` of a rule, an objective or a model."""
    total = form.constant
    for (term, *index), weight in form.weights:
        if term == "predicts":
            index[1] = LABELS[index[1]]
        total = total + weight * getattr(t, term)[tuple(index) if index[1:] else index[0]]
    return total


def relation(t, row):
    return SENSES[row.sense](row.scale * expression(t, row.form), row.scale * row.limit)


@om.rule
def drawn_rule(t, problem, rows):
    for row in rows:
        yield relation(t, row)


def drawn_objective(t, problem, pieces):
    for piece in pieces:
        top = expression(t, piece.top)
        if piece.mismatch:
            top = top + piece.mismatch * t.mismatch
        yield top / expression(t, piece.bottom)


def as_problem(case):
    """The case without its blocks."""
    shape, settings = case.shape, dict(case.settings)
    if "class_weight" in settings:
        settings["class_weight"] = {LABELS[k]: w for k, w in settings["class_weight"].items()}
    if case.objective:
        settings["objective"] = om.objective(drawn_objective)(case.objective)
    return om.Problem(
        np.array(shape.X, dtype=float),
        [LABELS[k] for k in case.y],
        om.Skeleton.tree(len(shape.widths)) if shape.tree else om.Skeleton.layered(shape.widths),
        splits="oblique" if shape.oblique else "axis",
        rules=[drawn_rule(demand.rows) for demand in case.rules],
        **settings,
    )


def as_drawing(case, diagram):
    def number(target):
        return case.shape.size + target.index if isinstance(target, om.Leaf) else target

    nodes = {
        u: (
            (tuple(zip(node.split.features, node.split.weights)), node.split.threshold),
            number(node.negative),
            number(node.positive),
        )
        for u, node in diagram.nodes.items()
    }
    return Drawing(nodes, number(diagram.root))


def as_diagram(problem, drawing):
    size = len(problem.skeleton.nodes)

    def target(v):
        return v if v < size else om.Leaf(v - size)

    def split(weights, threshold):
        return om.Split([j for j, _ in weights], [w for _, w in weights], threshold)

    nodes = {u: om.Node(split(*s), target(a), target(b)) for u, (s, a, b) in drawing.nodes.items()}
    return problem.diagram(nodes, target(drawing.root))
