"""Small numerical kernels. They are written out because NumPy's take seconds to compile."""

from __future__ import annotations

import math

import numpy as np

from warmstart.kernels import F, inner, kernel
from warmstart.oblique.arrays import Planes


def vectorised(function: F) -> F:
    """Like `inner`, but sums may be reordered, which lets them use vector instructions."""
    return kernel(function, no_cpython_wrapper=True, fastmath={"reassoc", "contract"})


@vectorised
def dot(Z: np.ndarray, i: int, plane: np.ndarray) -> float:
    """The score of row `i`."""
    total = 0.0
    for j in range(Z.shape[1]):
        total += Z[i, j] * plane[j]
    return total + plane[Z.shape[1]]


@inner
def argsort(key: np.ndarray, count: int, order: np.ndarray, state: Planes) -> int:
    """Merge-sort the first `count` keys. Returns the row of `order` that holds their indices."""
    for a in range(count):
        order[0, a] = a
    source, run = 0, 1
    while run < count and not state.halt:
        for start in range(0, count, 2 * run):
            middle = start + run if start + run < count else count
            end = middle + run if middle + run < count else count
            a, b, at = start, middle, start
            while a < middle and b < end:
                first, second = order[source, a], order[source, b]
                swap = key[second] < key[first]
                order[1 - source, at] = second if swap else first
                a, b, at = a + 1 - swap, b + swap, at + 1
            rest = a if a < middle else b
            for k in range(end - at):
                order[1 - source, at + k] = order[source, rest + k]
        source, run = 1 - source, 2 * run
    return source


@vectorised
def solve(matrix: np.ndarray, vector: np.ndarray, size: int) -> None:
    """Solve in place by Cholesky's method, reading the lower triangle of a definite matrix."""
    for a in range(size):
        for b in range(a + 1):
            total = matrix[a, b]
            for k in range(b):
                total -= matrix[a, k] * matrix[b, k]
            if b < a:
                matrix[a, b] = total / matrix[b, b]
            else:
                matrix[a, a] = math.sqrt(total) if total > 1e-200 else 1e100
        for k in range(a):
            vector[a] -= matrix[a, k] * vector[k]
        vector[a] /= matrix[a, a]
    for back in range(size):
        a = size - 1 - back
        vector[a] /= matrix[a, a]
        for k in range(a):
            vector[k] -= matrix[a, k] * vector[a]
