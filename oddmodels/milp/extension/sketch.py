"""
A stand-in for a model, with the topology and the terms but no samples of data.

Most blocks read nothing else, and are understood from it at once however large the model would be.
A block that could tell the sketch from the model, by whatever it looks at, is given the model.
"""

from __future__ import annotations

import functools
import inspect
import random
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.base.block import ScalarBlock
from pyomo.core.base.var import VarData
from pyomo.core.expr.numeric_expr import ARG_TYPE, register_arg_type

from formulations.block import AnyBlock, Origin
from formulations.building.members import members_of
from formulations.building.shared import RebuildWith
from formulations.building.stock import is_stock, stock
from formulations.formulation import Formulation
from oddmodels.core import Problem
from oddmodels.core.diagram import Routing
from oddmodels.core.terms import TERMS, term_values

_SLOT = "sketched_terms"


#: All that writing an expression asks of a variable, besides its operators.
_USED_BY_EXPRESSIONS = {"__class__", "is_numeric_type", "is_potentially_variable", "is_indexed"}
#: What a block uses up, so that it would give the sketch one thing and the model another.
_CONSUMED = (Iterator, random.Random, np.random.Generator, np.random.RandomState)
#: For each thread, whether the block that it is sketching has looked too closely.
_watch = threading.local()


class _NeedsModel(BaseException):
    """A block looked at something that the sketch lacks."""

    def __init__(self) -> None:
        _watch.has_looked = True  # the block may swallow this error


class _Sealed(ScalarBlock):
    """Stands in a slot, and gives up the sketch at any touch but for its `mismatch`."""

    def __getattribute__(self, name: str) -> Any:
        seal = object.__getattribute__(self, "__dict__").get("_seal")
        if seal is None:
            return super().__getattribute__(name)
        if name not in seal:
            raise _NeedsModel
        return seal[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if object.__getattribute__(self, "__dict__").get("_seal") is not None:
            raise _NeedsModel
        super().__setattr__(name, value)


class _Opaque(VarData):
    """Stands for a term, which in the model may be a sum. It can only be used in expressions."""

    __slots__ = ()

    def __getattribute__(self, name: str) -> Any:
        if name not in _USED_BY_EXPRESSIONS:
            raise _NeedsModel
        return super().__getattribute__(name)


register_arg_type(_Opaque, ARG_TYPE.VAR)


@stock
@dataclass(frozen=True)
class _TermVariables:
    """A variable for each entry of a term that is asked for."""

    real: tuple[AnyBlock, ...]

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        b.cost = pyo.Var([0])
        b.mismatch = pyo.Expression(expr=b.cost[0])
        b.total = pyo.Objective(expr=b.cost[0])  # it only holds the place of the stock objective

    def assign(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, routing: Routing
    ) -> None:
        b.cost[0].set_value(float(problem.cost[problem.rows, routing.predicted].sum()))
        for term in TERMS.keys() & b.component_map(pyo.Var).keys():
            values = term_values(term, routing, problem)
            for index, variable in b.component(term).items():
                variable.set_value(float(values[index]), skip_validation=True)

    def _define(self, b: pyo.Block, problem: Problem, term: str) -> Callable[..., Any]:
        defined = any(term in members_of(block).terms for block in self.real)
        if not defined or (term == "tests" and not problem.family.tests_one_feature):
            raise _NeedsModel  # which will say what is wrong
        if b.component(term) is None:
            b.add_component(term, pyo.Var(pyo.Any, dense=False, within=pyo.Binary))
        variables, source = b.component(term), b.model().origin
        return lambda *index: _hidden(variables[index]) if source.building else variables[index]

    def predicts(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Any:
        return self._define(b, problem, "predicts")

    def visits(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Any:
        return self._define(b, problem, "visits")

    def tests(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Any:
        return self._define(b, problem, "tests")


def sketch(formulation: Formulation, problem: Problem) -> pyo.ConcreteModel | None:
    """The user's blocks built on a sketch; None if one of them needs the real model."""
    blocks, own = formulation.blocks, formulation.own
    stock_slots = [slot for slot in blocks if slot not in own]
    if stock_slots[:1] != ["topology"] or any(plays_a_role(blocks[slot]) for slot in own):
        return None
    if any(isinstance(value, _CONSUMED) for slot in own for value in _captured(blocks[slot])):
        return None
    if set(own) & set(formulation.symmetry_breaking):  # the real build may leave it out
        return None
    # Before the last stock slot, a block might be read by one, or not see all that it expects.
    last = max(at for at, slot in enumerate(blocks) if slot not in own and slot != "objective")
    if any(slot in own for slot in list(blocks)[:last]):
        return None

    parts = {"topology": blocks["topology"], _SLOT: _TermVariables(tuple(blocks.values()))}
    model = pyo.ConcreteModel(formulation.name)
    reduced = Formulation(formulation.name, parts | {slot: blocks[slot] for slot in own})
    model.origin = Origin(problem, reduced, frozenset(problem.terms), record=[])
    for slot, block in parts.items():
        model.add_component(slot, pyo.Block())
        members_of(block).build(model.component(slot), model, problem)
    terms = model.component(_SLOT)
    if "objective" not in stock_slots:
        terms.total.deactivate()
    absent = [slot for slot in stock_slots[1:] if not formulation.why_left_out(slot, problem)]
    seals: dict[str, Any] = {}
    for slot in absent:
        model.add_component(slot, sealed := _Sealed())
        has_cost = "mismatch" in (members_of(blocks[slot]).provides or ())
        seals[slot] = vars(sealed)
        seals[slot]["_seal"] = {"mismatch": terms.mismatch} if has_cost else {}
    _hidden(terms.cost[0])
    _watch.has_looked = False
    try:
        for slot in own:
            model.add_component(slot, pyo.Block())
            members_of(blocks[slot]).build(model.component(slot), model, problem)
    except (_NeedsModel, RebuildWith, Exception):
        return None  # the real build raises whatever is wrong, in its own words
    finally:
        for state in seals.values():
            state["_seal"] = None
        for variables in terms.component_map(pyo.Var).values():
            for variable in variables._data.values():
                variable.__class__ = VarData
    model.origin.building = False
    is_edited = terms.total.expr is not terms.cost[0] or terms.total.sense != pyo.minimize
    return None if _watch.has_looked or is_edited else model


def _hidden(variable: VarData) -> VarData:
    variable.__class__ = _Opaque
    return variable


def _captured(block: AnyBlock) -> list[Any]:
    """The values that a block holds, or that its code names."""
    build: Any = getattr(block, "build", block)
    values = [*getattr(block, "__dict__", {}).values()]
    if isinstance(build, functools.partial):
        values, build = [*values, *build.args, *build.keywords.values()], build.func
    if inspect.isfunction(build) or inspect.ismethod(build):
        named = inspect.getclosurevars(build)
        values += [*named.nonlocals.values(), *named.globals.values(), *(build.__defaults__ or ())]
    return values


def plays_a_role(block: Any) -> bool:
    """Whether a block of the user's has a method that acts on the real model during a solve."""
    return not is_stock(block) and any(members_of(block).acting)
