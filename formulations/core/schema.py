"""How a user's columns become numeric features, and how splits read in the user's terms."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from formulations.core.node import POSITIVE, Split
from formulations.errors import InputError, unknown


@dataclass(frozen=True)
class Schema:
    """The encoding of a table. `names` are the encoded features, in order."""

    names: tuple[str, ...]

    @classmethod
    def fit(cls, X: Any) -> Schema:
        """Learn the encoding of a DataFrame or a numeric array."""
        if hasattr(X, "columns"):
            return cls(tuple(map(str, X.columns)))
        if np.ndim(X) != 2:
            raise InputError("X must be a table with one row per sample.")
        return cls.numeric(np.shape(X)[1])

    @classmethod
    def numeric(cls, width: int) -> Schema:
        """The schema of an unnamed numeric matrix."""
        return cls(tuple(f"x{j}" for j in range(width)))

    def transform(self, X: Any) -> np.ndarray:
        """The finite float64 feature matrix of a table."""
        matrix = np.asarray(X, dtype=np.float64)
        if not np.isfinite(matrix).all():
            raise InputError("X holds NaN or infinity. Drop or fill those values.")
        return matrix

    def features_of(self, column: str | int) -> tuple[int, ...]:
        """The features that encode one of the user's columns, given by name or position."""
        if isinstance(column, int) and 0 <= column < len(self.names):
            return (column,)
        if column not in self.names:
            raise InputError(unknown("column", column, self.names))
        return (self.names.index(str(column)),)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the user's columns."""
        return self.names

    def describe(self, split: Split, side: int = POSITIVE) -> str:
        """The condition under which a row takes this side, in the user's names and units."""
        if split.is_constant:
            return "always" if side == split.constant_side else "never"
        terms = [f"{w:.4g} {self.names[j]}" for j, w in zip(split.features, split.weights)]
        left = self.names[split.features[0]] if split.is_axis else " + ".join(terms)
        return f"{left} {'>=' if side else '<'} {split.threshold:.6g}"
