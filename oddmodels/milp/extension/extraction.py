"""Reading Pyomo expressions as sums over the terms."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core import expr

from formulations.block import origin
from formulations.building.shared import entries
from formulations.objective import mismatch
from formulations.rules.invariance import Exchange, exchanged
from oddmodels.core import Problem
from oddmodels.core.forms import Forms, Key
from oddmodels.core.pieces import Pieces
from oddmodels.core.rule_rows import TOLERANCE
from oddmodels.core.terms import TERMS, term_shapes
from oddmodels.errors import FormulationError
from oddmodels.milp.extension.edits import Limit

#: The coefficient of each term's entry, of the constant, and of each `OWN` variable by its id.
Sum = dict[Key, float]
OWN = "own"
_COST = ("cost", 0)


class NotExtractable(Exception):
    """An expression is no sum over terms and own variables. The text says why, after its name."""


class Extractor:
    """
    Knows which of a stock model's variables and named expressions equal terms.

    `arcs` holds "node" and "leaf" if the variables of the arcs that end there are terms.
    """

    def __init__(
        self, model: pyo.ConcreteModel, own: Mapping[int, Any], arcs: Collection[str]
    ) -> None:
        self._model, self._own, self._arcs = model, own, arcs
        self._source = source = origin(model)
        self._shapes, self._mismatch = term_shapes(source.problem), mismatch(model)
        self._entries: dict[str, Callable[..., Any] | None] = {}

    def is_term(self, part: Any) -> bool:
        """Whether a variable is an entry of a term, even of one that the searches do not have."""
        return self._entry(part) is not None

    def _key(self, part: Any) -> Key:
        key, nodes = self._entry(part), self._shapes["used"][0]
        if key and key[0] == "arc":
            end = "node" if key[1] % self._shapes["arc"][2] < nodes else "leaf"
            return key if end in self._arcs else None
        # The predictions of a regression model are the numbers of its leaves, which no search has.
        return None if key and key[0] == "predicts" and self._source.problem.loss else key

    def _entry(self, part: Any) -> Key:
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
        if term == "arc":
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
            _allowing_for_rounding(self.sum(limit.body, sign, -sign * end))
            for sign, end in ((1.0, limit.upper), (-1.0, limit.lower))
            if np.isfinite(end)
        ]

    def sum(self, expression: Any, factor: float = 1.0, constant: float = 0.0) -> Sum:
        """``factor * expression + constant``, where small values are the good ones."""
        total: Sum = defaultdict(float, {None: constant})
        self._add(expression, factor, total)
        # A model's mismatch may overstate the truth, so it is the truth only where less is better.
        if (weight := total.pop(_COST, 0.0)) < 0:
            raise NotExtractable("rewards a larger mismatch, which the model may overstate")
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
            is_own = id(e) in self._own and not self.is_term(e)
            if (key := (OWN, id(e)) if is_own else self._key(e)) is None:
                raise NotExtractable(f"reads {e.name}, which is no term")
            total[key] += factor
        elif e.is_named_expression_type():
            if hasattr(e, "parent_component") and (key := self._key(e)):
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
            raise NotExtractable("is not linear in the terms")


def _is_number(e: Any) -> bool:
    return not getattr(e, "is_potentially_variable", bool)()


def _allowing_for_rounding(total: Sum) -> Sum:
    """Beside a big-M, rounding alone would exceed the tolerance of a rule."""
    error = 2.0**-50 * sum(map(abs, total.values()))
    return total | {None: total[None] - error} if error > TOLERANCE / 10 else total


def is_invariant(rows: Sequence[Sum], exchanges: Iterable[Exchange], problem: Problem) -> bool:
    """Whether each exchange maps the constraints onto themselves. Own variables stay put."""

    def moved(key: Key, exchange: Exchange) -> Key:
        if key is None or key[0] not in TERMS:
            return key
        return key[0], int(exchanged(key[0], key[1], exchange, problem))

    known = {frozenset(row.items()) for row in rows}
    return all(
        frozenset((moved(key, exchange), weight) for key, weight in row) in known
        for exchange in exchanges
        for row in known
    )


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
