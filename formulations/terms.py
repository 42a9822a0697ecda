"""The shared terms of a model, as blocks and edits use them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pyomo.environ as pyo
from pyomo.core.expr import NumericExpression

from formulations.block import origin
from formulations.building.shared import entries, terms_block
from formulations.building.stock import record
from formulations.objective import default_mismatch
from formulations.rules.symbols import TermIndex


class _Entry:
    """A term's entries. A sum among them gets a name, by which it is recognised later."""

    def __init__(self, model: pyo.ConcreteModel, term: str) -> None:
        self._model, self._term = model, term
        self._entry: Callable[..., Any] | None = entries(model, term)

    def __call__(self, *index: int) -> Any:
        self._entry = self._entry or entries(self._model, self._term)
        found = self._entry(*index)
        if not isinstance(found, NumericExpression):
            return found
        b, name = terms_block(self._model), f"{self._term}_sum"
        if b.component(name) is None:
            b.add_component(name, pyo.Expression(pyo.Any))
        if index not in b.component(name):
            b.component(name)[index] = found
            record(self._model, b, name, [b.component(name)[index]])
        return b.component(name)[index]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_entry": None}  # a copy of the model has variables of its own


class Terms:
    """Each term by name, and ``mismatch``, as Pyomo expressions."""

    def __init__(self, model: pyo.ConcreteModel) -> None:
        self._model = model

    @property
    def mismatch(self) -> Any:
        """The default cost."""
        return default_mismatch(self._model)

    def __getattr__(self, term: str) -> TermIndex:
        if term.startswith("_"):
            raise AttributeError(term)
        entry = _Entry(self._model, term)
        index = TermIndex(term, origin(self._model).problem, entry)
        setattr(self, term, index)
        return index


def terms(model: pyo.ConcreteModel) -> Terms:
    """The shared terms of a model, indexed as in a rule: ``terms(model).predicts[i, label]``."""
    return Terms(model)
