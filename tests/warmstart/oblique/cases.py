"""Data for the tests, and a search that checks every promise about what it returns."""

import math

import numpy as np

from oddmodels.core import Skeleton
from warmstart.oblique import ObliqueSearch

SKELETONS = ["1", "1-1", "1-2", Skeleton.tree(2), "1-1-1"]


def grid(seed, classes=2):
    rng = np.random.default_rng(seed)
    return rng.integers(0, 4, (7, 2)), np.append([0, 1], rng.integers(0, classes, 5))


def noisy(samples=200, features=4):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(samples, features)).round(2)
    return X, X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=samples) > 0


def search(problem, budget, **options):
    found = ObliqueSearch().run(problem, budget, **options)
    if found.diagram is None:
        assert found.objective == math.inf
    else:
        assert problem.place(found.diagram) == found.diagram
        assert problem.meets_rules(found.diagram)
        assert found.objective == problem.objective(found.diagram)
    return found
