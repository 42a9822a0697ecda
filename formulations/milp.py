"""A mixed-integer linear programme as arrays: all that a solver plugin sees."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Rows:
    """The constraints ``lower <= matrix @ x <= upper``; a missing side is infinite."""

    matrix: sparse.csr_array
    lower: np.ndarray
    upper: np.ndarray

    @classmethod
    def stack(cls, parts: Sequence[Rows]) -> Rows:
        """The rows of all the parts."""
        return cls(
            sparse.vstack([part.matrix for part in parts], format="csr"),
            np.concatenate([part.lower for part in parts]),
            np.concatenate([part.upper for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.lower)

    def __getitem__(self, chosen: np.ndarray) -> Rows:
        return Rows(self.matrix[chosen], self.lower[chosen], self.upper[chosen])

    def row(self, r: int) -> tuple[list[int], list[float]]:
        """The columns in one row, and their coefficients."""
        span = slice(self.matrix.indptr[r], self.matrix.indptr[r + 1])
        return self.matrix.indices[span].tolist(), self.matrix.data[span].tolist()

    def violation(self, x: np.ndarray) -> np.ndarray:
        """By how much `x` misses each row; at most 0 where it holds."""
        activity = self.matrix @ x
        return np.maximum(self.lower - activity, activity - self.upper)


@dataclass(frozen=True, eq=False)
class Milp:
    """Minimise ``cost @ x + offset`` over `rows`, ``lower <= x <= upper`` and `integer`."""

    cost: np.ndarray
    offset: float
    rows: Rows
    lower: np.ndarray
    upper: np.ndarray
    integer: np.ndarray

    def objective(self, x: np.ndarray) -> float:
        """The objective at `x`."""
        return float(self.cost @ x + self.offset)

    def rounded(self, x: np.ndarray) -> np.ndarray:
        """`x` with its integer columns made whole."""
        return np.where(self.integer, np.round(x), x) + 0.0  # adding 0 removes negative zeros

    def column_violation(self, x: np.ndarray) -> np.ndarray:
        """By how much each entry of `x` misses its bounds or its integrality."""
        fraction = np.where(self.integer, np.abs(x - np.round(x)), 0)
        return np.maximum(np.maximum(self.lower - x, x - self.upper), fraction)

    def violation(self, x: np.ndarray) -> float:
        """The most by which `x` misses any row, bound or integrality; NaN if it has gaps."""
        return float(np.concatenate([self.rows.violation(x), self.column_violation(x)]).max())

    def is_bounded_below(self) -> bool:
        """Whether the variables' own bounds keep the objective from falling for ever."""
        ends = np.concatenate([self.lower[self.cost > 0], self.upper[self.cost < 0]])
        return bool(np.isfinite(ends).all())

    def with_rows(self, rows: Rows) -> Milp:
        """A copy with more constraints."""
        return replace(self, rows=Rows.stack([self.rows, rows]))

    def relaxed(self) -> Milp:
        """The LP relaxation."""
        return replace(self, integer=np.zeros_like(self.integer))

    @property
    def size(self) -> dict[str, int]:
        """The counts of variables, integers, constraints and nonzeros."""
        return {
            "variables": len(self.cost),
            "integers": int(self.integer.sum()),
            "constraints": len(self.rows),
            "nonzeros": int(self.rows.matrix.nnz),
        }
