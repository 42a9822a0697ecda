"""Sparse affine functions of the terms, to which rules and objectives compile."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from oddmodels.core.diagram import Routing
from oddmodels.core.instance import Instance
from oddmodels.core.terms import term_shapes, term_values
from oddmodels.errors import InputError


@dataclass(frozen=True, eq=False)
class Entries:
    """A weighted sum of many entries of one term, which takes no Python object for each."""

    indices: np.ndarray
    weights: np.ndarray


#: A term's name and its flattened index, or several as `Entries`. None stands for the constant 1.
Key = tuple[str, Any] | None
#: The key of the default mismatch cost, which stands for a weighted sum of `predicts`.
MISMATCH = ("mismatch", 0)


@dataclass(frozen=True, eq=False)
class Forms:
    """
    The values ``constant + sum(matrices[term] @ values[term].ravel() for term in matrices)``.

    `matrices` holds only the terms that some form uses.
    """

    matrices: Mapping[str, sparse.csr_array]
    constant: np.ndarray

    @classmethod
    def of(cls, forms: Iterable[Mapping[Key, float]], problem: Instance) -> Forms:
        """Forms from the coefficient of each key."""
        single: dict[str, list[tuple[float, int, int]]] = defaultdict(list)
        parts: dict[str, list[Any]] = defaultdict(list)
        constant: list[float] = []
        for r, coefficients in enumerate(forms):
            for key, coefficient in coefficients.items():
                if key is None:
                    continue
                term, at = key
                if isinstance(at, Entries):
                    form = np.full(len(at.indices), r)
                    parts[term].append((coefficient * at.weights, form, at.indices))
                else:
                    single[term].append((coefficient, r, at))
            constant.append(coefficients.get(None, 0.0))
        for term, triples in single.items():
            parts[term].append(tuple(zip(*triples)))
        widths = {term: math.prod(shape) for term, shape in term_shapes(problem).items()}
        matrices = {}
        for term, some in parts.items():
            values, rows, columns = map(np.concatenate, zip(*some))
            shape = (len(constant), widths.get(term, 1))
            matrices[term] = sparse.csr_array((values, (rows, columns)), shape=shape, dtype=float)
        if (factors := matrices.pop(MISMATCH[0], None)) is not None:
            if problem.loss:
                raise InputError("Regression has no term mismatch. In a block, use loss.total.")
            offset, table = problem.large_offset or (0.0, problem.default_cost)
            constant = (constant + offset * factors.toarray().ravel()).tolist()
            costs = factors @ sparse.csr_array(table.reshape(1, -1))
            matrices["predicts"] = matrices["predicts"] + costs if "predicts" in matrices else costs
        return cls(_pruned(matrices), np.array(constant, dtype=float))

    @classmethod
    def stack(cls, parts: Sequence[Forms]) -> Forms:
        """The forms of all the parts, one after another."""
        if len(some := [part for part in parts if len(part)]) == 1:
            return some[0]
        widths = {term: m.shape[1] for part in parts for term, m in part.matrices.items()}
        matrices = {
            term: sparse.vstack(
                [
                    part.matrices[term]
                    if term in part.matrices
                    else sparse.csr_array((len(part), width))
                    for part in some
                ],
                format="csr",
            )
            for term, width in widths.items()
        }
        return cls(matrices, np.concatenate([[], *(part.constant for part in parts)]))

    def __len__(self) -> int:
        return len(self.constant)

    def combined(self, weights: np.ndarray | sparse.sparray) -> Forms:
        """One weighted sum of these forms for each row of `weights`."""
        mix = sparse.csr_array(weights)
        matrices = {term: mix @ matrix for term, matrix in self.matrices.items()}
        return Forms(_pruned(matrices), mix @ self.constant)

    def minus(self, other: Forms, factor: float | np.ndarray) -> Forms:
        """Each form less `factor` times the same one of `other`."""
        factors, matrices = factor * np.ones(len(self)), dict(self.matrices)
        for term, matrix in other.matrices.items():
            values = matrix.data * np.repeat(-factors, np.diff(matrix.indptr))
            less = sparse.csr_array(
                (values, matrix.indices, matrix.indptr), matrix.shape, copy=True
            )
            matrices[term] = matrices[term] + less if term in matrices else less
        return Forms(_pruned(matrices), self.constant - factors * other.constant)

    def moved(self, move: Callable[[str, sparse.csr_array], sparse.csr_array]) -> Forms:
        """The forms with each term's matrix rewritten."""
        return Forms({term: move(term, m) for term, m in self.matrices.items()}, self.constant)

    def values(self, routing: Routing, problem: Instance) -> np.ndarray:
        """The value of each form on a routed diagram."""
        total = self.constant.copy()
        for term, matrix in self.matrices.items():
            total += matrix @ term_values(term, routing, problem).ravel()
        return total

    def least(self, problem: Instance) -> np.ndarray:
        """A lower bound on each form, given only that each sample gets one class."""
        return self._extreme(np.minimum, problem)

    def most(self, problem: Instance) -> np.ndarray:
        """An upper bound on each form."""
        return self._extreme(np.maximum, problem)

    def _extreme(self, pick: np.ufunc, problem: Instance) -> np.ndarray:
        total = self.constant.copy()
        for term, matrix in self.matrices.items():
            starts = matrix.indptr
            if term != "predicts":
                forms = np.repeat(np.arange(len(self)), np.diff(starts))
                total += np.bincount(forms, pick(matrix.data, 0), len(self))
                continue
            for r in np.flatnonzero(np.diff(starts)).tolist():
                own = slice(starts[r], starts[r + 1])
                line = np.bincount(matrix.indices[own], matrix.data[own], matrix.shape[1])
                # NumPy reduces a short last axis slowly.
                total[r] += pick.reduce(list(line.reshape(len(problem.X), -1).T)).sum()
        return total


def _pruned(matrices: Mapping[str, sparse.csr_array]) -> dict[str, sparse.csr_array]:
    for matrix in matrices.values():
        matrix.eliminate_zeros()
        matrix.sort_indices()
    return {term: matrix for term, matrix in matrices.items() if matrix.nnz}
