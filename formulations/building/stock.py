"""
Which blocks are the library's own, and which parts of a model they made.

The engines know what stock blocks mean without building them. That trust goes to exact classes
alone. Everything else in a model, whoever put it there, is found by comparing it with the record.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import pyomo.environ as pyo

from formulations import roles
from formulations.block import AnyBlock, Recorded
from oddmodels.core import Problem

C = TypeVar("C", bound=type)

_STOCK: set[type] = set()
#: Overriding one of these leaves the meaning of what the stock `build` makes as it is.
_HARMLESS = {"build", *roles.members(roles.Suits, roles.Separates, roles.Tightens, roles.Steers)}


def stock(cls: C) -> C:
    """Mark a class of blocks that hold every diagram of a problem that they accept."""
    _STOCK.add(cls)
    cls.restricts = False  # type: ignore[attr-defined]
    build = cls.build  # type: ignore[attr-defined]

    @functools.wraps(build)
    def recorded(self: Any, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        trusted = _fills_its_slot(self, b, model, problem)
        with recording(model, b, trusted):
            build(self, b, model, problem)
        if trusted:
            model.origin.stock_slots.add(b.local_name)

    cls.build = recorded  # type: ignore[attr-defined]
    return cls


def _fills_its_slot(block: Any, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> bool:
    """False if a user's block calls a stock `build` for a purpose of its own."""
    source = getattr(model, "origin", None)
    if source is None or problem is not source.problem or model.component(b.local_name) is not b:
        return False
    return source.formulation.blocks.get(b.local_name) is block and stock_core(block) is not None


def is_stock(block: AnyBlock) -> bool:
    """Whether a block, with any blocks inside it, is of a stock class and not of a subclass."""
    inner = (part for part in getattr(block, "__dict__", {}).values() if hasattr(part, "build"))
    return type(block) in _STOCK and all(map(is_stock, inner))


def stock_core(block: AnyBlock) -> AnyBlock | None:
    """The stock block that this one is, or that it only adds to; None if there is none."""
    parent = next((cls for cls in type(block).__mro__ if cls in _STOCK), None)
    if parent is None or parent is type(block):
        return block if is_stock(block) else None
    for name in dir(parent):
        method = getattr(parent, name)
        kept = getattr(getattr(block, name, None), "__func__", None) is method
        if callable(method) and not (kept or name in _HARMLESS or name.startswith("__")):
            return None
    core: Any = object.__new__(parent)
    vars(core).update({name: getattr(block, name) for name in core.__dataclass_fields__})
    return core if is_stock(core) else None


def state_of(part: Any) -> Any:
    """What an edit would change in a variable, constraint, objective or named expression."""
    return (part.bounds, part.domain) if part.is_variable_type() else part.expr


@contextmanager
def recording(model: pyo.ConcreteModel, b: pyo.Block, trusted: bool = True) -> Iterator[None]:
    """Put the components that are added to `b` inside on the model's record of stock parts."""
    source = getattr(model, "origin", None)
    if source is None or source.record is None or not trusted:
        yield
        return
    kinds = (pyo.Var, pyo.Constraint, pyo.Expression, pyo.Objective)
    before = set(b.component_map(kinds))
    yield
    known = {entry.name for entry in source.record if entry.slot == b.local_name}
    for name, component in b.component_map(kinds).items():
        if name not in before and name not in known:
            record(model, b, name, list(component.values()))


def record(model: pyo.ConcreteModel, b: pyo.Block, name: str, parts: list[Any]) -> None:
    """Put parts of the component `name` of `b` on the record, as they are now."""
    if model.origin.record is not None:
        model.origin.record.append(Recorded(b.local_name, name, parts, list(map(state_of, parts))))
