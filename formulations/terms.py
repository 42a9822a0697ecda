"""The shared terms inside a model, built on first use."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pyomo.environ as pyo

from formulations.block import hooks, origin
from formulations.core.terms import term_shapes
from formulations.errors import FormulationError, unknown
from formulations.rules.symbols import TermIndex


class RebuildWith(Exception):
    """A block asked for a term that needs a larger form of a block built before it."""

    def __init__(self, term: str) -> None:
        super().__init__(term)
        self.term = term


class Terms:
    """``predicts``, ``used``, ``visits``, ``tests`` and ``uses`` as Pyomo expressions."""

    def __init__(self, model: pyo.ConcreteModel) -> None:
        self._model = model

    def __getattr__(self, term: str) -> TermIndex:
        if term.startswith("_"):
            raise AttributeError(term)
        index = TermIndex(term, origin(self._model).problem, entries(self._model, term))
        setattr(self, term, index)
        return index


def terms(model: pyo.ConcreteModel) -> Terms:
    """The shared terms of a model, indexed as in a rule: ``terms(model).predicts[i, label]``."""
    return Terms(model)


def base_term(term: str) -> str:
    """The term that a block must define for this one to exist."""
    return "tests" if term == "uses" else term


def entries(model: pyo.ConcreteModel, term: str) -> Callable[..., Any]:
    """A function from a term's numeric indices to its expression."""
    source = origin(model)
    if term not in (known := term_shapes(source.problem)):
        raise FormulationError(unknown("term", term, known))
    if term == "uses":
        return _uses(model).__getitem__
    for _, define in hooks(model, term):
        return define()
    raise FormulationError(source.formulation.lacks(term, source.problem))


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


def _uses(model: pyo.ConcreteModel) -> pyo.Var:
    """uses[j] is the logical or of tests[v, j] over the nodes."""
    if model.component("terms") is None:
        problem, tests = origin(model).problem, entries(model, "tests")
        model.terms = b = pyo.Block()
        b.uses = pyo.Var(problem.features, within=pyo.Binary)

        @b.Constraint(problem.skeleton.nodes, problem.features)
        def if_tested(b, v, j):
            return b.uses[j] >= tests(v, j)

        @b.Constraint(problem.features)
        def only_if_tested(b, j):
            return b.uses[j] <= sum(tests(v, j) for v in problem.skeleton.nodes)

    return model.terms.uses
