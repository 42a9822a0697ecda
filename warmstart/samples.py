"""Growing samples of large data, on which a search finds shapes many times faster."""

from __future__ import annotations

import copy

import numpy as np

from formulations.core import Problem

_RATIO = 8  # between the sizes of two samples
_FEWEST_ROWS, _ROWS_PER_FEATURE = 1_500, 20


def sample_sizes(problem: Problem) -> list[int]:
    """The rising sizes to search, the last being all rows."""
    rows, features = problem.X.shape
    sizes = [rows]
    if not problem.pieces and not problem.terms & {"predicts", "visits"}:
        while sizes[0] // _RATIO >= max(_FEWEST_ROWS, _ROWS_PER_FEATURE * features):
            sizes.insert(0, sizes[0] // _RATIO)
    return sizes


def sample(problem: Problem, size: int, seed: int = 0) -> Problem:
    """A stand-in for the searches: random rows, whose costs are scaled to stand for all."""
    if size >= len(problem.X):
        return problem
    rows = np.sort(np.random.default_rng(seed % 2**64).choice(len(problem.X), size, replace=False))
    smaller = copy.copy(problem)
    smaller.X, smaller.y = problem.X[rows], problem.y[rows]
    smaller.cost = problem.cost[rows] * (len(problem.X) / size)
    return smaller
