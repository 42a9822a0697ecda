"""The one place where a block's optional members are looked up by name."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import pyomo.environ as pyo

from formulations import roles
from formulations.block import AnyBlock, origin
from formulations.building.stock import is_stock
from oddmodels.core import Problem

Method = Callable[..., Any]

_TERMS = sorted(roles.members(roles.DefinesTerms))


class Members(NamedTuple):
    """
    What a block has of each role in `formulations.roles`, where the members are explained.

    A method is None if the block lacks it, or has set it to None. A limit is None if it is not set.

    Attributes
    ----------
    needs, provides, feeds
        None if a user's block does not say, so that only building it will tell.
    terms
        The method for each term that the block defines.
    inherits_dominate
        Whether `dominate` was written for a parent class.
    """

    build: Method
    needs: tuple[str, ...] | None
    provides: tuple[str, ...] | None
    feeds: tuple[str, ...] | None
    check: Callable[[Problem], None] | None
    size: Callable[[Problem], tuple[int, int]] | None
    implied_rules: Callable[[], list[Any]] | None
    canonical: Method | None
    assign: Method | None
    read_arcs: Method | None
    read_split: Method | None
    read_values: Method | None
    terms: Mapping[str, Method]
    full_margin: bool
    margin: Method | None
    can_flip: Method | None
    separate: Method | None
    strengthen: Method | None
    dominate: Method | None
    inherits_dominate: bool
    priorities: Method | None
    propose: Method | None
    relaxation_rounds: float | None
    root_rounds: float | None
    node_depth: float | None
    node_rounds: float | None
    max_cuts: float | None
    restricts: bool
    symmetric: bool
    breaks_symmetry: bool

    @property
    def defining(self) -> tuple[Method | None, ...]:
        """The methods that say what the variables mean, in a fixed order."""
        readers = (self.read_arcs, self.read_split, self.read_values)
        return (*readers, *map(self.terms.get, _TERMS), self.margin, self.can_flip)

    @property
    def cutting(self) -> dict[str, Method | None]:
        """By name, the methods that are called at a solver's points."""
        return {
            "separate": self.separate,
            "strengthen": self.strengthen,
            "dominate": self.dominate,
            "propose": self.propose,
        }

    @property
    def acting(self) -> tuple[Method | None, ...]:
        """The methods that act on a built model during a solve, in a fixed order."""
        starting = (self.canonical, self.assign)
        return (*starting, *self.defining, *self.cutting.values(), self.priorities)


def members_of(block: AnyBlock) -> Members:
    """Read a block as it is now. The record is not kept, since a user may set a member later."""

    def value(name: str) -> Any:
        return getattr(block, name, None)

    def method(name: str) -> Method | None:
        return found if callable(found := value(name)) else None

    def declared(name: str, default: Any = None) -> Any:
        """What is set on the block itself or on its own class, and not inherited."""
        is_own = name in getattr(block, "__dict__", {}) or name in vars(type(block))
        return value(name) if is_own else default

    def contract(name: str) -> tuple[str, ...] | None:
        return (value(name) or ()) if trusted else declared(name)

    trusted, restricts = is_stock(block), bool(declared("restricts", True))
    return Members(
        build=getattr(block, "build", block),  # type: ignore[arg-type]
        needs=contract("needs"),
        provides=contract("provides"),
        feeds=contract("feeds"),
        check=method("check"),
        size=method("size"),
        implied_rules=method("implied_rules"),
        canonical=method("canonical"),
        assign=method("assign"),
        read_arcs=method("read_arcs"),
        read_split=method("read_split"),
        read_values=method("read_values"),
        terms={term: found for term in _TERMS if (found := method(term))},
        full_margin=bool(value("full_margin")),
        margin=method("margin"),
        can_flip=method("can_flip"),
        separate=method("separate"),
        strengthen=method("strengthen"),
        dominate=method("dominate"),
        inherits_dominate=not declared("dominate"),
        priorities=method("priorities"),
        propose=method("propose"),
        relaxation_rounds=value("relaxation_rounds"),
        root_rounds=value("root_rounds"),
        node_depth=value("node_depth"),
        node_rounds=value("node_rounds"),
        max_cuts=value("max_cuts"),
        restricts=restricts,
        symmetric=bool(declared("symmetric", not restricts)),
        breaks_symmetry=bool(declared("breaks_symmetry")),
    )


def hooks(
    model: pyo.ConcreteModel, pick: Callable[[Members], Method | None], inactive: bool = False
) -> Iterator[tuple[str, Method]]:
    """
    Each slot whose block has the method that `pick` selects, with (b, model, problem) filled in.

    For example, ``hooks(model, lambda block: block.assign)``.
    """
    source = origin(model)
    for slot, block in source.formulation.blocks.items():
        b = model.component(slot)
        if b is not None and (b.active or inactive) and (method := pick(members_of(block))):
            yield slot, partial(method, b, model, source.problem)


def function_of(method: Method | None) -> Method | None:
    """The function behind a method, which is the same for all blocks that share its code."""
    return getattr(method, "__func__", method)
