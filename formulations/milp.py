"""A mixed-integer programme as arrays: all that a solver plugin sees."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

#: By how much a feasible point may miss a constraint.
FEASIBLE = 1e-6
#: Solvers take a coefficient of up to this size for 0.
NEGLIGIBLE = 1e-9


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
class Products:
    """The quadratic form ``sum(weights * x[first] * x[second])``."""

    first: np.ndarray
    second: np.ndarray
    weights: np.ndarray

    def value(self, x: np.ndarray) -> float:
        """The form at `x`."""
        return float(self.weights @ (x[self.first] * x[self.second]))

    def terms(self) -> list[tuple[float, int, int]]:
        """The weight and the two columns of each product."""
        return list(zip(self.weights.tolist(), self.first.tolist(), self.second.tolist()))


@dataclass(frozen=True, eq=False)
class QuadraticRow:
    """The one constraint of `linear`, with `products` added to its body."""

    linear: Rows
    products: Products

    def violation(self, x: np.ndarray) -> float:
        """By how much `x` misses it; at most 0 if it holds."""
        body = (self.linear.matrix @ x)[0] + self.products.value(x)
        return float(max(self.linear.lower[0] - body, body - self.linear.upper[0]))


@dataclass(frozen=True, eq=False)
class OrderedSet:
    """An SOS: at most `level` of these columns are not zero, and those are neighbours."""

    level: int
    columns: np.ndarray

    def violation(self, x: np.ndarray) -> float:
        """The least total that would have to vanish for `x` to meet it."""
        sizes = np.abs(x[self.columns])
        return float(sizes.sum() - np.convolve(sizes, np.ones(self.level)).max())


@dataclass(frozen=True, eq=False)
class Milp:
    """
    Minimise ``cost @ x + offset`` over `rows`, ``lower <= x <= upper`` and `integer`.

    Attributes
    ----------
    quadratic_cost, quadratic_rows
        Products that add to the objective, and constraints with products. Only a plugin with the
        capability `quadratic` is given any.
    ordered_sets
        SOS constraints. Only a plugin with the capability `sos` is given any.
    """

    cost: np.ndarray
    offset: float
    rows: Rows
    lower: np.ndarray
    upper: np.ndarray
    integer: np.ndarray
    quadratic_cost: Products | None = None
    quadratic_rows: tuple[QuadraticRow, ...] = ()
    ordered_sets: tuple[OrderedSet, ...] = ()

    @property
    def is_quadratic(self) -> bool:
        """Whether the objective or a constraint has products."""
        return self.quadratic_cost is not None or bool(self.quadratic_rows)

    def objective(self, x: np.ndarray) -> float:
        """The objective at `x`."""
        products = self.quadratic_cost.value(x) if self.quadratic_cost else 0.0
        return float(self.cost @ x + self.offset + products)

    def rounded(self, x: np.ndarray) -> np.ndarray:
        """`x` with its integer columns made whole."""
        return np.where(self.integer, np.round(x), x) + 0.0  # adding 0 removes negative zeros

    def column_violation(self, x: np.ndarray) -> np.ndarray:
        """By how much each entry of `x` misses its bounds or its integrality."""
        fraction = np.where(self.integer, np.abs(x - np.round(x)), 0)
        return np.maximum(np.maximum(self.lower - x, x - self.upper), fraction)

    def row_violation(self, x: np.ndarray) -> np.ndarray:
        """By how much `x` misses each of `rows`, `quadratic_rows` and `ordered_sets`, in turn."""
        others: list[QuadraticRow | OrderedSet] = [*self.quadratic_rows, *self.ordered_sets]
        return np.append(self.rows.violation(x), [other.violation(x) for other in others])

    def violation(self, x: np.ndarray) -> float:
        """The most by which `x` misses any constraint, bound or integrality; NaN if it has gaps."""
        return float(np.concatenate([self.row_violation(x), self.column_violation(x)]).max())

    def is_bounded_below(self) -> bool:
        """Whether the variables' own bounds keep the objective from falling for ever."""
        ends = [self.lower[self.cost > 0], self.upper[self.cost < 0]]
        if products := self.quadratic_cost:
            columns = np.append(products.first, products.second)
            ends += [self.lower[columns], self.upper[columns]]
        return bool(np.isfinite(np.concatenate(ends)).all())

    def fixed(self, columns: np.ndarray, values: np.ndarray) -> Milp:
        """
        A copy with the columns of a mask fixed at their entries in `values`.

        They are moved to the right-hand sides, so no solver's tolerance can bend them. The linear
        constraints that they settle are dropped, unless they are broken.
        """
        values = np.where(columns, values, 0.0)
        matrix, known = self.rows.matrix.copy(), self.rows.matrix @ values
        matrix.data[columns[matrix.indices]] = 0
        matrix.eliminate_zeros()
        rows = Rows(matrix, self.rows.lower - known, self.rows.upper - known)
        broken = (rows.lower > FEASIBLE) | (rows.upper < -FEASIBLE)
        lower, upper = np.where(columns, values, self.lower), np.where(columns, values, self.upper)
        kept = rows[(np.diff(matrix.indptr) > 0) | broken]
        return replace(self, rows=kept, lower=lower, upper=upper)

    def with_rows(self, rows: Rows) -> Milp:
        """A copy with more constraints."""
        return replace(self, rows=Rows.stack([self.rows, rows]))

    def relaxed(self) -> Milp:
        """The continuous relaxation, which also leaves out the ordered sets."""
        return replace(self, integer=np.zeros_like(self.integer), ordered_sets=())

    @property
    def size(self) -> dict[str, int]:
        """The counts of variables, integers, constraints and nonzeros."""
        return {
            "variables": len(self.cost),
            "integers": int(self.integer.sum()),
            "constraints": len(self.rows) + len(self.quadratic_rows) + len(self.ordered_sets),
            "nonzeros": int(self.rows.matrix.nnz),
        }
