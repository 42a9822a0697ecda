"""The families of splits, each with what the rest of the library needs to know of it."""

from __future__ import annotations

from abc import ABC, abstractmethod

from oddmodels.core.instance import Instance
from oddmodels.core.node import Node
from oddmodels.core.tables.matrix import require_summable
from oddmodels.errors import InputError


class SplitFamily(ABC):
    """
    The splits that a problem's nodes may use. A problem has one as `Problem.family`.

    Ask a family what it can do. Only code that is written for one family, such as a block or a
    local search, compares it with `AXIS` or `OBLIQUE`.

    Attributes
    ----------
    name
        The value of `splits` that selects it.
    tests_one_feature
        Whether each node tests one feature. Only then do models define the term ``tests``.
    has_complete_chains
        Whether each split is a threshold on one feature's sorted values. The sample sets of a
        feature are then nested, so the exact search can enumerate them and presolve can merge them.
    """

    name: str
    tests_one_feature: bool
    has_complete_chains: bool

    @abstractmethod
    def check(self, problem: Instance) -> None:
        """Raise `InputError` if the problem's features do not allow these splits."""

    @abstractmethod
    def conform(self, u: int, node: Node) -> Node:
        """Node `u` in the form that the family uses. Raise `InputError` if it has none."""

    @abstractmethod
    def default_formulation(self, problem: Instance) -> str:
        """The name of the stock formulation that suits the problem best."""

    @abstractmethod
    def routing_work(self, problem: Instance) -> int:
        """The work units that it takes to send one sample through one node."""


class AxisFamily(SplitFamily):
    """Splits ``x[j] >= threshold``."""

    name = "axis"
    tests_one_feature = True
    has_complete_chains = True

    def check(self, problem: Instance) -> None:
        """Any features can be compared with a threshold."""

    def conform(self, u: int, node: Node) -> Node:
        if len(node.split.features) > 1:
            raise InputError(
                f"Node {u} has an oblique split, but the problem's splits are axis-parallel. "
                "Pass splits='oblique'."
            )
        return node.as_axis()

    def default_formulation(self, problem: Instance) -> str:
        return "odd-threshold-absolute" if problem.loss else "odd-threshold"

    def routing_work(self, problem: Instance) -> int:
        return 20


class SomeSubsetsFamily(AxisFamily):
    """Splits on sets of categories, where there are too many sets to list them all."""

    name = "subsets"
    has_complete_chains = False


class ObliqueFamily(SplitFamily):
    """Splits ``weights @ x >= threshold``."""

    name = "oblique"
    tests_one_feature = False
    has_complete_chains = False

    def check(self, problem: Instance) -> None:
        require_summable(problem.X, problem.schema.names)

    def conform(self, u: int, node: Node) -> Node:
        return node

    def default_formulation(self, problem: Instance) -> str:
        if problem.loss:
            return "odd-absolute"
        return "soct" if problem.skeleton.is_tree else "odd"

    def routing_work(self, problem: Instance) -> int:
        return 20 + 3 * len(problem.features)


AXIS, SOME_SUBSETS, OBLIQUE = AxisFamily(), SomeSubsetsFamily(), ObliqueFamily()
#: By the value of `splits`. Each subset is a feature, and so a split on it is axis-parallel.
FAMILIES: dict[str, SplitFamily] = {"axis": AXIS, "subsets": AXIS, "oblique": OBLIQUE}
