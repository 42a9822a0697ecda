"""The refits of single nodes, through the working diagram."""

from dataclasses import replace

import numpy as np
import pytest

from oddmodels.core import Problem
from oddmodels.runtime.effort import unmetered
from tests.warmstart.oblique.cases import noisy
from warmstart.oblique.scaling import Scaling
from warmstart.oblique.working_diagram import WorkingDiagram


def one_node(features):
    """A root with two leaves and no plane yet, on samples that a plane separates widely."""
    X = np.random.default_rng(0).normal(size=(200, features))
    X = X[abs(X[:, 0] - X[:, -1]) > 0.5]
    problem = Problem(X, X[:, 0] > X[:, -1], "1", splits="oblique", alpha=0)
    working = WorkingDiagram(problem, Scaling.fit(problem, unmetered).data, "seed")
    working.arrays.arcs[0] = ~0, ~1
    working.adopt([0])
    return working


@pytest.mark.parametrize("features", [2, 3, 4, 5, 15, 16, 17, 21, 64, 65])
def test_refits_separate_at_any_length_of_the_vectors(features):
    working = one_node(features)
    scores = []
    for _ in range(5):  # a refit is random, and may stop short
        working.force_plane(0, np.zeros(features + 1))
        working.sweep(prune=True)
        scores.append(working.score)
    assert min(scores) == 0
    plane = working.arrays.planes[0]
    assert (working.arrays.sides[0] == (working.data.values @ plane[:-1] + plane[-1] >= 0)).all()


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_plane_that_is_not_finite_is_never_kept(value):
    working = one_node(4)
    working.force_plane(0, np.full(5, value))
    working.try_direction(0, np.full(5, value))
    assert np.isfinite(working.arrays.planes).all()


def test_an_interrupted_refit_leaves_the_plane_alone():
    working = one_node(4)
    working.interrupted = True
    working.force_plane(0, np.ones(5))
    assert not working.try_features(0, np.ones(5))
    assert not working.arrays.planes.any()


def test_wrong_sizes_and_nodes_are_refused():
    working = one_node(4)
    with pytest.raises(ValueError, match="wrong size"):
        working.force_plane(0, np.ones(4))
    with pytest.raises(IndexError, match="no such node"):
        working.samples_at(1)
    problem = Problem(*noisy(), "1", splits="oblique")
    with pytest.raises(ValueError, match="wrong size"):
        WorkingDiagram(problem, replace(working.data, samples=200), "seed")
