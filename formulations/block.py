"""What a block is, and the record that ties a built model to its problem."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from formulations.core import Problem
from formulations.errors import FormulationError

if TYPE_CHECKING:
    import pyomo.environ as pyo

    from formulations.formulation import Formulation


class Block(Protocol):
    """
    One named part of a model. A plain function with the signature of `build` is a block too.

    Optional methods, each of which starts with the arguments ``(b, model, problem)``:

    - ``assign(..., routing)`` sets the block's variables from a routed diagram;
    - ``separate(...)`` yields inequalities that the variables' current values violate;
    - ``canonical(..., diagram)`` rewrites a diagram into the form that the block accepts;
    - ``predicts``, ``used``, ``visits`` and ``tests`` return a function from a term's indices to
      its expression;
    - ``margin(...)`` returns the margin that the block demands of splits, or None.

    Optional methods of the problem alone: ``check(problem)`` raises `FormulationError` if the
    block cannot express it, and ``size(problem)`` estimates (constraints + variables, nonzeros).

    Optional attributes:

    - ``restricts``, true by default: the block may rule out diagrams that the problem allows;
    - ``symmetric``, by default ``not restricts``: it treats exchangeable nodes alike;
    - ``breaks_symmetry``: it is valid only while rules and other blocks are symmetric;
    - ``relaxation_rounds``: how often to call `separate` on the LP relaxation.
    """

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        """Add variables and constraints to `b`, which is the block's own part of `model`."""


AnyBlock = Block | Callable[[Any, Any, Problem], None]


def restricts(block: AnyBlock) -> bool:
    """Whether a block may rule out diagrams that the problem allows."""
    return getattr(block, "restricts", True)


def is_symmetric(block: AnyBlock) -> bool:
    """Whether a block treats exchangeable nodes alike."""
    return getattr(block, "symmetric", not restricts(block))


@dataclass
class Origin:
    """What a model was built from. `terms` are those that its blocks must make exact."""

    problem: Problem
    formulation: Formulation
    terms: frozenset[str]
    notes: list[str] = field(default_factory=list)
    building: bool = True


def origin(model: pyo.ConcreteModel) -> Origin:
    """The record that `Formulation.build` left on a model."""
    found = getattr(model, "origin", None)
    if not isinstance(found, Origin):
        raise FormulationError(
            "This model did not come from a formulation. Make it with odd().build(problem) or "
            "the like, and then edit it."
        )
    return found


def hooks(model: pyo.ConcreteModel, name: str) -> Iterator[tuple[str, Callable[..., Any]]]:
    """Each active slot whose block has this method, with (b, model, problem) filled in."""
    source = origin(model)
    for slot, block in source.formulation.blocks.items():
        b, method = model.component(slot), getattr(block, name, None)
        if b is not None and b.active and callable(method):
            yield slot, lambda *rest, b=b, method=method: method(b, model, source.problem, *rest)


def set_ones(variable: pyo.Var, ones: Iterable[Any]) -> None:
    """Set an indexed variable to 1 at the given indices and to 0 elsewhere."""
    chosen = set(ones)
    for index, entry in variable.items():
        entry.set_value(int(index in chosen), skip_validation=True)
