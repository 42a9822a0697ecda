"""The shared terms inside a model, built on first use, and the rules and pieces over them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import LinearExpression, MonomialTermExpression

from formulations.block import origin, set_ones
from formulations.building.members import hooks
from formulations.building.stock import recording, stock_core
from formulations.rules.symbols import unknown_term
from oddmodels.core import Problem
from oddmodels.core.diagram import Routing
from oddmodels.core.forms import Forms
from oddmodels.core.rule_rows import THRESHOLD_TERM
from oddmodels.core.terms import TERMS, is_possible, term_shapes, term_values
from oddmodels.errors import FormulationError


class RebuildWith(BaseException):
    """A block asked for a term that needs a larger form of a block built before it."""

    def __init__(self, term: str) -> None:
        super().__init__(term)
        self.term = term


def base_term(term: str) -> str:
    """The term that a block must define for this one to exist."""
    return "tests" if term == "uses" else term


def require(model: pyo.ConcreteModel, term: str) -> None:
    """For a block that has a lean form and a full one: insist that it was built for `term`."""
    source = origin(model)
    if term in source.terms:
        return
    if source.building:
        raise RebuildWith(term)
    raise FormulationError(
        f"This {source.formulation.name} model was built without the term {term!r}. "
        f"Ask for it: build(problem, terms=[{term!r}])."
    )


def terms_block(model: pyo.ConcreteModel) -> pyo.Block:
    """``model.terms``, which holds what the library adds to express terms."""
    if model.component("terms") is None:
        model.terms = pyo.Block()
    return model.terms


def entries(model: pyo.ConcreteModel, term: str) -> Callable[..., Any]:
    """A function from a term's numeric indices to its expression."""
    source = origin(model)
    if term not in TERMS:
        raise unknown_term(term, TERMS)
    if term == "uses":
        found = _uses(model).__getitem__
    else:
        slot, define = next(hooks(model, lambda block: block.terms.get(term)), (None, None))
        if slot is None or define is None:
            raise FormulationError(source.formulation.lacks(term, source.problem))
        trusted = stock_core(source.formulation.blocks[slot]) is not None
        with recording(model, model.component(slot), trusted):
            found = define()
        if trusted:
            forget_rules(model.component(slot))
    source.asked.add(term)
    if term == "arc":
        return lambda *index: found(*index) if is_possible(term, index, source.problem) else 0
    return found


def _uses(model: pyo.ConcreteModel) -> pyo.Var:
    """uses[j] is the logical or of tests[v, j] over the nodes, and over a column's features."""
    problem, tests, b = origin(model).problem, entries(model, "tests"), terms_block(model)
    if b.component("uses") is None:
        features = [*((j,) for j in problem.features), *problem.schema.wide_columns]
        nodes, sources = problem.skeleton.nodes, range(len(features))
        with recording(model, b):
            b.uses = pyo.Var(sources, within=pyo.Binary)

            @b.Constraint(nodes, sources)
            def if_tested(b, v, source):
                return b.uses[source] >= sum(tests(v, j) for j in features[source])

            @b.Constraint(sources)
            def only_if_tested(b, source):
                return b.uses[source] <= sum(tests(v, j) for v in nodes for j in features[source])

        forget_rules(b)
    return b.uses


def forget_rules(b: pyo.Block) -> None:
    """Drop the functions that made a block's parts. They are spent, and would not pickle."""
    for component in b.component_objects((pyo.Constraint, pyo.Expression, pyo.Objective)):
        component._rule = None


def _summands(forms: Forms, r: int, problem: Problem) -> Iterator[tuple[float, str, tuple]]:
    """The coefficient, term and index of each entry in form r."""
    shapes = term_shapes(problem)
    for term, matrix in forms.matrices.items():
        span = slice(matrix.indptr[r], matrix.indptr[r + 1])
        indices = np.transpose(np.unravel_index(matrix.indices[span], shapes[term])).tolist()
        for weight, index in zip(matrix.data[span].tolist(), indices):
            yield weight, term, tuple(index)


def expressions(model: pyo.ConcreteModel, forms: Forms) -> list[Any]:
    """Forms over terms in the model's variables."""
    entry = {term: entries(model, term) for term in forms.matrices}
    # A constraint whose terms all cancel still has to reach the solver, which may find it
    # infeasible.
    anchor = next(model.component_data_objects(pyo.Var))
    made = []
    for r, constant in enumerate(forms.constant.tolist()):
        total = LinearExpression([MonomialTermExpression((0, anchor)), constant])
        for weight, term, index in _summands(forms, r, origin(model).problem):
            total += weight * entry[term](*index)
        made.append(total)
    return made


def threshold_entries(model: pyo.ConcreteModel) -> Callable[[int, int, float], Any]:
    """A function from a node, a feature and a number to the expression of the threshold term."""
    _, define = next(hooks(model, lambda block: block.terms.get(THRESHOLD_TERM)))
    return define()


def attach_rules(model: pyo.ConcreteModel, problem: Problem) -> None:
    """Add the block ``model.rules``, whose constraint ``row[r]`` is row r of the rules."""
    excess = expressions(model, problem.rule_rows.forms)
    if problem.rule_rows.thresholds:
        tests, at_most = entries(model, "tests"), threshold_entries(model)
        for row, v, j, threshold, above, weight in problem.rule_rows.thresholds:
            if v in problem.skeleton.nodes:  # presolve may have dropped its layer
                below = at_most(v, j, threshold)
                excess[row] += weight * (tests(v, j) - below if above else below)
    model.rules = b = pyo.Block()
    with recording(model, b):
        b.row = pyo.Constraint(range(len(excess)), rule=lambda b, r: excess[r] <= 0)


def largest_piece(model: pyo.ConcreteModel) -> Any:
    """
    An expression that is at least the problem's `pieces`, and equal to them where it is least::

        level * denominator[p] >= numerator[p]

    Each product of `level` with a 0/1 term is a variable within McCormick's constraints, which are
    exact.
    """
    problem = origin(model).problem
    pieces = problem.pieces
    assert pieces is not None
    above = expressions(model, pieces.numerators)
    if len(pieces) == 1 and pieces.is_linear:
        return above[0]
    below, entry = pieces.denominators, {t: entries(model, t) for t in pieces.denominators.matrices}
    b = terms_block(model)
    if b.component("level") is not None:
        return b.level
    low, high = (float(ends.max()) for ends in pieces.ranges(problem))
    summands = [list(_summands(below, p, problem)) for p in range(len(pieces))]
    b.factors = list(dict.fromkeys((term, at) for some in summands for _, term, at in some))
    number = {factor: q for q, factor in enumerate(b.factors)}
    with recording(model, b):
        b.level = pyo.Var(bounds=(low, high))
        b.product = pyo.Var(range(len(number)), bounds=(min(low, 0), max(high, 0)))
        b.mccormick = pyo.ConstraintList()
        for (term, at), q in number.items():
            x = entry[term](*at)
            b.mccormick.add(b.product[q] <= high * x)
            b.mccormick.add(b.product[q] >= low * x)
            b.mccormick.add(b.product[q] <= b.level - low * (1 - x))
            b.mccormick.add(b.product[q] >= b.level - high * (1 - x))

        @b.Constraint(range(len(pieces)))
        def above_piece(b, p):
            products = sum(w * b.product[number[term, at]] for w, term, at in summands[p])
            return float(below.constant[p]) * b.level + products >= above[p]

    return b.level


def assign_terms(model: pyo.ConcreteModel, routing: Routing) -> None:
    """Set the variables of ``model.terms`` from a routed diagram."""
    problem, b = origin(model).problem, model.component("terms")
    if hasattr(b, "uses"):
        set_ones(b.uses, np.flatnonzero(term_values("uses", routing, problem)).tolist())
    if problem.pieces and hasattr(b, "level"):
        level = problem.pieces.value(routing, problem)
        values = {term: term_values(term, routing, problem) for term in problem.pieces.terms}
        b.level.set_value(level, skip_validation=True)
        for q, (term, at) in enumerate(b.factors):
            b.product[q].set_value(level * float(values[term][at]), skip_validation=True)
