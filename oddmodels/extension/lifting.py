"""Reading Pyomo expressions as sums over the terms."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core import expr

from formulations.block import origin
from formulations.building.shared import entries
from formulations.core import Problem
from formulations.core.forms import Forms, Key
from formulations.core.pieces import Pieces
from formulations.core.terms import TERMS, term_shapes
from formulations.errors import FormulationError
from formulations.objective import mismatch
from oddmodels.extension.additions import Limit

#: The coefficient of each term's entry, of the constant, and of each `OWN` variable by its id.
Sum = dict[Key, float]
OWN = "own"
_COST = ("cost", 0)


class Unliftable(Exception):
    """An expression reads a stock variable that equals no term, or is not linear."""


class Lifter:
    """Knows which of a stock model's variables and named expressions equal terms."""

    def __init__(self, model: pyo.ConcreteModel, own: Mapping[int, Any]) -> None:
        self._model, self._own = model, own
        self._source = source = origin(model)
        self._shapes, self._mismatch = term_shapes(source.problem), mismatch(model)
        self._entries: dict[str, Callable[..., Any] | None] = {}

    def key(self, part: Any) -> Key:
        """The entry of a term that a variable or named expression is, or None."""
        component, index = part.parent_component(), part.index()
        index = index if isinstance(index, tuple) else (index,)
        if component is self._model.find_component("topology.to_leaf"):
            at = (*index[:2], self._shapes["used"][0] + index[2])
            return "arc", int(np.ravel_multi_index(at, self._shapes["arc"]))
        in_terms = component.parent_block() is self._model.component("terms")
        for term, shape in self._shapes.items():
            at = index[: len(shape)]
            if len(at) < len(shape) or not all(
                isinstance(i, int) and 0 <= i < size for i, size in zip(at, shape)
            ):
                continue
            if (in_terms and component.local_name == f"{term}_sum") or self._is(part, term, at):
                return term, int(np.ravel_multi_index(at, shape))
        return None

    def _is(self, part: Any, term: str, at: tuple[int, ...]) -> bool:
        if term not in self._source.asked and part.parent_component().local_name != term:
            return False
        if term == "arc":  # read whether or not the model was built to make it exact
            return part.parent_component() is self._model.find_component("topology.arc")
        if term not in self._entries:
            try:
                lazy = term not in self._source.asked and term not in ("used", "tests")
                self._entries[term] = None if lazy else entries(self._model, term)
            except FormulationError:
                self._entries[term] = None
        entry = self._entries[term]
        return entry is not None and entry(*at) is part

    def rows(self, limit: Limit) -> list[Sum]:
        """The sums that a limit keeps at or below zero."""
        return [
            self.sum(limit.body, sign, -sign * end)
            for sign, end in ((1.0, limit.upper), (-1.0, limit.lower))
            if np.isfinite(end)
        ]

    def sum(self, expression: Any, factor: float = 1.0, constant: float = 0.0) -> Sum:
        """``factor * expression + constant``, where small values are the good ones."""
        total: Sum = defaultdict(float, {None: constant})
        self._add(expression, factor, total)
        # A model's mismatch may overstate the truth, so it is the truth only where less is better.
        if (weight := total.pop(_COST, 0.0)) < 0:
            raise Unliftable
        if weight:
            for flat, cost in enumerate(self._source.problem.cost.ravel().tolist()):
                total["predicts", flat] += weight * cost
        return {key: weight for key, weight in total.items() if weight or key is None}

    def _add(self, e: Any, factor: float, total: Sum) -> None:
        if _is_number(e):
            total[None] += factor * pyo.value(e)
        elif e is self._mismatch:
            total[_COST] += factor
        elif e.is_variable_type():
            key = self.key(e) or ((OWN, id(e)) if id(e) in self._own else None)
            if key is None:
                raise Unliftable
            total[key] += factor
        elif e.is_named_expression_type():
            if hasattr(e, "parent_component") and (key := self.key(e)):
                total[key] += factor
            else:
                self._add(e.expr, factor, total)
        elif isinstance(e, expr.SumExpression):
            for part in e.args:
                self._add(part, factor, total)
        elif isinstance(e, expr.NegationExpression):
            self._add(e.args[0], -factor, total)
        elif isinstance(e, expr.ProductExpression) and any(map(_is_number, e.args)):
            number, rest = e.args if _is_number(e.args[0]) else e.args[::-1]
            if weight := pyo.value(number):
                self._add(rest, factor * weight, total)
        elif isinstance(e, expr.DivisionExpression) and _is_number(e.args[1]):
            self._add(e.args[0], factor / pyo.value(e.args[1]), total)
        else:
            raise Unliftable


def _is_number(e: Any) -> bool:
    return not getattr(e, "is_potentially_variable", bool)()


def is_over_terms(total: Sum) -> bool:
    """Whether a sum reads no variable of the user's own."""
    return all(key is None or key[0] in TERMS for key in total)


def with_objective(problem: Problem, total: Sum, name: str) -> Problem:
    """The problem under a sum over terms, of which all that it can is taken as a node cost."""
    on_nodes = np.array([max(total.get(("used", v), 0.0), 0.0) for v in problem.skeleton.nodes])
    node_cost = np.append(on_nodes[0], [on_nodes[1:].min(initial=np.inf)] * (len(on_nodes) - 1))
    rest = dict(total)
    for v, cost in enumerate(node_cost.tolist()):
        left = rest.pop(("used", v), 0.0) - cost
        rest |= {("used", v): left} if abs(left) > 1e-12 * cost else {}
    pieces = Pieces(Forms.of([rest], problem), Forms({}, np.ones(1)), name)
    return problem.extended(objective=pieces, node_cost=node_cost)
