"""Proofs and lists agree with independent truth."""

import numpy as np
import pytest

import oddmodels as om
from oddmodels import exact
from oddmodels.exact.ruled import prove, search
from oddmodels.exact.ruled.shapes import wirings
from oddmodels.ledger import run_alone
from tests.ruled.differences import engine_faults, list_faults, list_settings, setting


@pytest.fixture
def enumeration_alone(monkeypatch):
    """Relaxations settle most sizes of easy problems. Without them, all must be enumerated."""
    monkeypatch.setattr(search.Lagrangian, "bounds", lambda *arguments, **options: iter(()))
    monkeypatch.setattr("oddmodels.exact.ruled.engine.Relaxation.is_promising", False)


def seeds(quick, slow):
    return [*range(quick), *(pytest.param(s, marks=pytest.mark.slow) for s in range(quick, slow))]


@pytest.mark.parametrize("seed", seeds(16, 80))
def test_the_engine_proves_the_optimum_and_no_higher_bound(seed):
    assert not list(engine_faults(*setting(seed)))


@pytest.mark.parametrize("seed", seeds(5, 25))
def test_the_list_is_the_true_one(seed):
    assert not list(list_faults(*setting(1000 + seed), *list_settings(seed)))


@pytest.mark.parametrize("seed", seeds(5, 25))
def test_the_enumeration_alone_is_exact(seed, enumeration_alone):
    assert not list(engine_faults(*setting(2000 + seed)))


@pytest.mark.parametrize("seed", seeds(4, 18))
def test_ranges_of_thresholds_hide_no_optimum(seed, enumeration_alone):
    """On more samples than a brute force can take, the plain search is the reference."""
    random = np.random.default_rng(seed)
    skeleton = ["1-2-2", "1-2-1-1", om.Skeleton.tree(3)][seed % 3]
    X, y = random.integers(25, size=(45, 2)), random.integers(2 + seed % 2, size=45)
    weights = random.uniform(1, 2, 45) if seed % 5 < 2 else None
    problem = om.Problem(X, y, skeleton, alpha=0.01, sample_weight=weights)
    ours, plain = run_alone(prove, problem), run_alone(exact.prove, problem)
    assert ours.proven
    assert ours.objective == pytest.approx(plain.objective, abs=1e-9)


def test_every_wiring_comes_once():
    trees = [len(list(wirings(om.Skeleton.tree(4), size))) for size in range(1, 5)]
    assert trees == [1, 2, 5, 14]  # Catalan's numbers
    # Nodes 1 and 2 each send their sides to 3, 4 or a leaf in 7 ways. Of the 49 pairs, 17 miss 3
    # or 4, and the others come in twos that differ by the names of those nodes.
    full = list(wirings(om.Skeleton.layered("1-2-2"), 5))
    assert len(full) == len(set(full)) == 16
