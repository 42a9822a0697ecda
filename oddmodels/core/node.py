"""The parts of a diagram: splits, nodes and leaves."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from oddmodels.errors import InputError

NEGATIVE, POSITIVE = SIDES = (0, 1)
_BLOCK = 8192  # samples whose features stay in the cache while they are summed


@dataclass(frozen=True)
class Split:
    """
    Sends x to the positive side if ``sum(weights * x[features]) >= threshold``.

    The sum runs left to right in float64, so a sample's side never depends on the samples beside
    it. Make one with `axis`, `oblique` or `constant`.
    """

    features: tuple[int, ...]
    weights: tuple[float, ...]
    threshold: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "features", tuple(map(int, self.features)))
        object.__setattr__(self, "weights", tuple(map(float, self.weights)))
        object.__setattr__(self, "threshold", float(self.threshold))
        if len(set(self.features)) != len(self.weights) or len(self.features) != len(self.weights):
            raise InputError("A split needs distinct features and one weight for each.")
        if not all(map(math.isfinite, (*self.weights, self.threshold))) or 0 in self.weights:
            raise InputError("A split needs a finite threshold and finite, non-zero weights.")

    @classmethod
    def axis(cls, feature: int, threshold: float) -> Split:
        """The test ``x[feature] >= threshold``."""
        return cls((feature,), (1.0,), threshold)

    @classmethod
    def oblique(cls, weights: Iterable[float], threshold: float) -> Split:
        """The test ``weights @ x >= threshold``, given one weight for every feature."""
        kept = {j: weight for j, weight in enumerate(weights) if weight != 0}
        return cls(tuple(kept), tuple(kept.values()), threshold)

    @classmethod
    def constant(cls, side: int) -> Split:
        """Sends every input to `side`. This is how samples skip a layer."""
        return cls((), (), 0.0 if side == POSITIVE else 1.0)

    @property
    def is_constant(self) -> bool:
        """Whether it tests no feature."""
        return not self.features

    @property
    def is_axis(self) -> bool:
        """Whether it has the form ``x[feature] >= threshold``."""
        return self.weights == (1.0,)

    @property
    def constant_side(self) -> int:
        """Where a constant split sends its inputs."""
        return POSITIVE if self.threshold <= 0 else NEGATIVE

    def score(self, X: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """The weighted sum for the given rows of `X`, or for all."""
        if self.is_axis:
            return X[:, self.features[0]] if rows is None else X[:, self.features[0]][rows]
        total = np.zeros(len(X) if rows is None else len(rows))
        for start in range(0, len(total), _BLOCK):
            some = slice(start, start + _BLOCK)
            for j, weight in zip(self.features, self.weights):
                total[some] += weight * (X[some, j] if rows is None else X[:, j][rows[some]])
        return total

    def is_positive(self, X: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """Which of the given rows of `X`, or of all, go to the positive side."""
        return self.score(X, rows) >= self.threshold

    def flipped(self) -> Split:
        """The split that sends every input the other way, ties included."""
        if self.is_constant:
            return Split.constant(1 - self.constant_side)
        opposite = tuple(-weight for weight in self.weights)
        return Split(self.features, opposite, math.nextafter(-self.threshold, math.inf))


def between(low: float, high: float) -> float:
    """A threshold t with ``low < t <= high``: the midpoint, unless no float lies between them."""
    middle = low / 2 + high / 2
    return float(middle if low < middle <= high else high)


@dataclass(frozen=True)
class Leaf:
    """The leaf that predicts ``classes[index]``."""

    index: int


#: Where an arc ends: at the internal node of this number, or at a leaf.
Target = int | Leaf


@dataclass(frozen=True)
class Node:
    """A split, and where each of its sides leads."""

    split: Split
    negative: Target
    positive: Target

    @classmethod
    def passing_to(cls, target: Target, side: int = NEGATIVE) -> Node:
        """A pass-through node. Its empty side points at another leaf, to avoid a double arc."""
        spare = Leaf(1 if target == Leaf(0) else 0)
        return cls(Split.constant(side), *((spare, target) if side else (target, spare)))

    @property
    def targets(self) -> tuple[Target, Target]:
        """The targets, indexed by side."""
        return self.negative, self.positive

    def as_axis(self) -> Node:
        """The same decision on at most one feature, with a weight of 1."""
        split = self.split
        if split.is_constant or split.is_axis:
            return self
        (j,), (weight,) = split.features, split.weights
        if weight > 0:
            return Node(Split.axis(j, split.threshold / weight), *self.targets)
        threshold = math.nextafter(split.threshold / weight, math.inf)
        return Node(Split.axis(j, threshold), self.positive, self.negative)

    def flipped(self) -> Node:
        """The same decision with its sides exchanged."""
        return Node(self.split.flipped(), self.positive, self.negative)
