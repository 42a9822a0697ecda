"""From weights and cost matrices to the two arrays that define the objective."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np

from formulations.core.skeleton import Skeleton
from formulations.errors import InputError

if TYPE_CHECKING:
    from formulations.core.problem import Problem

DEFAULT_ALPHA = 0.1
#: An offset is large if it is this many times the differences between costs.
LARGE = 1000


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


def node_costs(skeleton: Skeleton, alpha: float | None, split_cost: float | None) -> np.ndarray:
    """The cost of using each node."""
    size = len(skeleton.nodes)
    if split_cost is not None:
        if alpha is not None:
            raise InputError("Give alpha or split_cost, not both: each sets the cost of a node.")
        return np.full(size, non_negative("split_cost", split_cost))
    total = non_negative("alpha", DEFAULT_ALPHA if alpha is None else alpha)
    return np.array([0.0] + [total / max(size - 1, 1)] * (size - 1))


def row_weights(sample_weight: Any, rows: int) -> np.ndarray:
    """The weight of each row, checked."""
    if sample_weight is None:
        return np.ones(rows)
    weights = _array("sample_weight", sample_weight, (rows,))
    if not weights.any():
        raise InputError("Every sample weight is zero. Give at least one row a weight.")
    return weights


def mismatch_costs(
    problem: Problem, sample_weight: Any, class_weight: Any, cost_matrix: Any
) -> tuple[np.ndarray, np.ndarray]:
    """The cost of predicting each class for each sample, and the factor on each sample's costs."""
    y, classes = problem.y, len(problem.classes)
    weights = row_weights(sample_weight, len(y))

    per_class = np.ones(classes)
    if isinstance(class_weight, Mapping):
        for label, weight in class_weight.items():
            per_class[problem.class_index(label)] = non_negative("A class weight", weight)
    elif isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(y, weights, classes)
        present = totals > 0
        per_class[present] = totals.sum() / (present.sum() * totals[present])
    elif class_weight is not None:
        raise InputError("class_weight must be 'balanced' or a mapping from label to weight.")

    matrix = 1 - np.eye(classes)
    if isinstance(cost_matrix, Mapping):
        for pair, cost in cost_matrix.items():
            if not isinstance(pair, tuple) or len(pair) != 2:
                raise InputError("The keys of cost_matrix must be (true, predicted) label pairs.")
            matrix[tuple(map(problem.class_index, pair))] = non_negative("A cost", cost)
    elif cost_matrix is not None:
        matrix = _array("cost_matrix", cost_matrix, (classes, classes))
    return matrix[y], weights * per_class[y] / weights.sum()


def _array(name: str, values: Any, shape: tuple[int, ...]) -> np.ndarray:
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers only.") from error
    if array.shape != shape:
        raise InputError(f"{name} must have shape {shape}, but it has {array.shape}.")
    if not (np.isfinite(array) & (array >= 0)).all():
        raise InputError(f"{name} must hold finite numbers of at least 0.")
    return array
