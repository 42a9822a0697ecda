"""From weights and cost matrices to the two arrays that define the objective."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, overload

import numpy as np

from oddmodels.core.skeleton import Skeleton
from oddmodels.core.tables.containers import as_frame, is_table
from oddmodels.core.tables.labels import position
from oddmodels.core.tables.weights import non_negative_array
from oddmodels.errors import InputError, unknown

DEFAULT_ALPHA = 0.1
#: An offset is large if it is this many times the differences between costs.
LARGE = 1000
EXTRA_DECISION = (
    "Only a class that some sample has can be predicted. For a further decision, such as "
    "'refer', give each sample's costs to Problem.from_costs."
)


@dataclass(frozen=True)
class Units:
    """An objective of `value` is ``offset + scale * value`` to the user."""

    offset: float = 0.0
    scale: float = 1.0

    @overload
    def stated(self, value: float) -> float: ...

    @overload
    def stated(self, value: None) -> None: ...

    def stated(self, value: float | None) -> float | None:
        """An objective or a bound in the user's units."""
        return None if value is None else self.offset + self.scale * value

    def converted(self, value: float, units: Units) -> float:
        """A value in these units, in the other `units`."""
        return (self.offset - units.offset + self.scale * value) / units.scale

    @property
    def rounding(self) -> float:
        """By how much taking out the offset may have changed a value."""
        return 8 * math.ulp(self.offset) / self.scale if self.offset else 0.0


#: The units of the user's own objective.
AS_STATED = Units()


class LargeOffset(NamedTuple):
    """Costs as a constant `total`, and the `excess` of each over its sample's least."""

    total: float
    excess: np.ndarray


def large_offset(costs: np.ndarray, factors: np.ndarray) -> LargeOffset | None:
    """
    The costs, each sample's times its factor, split up if their offset is large.

    The offset is taken out before the factors are applied, as those would round the rest away.
    """
    least = np.minimum.reduce(list(costs.T))  # NumPy reduces a short last axis slowly
    if not least.any():
        return None
    excess = factors[:, None] * (costs - least[:, None])
    positive = excess[excess > 0]
    small = np.quantile(positive, 0.1) * np.count_nonzero(factors) if len(positive) else 0.0
    if factors @ np.abs(least) <= LARGE * small:
        return None
    return LargeOffset(math.fsum(factors * least), excess)


def non_negative(name: str, value: Any) -> float:
    """The value as a float, if it is a finite number of at least 0."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"{name} must be a finite number of at least 0, not {value!r}.")
    return float(value)


def share(name: str, value: Any) -> float:
    """The value as a float, if it is from 0 to 1."""
    if non_negative(name, value) > 1:
        percent = f" For {value}%, write {value / 100:g}." * (value <= 100)
        raise InputError(f"{name} must be a share from 0 to 1, not {value}.{percent}")
    return float(value)


def node_costs(skeleton: Skeleton, alpha: float | None, split_cost: float | None) -> np.ndarray:
    """The cost of using each node."""
    size = len(skeleton.nodes)
    if split_cost is not None:
        if alpha is not None:
            raise InputError("Give alpha or split_cost, not both: each sets the cost of a node.")
        return np.full(size, non_negative("split_cost", split_cost))
    if skeleton.is_unlimited:
        if alpha:
            raise InputError(
                "alpha is the cost of using all nodes, and a tree of any depth has no such number. "
                "Give split_cost, or the rule node_budget."
            )
        return np.zeros(size)
    total = non_negative("alpha", DEFAULT_ALPHA if alpha is None else alpha)
    return np.array([0.0] + [total / max(size - 1, 1)] * (size - 1))


def class_costs(
    labels: tuple[Any, ...],
    y: np.ndarray,
    weights: np.ndarray,
    class_weight: Any,
    cost_matrix: Any,
) -> tuple[np.ndarray, np.ndarray]:
    """
    For each label, the cost of predicting each class, and the factor on those costs.

    `y` holds positions in `labels`. Those that only samples of weight 0 have are no classes, but
    the two settings may name them.
    """
    totals = np.bincount(y, weights, len(labels))
    present = totals > 0
    per_class = np.ones(len(labels))
    if hasattr(class_weight, "items"):
        for label, weight in class_weight.items():
            per_class[_class(label, labels)] = non_negative("A class weight", weight)
    elif isinstance(class_weight, str) and class_weight == "balanced":
        per_class[present] = totals.sum() / (present.sum() * totals[present])
    elif class_weight is not None:
        raise InputError("class_weight must be 'balanced' or a mapping from label to weight.")
    return _matrix(cost_matrix, labels, present)[:, present], per_class


def by_pairs(cost_matrix: Any, labels: Sequence[Any]) -> Any:
    """
    A table whose axes name classes, as a mapping from pairs. All else stays as it is.

    An axis that is only numbered has the order of the other one.
    """
    if not is_table(cost_matrix):
        return cost_matrix
    table = as_frame(cost_matrix)
    true, predicted = list(table.index), list(table.columns)
    named = [axis for axis in (true, predicted) if axis != list(range(len(axis)))]
    if all(position(label, labels) is None for axis in named for label in axis):
        return table
    if len(named) == 1 and set(true) != set(predicted):
        if len(named[0]) < max(table.shape):
            return table
        true, predicted = named[0][: len(true)], named[0][: len(predicted)]
    return dict(zip(itertools.product(true, predicted), table.to_numpy().flat))


def _matrix(cost_matrix: Any, labels: tuple[Any, ...], present: np.ndarray) -> np.ndarray:
    matrix, cost_matrix = 1 - np.eye(len(labels)), by_pairs(cost_matrix, labels)
    if isinstance(cost_matrix, Mapping):
        for pair, cost in cost_matrix.items():
            if not isinstance(pair, tuple) or len(pair) != 2:
                raise InputError("The keys of cost_matrix must be (true, predicted) label pairs.")
            at = _class(pair[0], labels), _class(pair[1], labels, f" {EXTRA_DECISION}")
            matrix[at] = non_negative("A cost", cost)
    elif cost_matrix is not None:
        shape = np.shape(np.array(cost_matrix, dtype=object))
        if len(shape) == 2 and shape[1] > len(labels):
            raise InputError(
                f"cost_matrix has shape {shape}, and there are {len(labels)} classes. "
                f"{EXTRA_DECISION}"
            )
        listed = np.arange(len(labels)) if shape[:1] == (len(labels),) else np.flatnonzero(present)
        given = non_negative_array("cost_matrix", cost_matrix, (len(listed),) * 2)
        matrix[np.ix_(listed, listed)] = given
    return matrix


def _class(label: Any, labels: tuple[Any, ...], advice: str = "") -> int:
    if (found := position(label, labels)) is None:
        raise InputError(unknown("label", label, labels) + advice)
    return found
