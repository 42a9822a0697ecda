"""
What a block may do besides `build`. Each role is a small protocol, and a block plays any it likes.

Unless shown otherwise, a method gets `b`, the block's own part of `model`, and the problem.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from pyomo.environ import Block, ConcreteModel

    from formulations.rules.rule import Rule
    from oddmodels.core import Diagram, Problem, Split, Target
    from oddmodels.core.diagram import Routing

Entry = Callable[..., Any]


class HasContract(Protocol):
    """
    Says how it fits among the slots, so that a mismatch is an error that names both.

    Attributes
    ----------
    needs
        Components of earlier slots, such as ``"splits.positive"``. A bare name may be in any.
    provides
        The components that it makes for later slots.
    feeds
        Those of them without a reader for which the block has no effect on the model.
    """

    needs: tuple[str, ...]
    provides: tuple[str, ...]
    feeds: tuple[str, ...]


class Suits(Protocol):
    """Judges a problem before anything is built."""

    def check(self, problem: Problem) -> None:
        """Raise `FormulationError` if the block cannot express the problem."""

    def size(self, problem: Problem) -> tuple[int, int]:
        """An estimate of (constraints + variables, nonzeros), for the size guard."""

    def implied_rules(self) -> list[Rule]:
        """The rules that the block's options amount to."""


class TakesStarts(Protocol):
    """Turns a diagram into values. Variables that no block assigns are found by solving."""

    def canonical(
        self, b: Block, model: ConcreteModel, problem: Problem, diagram: Diagram
    ) -> Diagram:
        """The same classifier in the form that the block accepts."""

    def assign(self, b: Block, model: ConcreteModel, problem: Problem, routing: Routing) -> None:
        """Set the block's variables from a routed diagram."""


class Decodes(Protocol):
    """Reads a diagram from the variables' values."""

    def read_arcs(
        self, b: Block, model: ConcreteModel, problem: Problem
    ) -> tuple[Target, dict[int, list[Target]]]:
        """The root, and each used node's negative and positive target."""

    def read_split(self, b: Block, model: ConcreteModel, problem: Problem, u: int) -> Split:
        """A split for node `u` that sends the training samples as the model does."""


class Estimates(Protocol):
    """The slot `loss` of a regression model, whose `total` stands in the place of `mismatch`."""

    def read_values(self, b: Block, model: ConcreteModel, problem: Problem) -> list[float]:
        """The value of each leaf, rising."""


class DefinesTerms(Protocol):
    """Each method returns a function from a term's numeric indices to its exact expression."""

    def predicts(self, b: Block, model: ConcreteModel, problem: Problem) -> Entry:
        """By sample and class."""

    def used(self, b: Block, model: ConcreteModel, problem: Problem) -> Entry:
        """By node."""

    def visits(self, b: Block, model: ConcreteModel, problem: Problem) -> Entry:
        """By sample and node."""

    def tests(self, b: Block, model: ConcreteModel, problem: Problem) -> Entry:
        """By node and feature."""

    def threshold_at_most(self, b: Block, model: ConcreteModel, problem: Problem) -> Entry:
        """By node, feature and any number."""

    def arc(self, b: Block, model: ConcreteModel, problem: Problem) -> Entry:
        """By node, side and vertex; asked only for arcs that the skeleton has."""


class ShapesSplits(Protocol):
    """
    Says which splits the model holds.

    Attributes
    ----------
    full_margin
        A returned split is to be widened on all features, and not only on those that it has.
    """

    full_margin: bool

    def margin(self, b: Block, model: ConcreteModel, problem: Problem) -> float | None:
        """The margin that the block demands of splits, or None."""

    def can_flip(self, b: Block, model: ConcreteModel, problem: Problem) -> bool:
        """Whether it holds each split with its sides exchanged too."""


class Separates(Protocol):
    """
    Has constraints that are added only when broken.

    Attributes
    ----------
    relaxation_rounds
        How often to call `separate` on the LP relaxation too.
    """

    relaxation_rounds: int

    def separate(self, b: Block, model: ConcreteModel, problem: Problem) -> Iterable[Any] | None:
        """Inequalities that the variables' current values violate."""


class Tightens(Protocol):
    """Has cuts for fractional points, which the model is right without. None means no cuts."""

    def strengthen(self, b: Block, model: ConcreteModel, problem: Problem) -> Iterable[Any] | None:
        """Inequalities that the current values violate, and no feasible integer point does."""

    def dominate(self, b: Block, model: ConcreteModel, problem: Problem) -> Iterable[Any] | None:
        """Inequalities that the current values violate, and that all hold at some one optimum."""


class Steers(Protocol):
    """Guides the solver's search."""

    def priorities(
        self, b: Block, model: ConcreteModel, problem: Problem
    ) -> Iterable[tuple[Any, float]] | None:
        """Pairs of a variable, indexed or not, and a number. The highest is branched on first."""

    def propose(self, b: Block, model: ConcreteModel, problem: Problem) -> Diagram | None:
        """A diagram made from the current values, which are a fractional point or an incumbent."""


class HasLimits(Protocol):
    """
    Limits the calls of its `strengthen`, `dominate` and `propose`.

    Attributes
    ----------
    root_rounds
        Calls on the LP relaxation, before the solver starts: 20 by default.
    node_depth, node_rounds
        The deepest node of the solver's tree, by default any, and the calls at each: 2.
    max_cuts
        How many cuts it may give in all. By default there is no limit.
    """

    root_rounds: int
    node_depth: float
    node_rounds: int
    max_cuts: float


class Promises(Protocol):
    """
    Vouches for itself. A promise counts only on the block's own class, never by inheritance.

    Attributes
    ----------
    restricts
        False: it rules out no diagram. It is built and checked all the same, if there is time.
    symmetric
        True: it treats exchangeable nodes alike, so `build` keeps the symmetry breaking. By
        default, ``not restricts``.
    breaks_symmetry
        True: it is valid only while the rules and the other blocks are symmetric.
    """

    restricts: bool
    symmetric: bool
    breaks_symmetry: bool


def members(*roles: type) -> frozenset[str]:
    """The names of the roles' methods."""
    return frozenset(name for role in roles for name in vars(role) if not name.startswith("_"))
