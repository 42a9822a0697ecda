"""Growing subsamples of large data, on which a search finds shapes many times faster."""

from __future__ import annotations

import copy

import numpy as np

from oddmodels.core import Problem

_RATIO = 8  # between the sizes of two subsamples
_FEWEST_SAMPLES, _SAMPLES_PER_FEATURE = 1_500, 20


def subsample_sizes(problem: Problem) -> list[int]:
    """The rising numbers of samples to search, the last being all."""
    samples, features = problem.X.shape
    sizes = [samples]
    if not problem.pieces and not problem.terms & {"predicts", "visits"}:
        while sizes[0] // _RATIO >= max(_FEWEST_SAMPLES, _SAMPLES_PER_FEATURE * features):
            sizes.insert(0, sizes[0] // _RATIO)
    return sizes


def subsample(problem: Problem, size: int, seed: int = 0) -> Problem:
    """A stand-in for the searches: random samples, whose costs are scaled to stand for all."""
    if size >= len(problem.X):
        return problem
    kept = np.sort(np.random.default_rng(seed % 2**64).choice(len(problem.X), size, replace=False))
    smaller = copy.copy(problem)
    smaller.X, smaller.y = problem.X[kept], problem.y[kept]
    smaller.cost = problem.cost[kept] * (len(problem.X) / size)
    return smaller
