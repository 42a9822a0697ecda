"""What a block is, and the record that ties a built model to its problem."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from oddmodels.core import Diagram, Problem
from oddmodels.errors import FormulationError

if TYPE_CHECKING:
    import pyomo.environ as pyo


class Block(Protocol):
    """
    One named part of a model. A plain function with the signature of `build` is a block too.

    It needs nothing else to be obeyed. What more it may do, such as `assign` a start or `separate`
    cuts, is in `formulations.roles`.
    """

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        """Add variables and constraints to `b`, which is the block's own part of `model`."""


AnyBlock = Block | Callable[[Any, Any, Problem], None]


class Slots(Protocol):
    """What building and reading a model need of its `Formulation`, which describes these."""

    @property
    def name(self) -> str: ...
    @property
    def blocks(self) -> Mapping[str, AnyBlock]: ...
    @property
    def decode(self) -> Callable[[Any, Problem], Diagram]: ...
    @property
    def own(self) -> list[str]: ...
    @property
    def symmetry_breaking(self) -> list[str]: ...
    def check(self, problem: Problem) -> None: ...
    def lacks(self, term: str, problem: Problem) -> str: ...
    def why_left_out(self, slot: str, problem: Problem) -> str | None: ...


class Recorded(NamedTuple):
    """Variables, constraints or expressions that stock code made, with their state at the time."""

    slot: str
    name: str
    parts: list[Any]
    states: list[Any]


@dataclass
class Origin:
    """
    What a model was built from.

    Attributes
    ----------
    terms
        Those that its blocks must make exact.
    asked
        The terms that have been handed out.
    record
        Each component that stock code made; None if nobody can edit the model.
    stock_slots
        The slots in which a stock `build` has run.
    cuts
        By slot, the required cuts that the user's blocks have given. They are part of the model.
    """

    problem: Problem
    formulation: Slots
    terms: frozenset[str]
    notes: list[str] = field(default_factory=list)
    building: bool = True
    asked: set[str] = field(default_factory=set)
    record: list[Recorded] | None = None
    stock_slots: set[str] = field(default_factory=set)
    cuts: dict[str, list[Any]] = field(default_factory=dict)


def origin(model: pyo.ConcreteModel) -> Origin:
    """The record that `Formulation.build` left on a model."""
    found = getattr(model, "origin", None)
    if not isinstance(found, Origin):
        raise FormulationError(
            "This model did not come from a formulation. Make it with odd().build(problem) or "
            "the like, and then edit it."
        )
    return found


def set_ones(variable: pyo.Var, ones: Iterable[Any]) -> None:
    """Set an indexed variable to 1 at the given indices and to 0 elsewhere."""
    chosen = set(ones)
    for index, entry in variable.items():
        entry.set_value(int(index in chosen), skip_validation=True)
