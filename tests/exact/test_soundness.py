"""The search against two enumerations that know nothing of its bounds."""

import math

import numpy as np
import pytest

from formulations.core import Problem, Skeleton
from oddmodels.exact import layered, search_by_size, shallow, single, thresholds
from oddmodels.testing.brute_force import brute_force
from tests.exact.enumeration import least_by_size, random_problem

NARROW = ["1", "1-1", "1-2", "1-3", "1-1-1", "1-2-1", "1-1-2", "1-1-1-1", 1, 2]
WIDE = [
    "1-2-4-4-4",
    "1-2-2",
    "1-2-1-2",
    "1-2-1-1-1",
    "1-1-2-2",
    "1-2-3",
    "1-2-2-1",
    "1-1-1-2",
    3,
    4,
]


def prices(problem):
    return np.append(0, np.cumsum(problem.node_cost))


def check(problem, truth, incumbent=math.inf):
    """Bounds are valid, and the best diagram is found if it beats the incumbent."""
    largest = len(truth) - 1
    found = search_by_size(problem, incumbent, seconds=math.inf, max_nodes=largest)
    optimum = min(truth + prices(problem)[: largest + 1])
    assert found.stop == "finished"
    assert found.settled >= largest
    assert len(found.lower) == len(problem.skeleton.nodes) + 1
    assert np.all(np.diff(found.lower) <= 0)
    assert np.all(np.array(found.lower[: largest + 1]) <= np.array(truth) + 1e-9)
    objectives = [incumbent, *map(problem.objective, found.diagrams)]
    assert np.all(np.diff(objectives) < 0)
    assert objectives[-1] == pytest.approx(min(optimum, incumbent), abs=1e-9)
    assert min((found.lower + prices(problem))[: largest + 1]) >= objectives[-1] - 1e-9
    for diagram in found.diagrams:
        assert problem.place(diagram) == diagram
        assert len(diagram.nodes) <= largest
    return found


def check_sizes(problem, largest):
    truth = least_by_size(problem, min(largest, len(problem.skeleton.nodes)))
    found = check(problem, truth)
    if not problem.skeleton.is_tree and not problem.node_cost.any():
        assert found.lower[: len(truth)] == pytest.approx(truth, abs=1e-9)
    optimum = problem.objective(found.diagrams[-1])
    assert not check(problem, truth, optimum).diagrams
    assert check(problem, truth, optimum + 1e-7).diagrams
    assert not check(problem, truth, 0.7 * optimum).diagrams
    return found.diagrams[-1]


@pytest.mark.parametrize("seeds", [range(90), pytest.param(range(90, 300), marks=pytest.mark.slow)])
def test_optimum_equals_brute_force(seeds):
    for seed in seeds:
        problem = random_problem(seed, NARROW, rows=(2, 7))
        found = search_by_size(problem, math.inf, seconds=math.inf)
        optimum = brute_force(problem)[0]
        assert problem.objective(found.diagrams[-1]) == pytest.approx(optimum, abs=1e-9), seed
        assert min(found.lower + prices(problem)) == pytest.approx(optimum, abs=1e-9), seed


@pytest.mark.parametrize("seeds", [range(20), pytest.param(range(20, 80), marks=pytest.mark.slow)])
def test_up_to_six_nodes(seeds):
    for seed in seeds:
        settings = {"alpha": 0} if seed % 3 else {}
        check_sizes(random_problem(seed, WIDE, (12, 24), (2, 3), (2, 4), **settings), 6)


@pytest.mark.slow
def test_up_to_seven_nodes():
    for seed in range(1000, 1020):
        check_sizes(random_problem(seed, WIDE, (25, 50), (4, 4), (2, 2), alpha=0), 7)


@pytest.mark.parametrize("seeds", [range(2), pytest.param(range(2, 18), marks=pytest.mark.slow)])
def test_many_thresholds(seeds):
    """Enough thresholds to fill the lanes and to bisect."""
    for seed in seeds:
        skeletons = ["1-2", "1-1", "1-1-1", "1-2-1", 2, 3]
        size = (40, 60) if seed % 6 in (0, 1, 4) else (18, 24)
        check_sizes(random_problem(seed, skeletons, size, (2, 3), (5, 60), alpha=0), 4)


def test_resumed_kernels_and_emptied_caches(monkeypatch):
    """What otherwise happens only on large data changes no answer."""
    monkeypatch.setattr(shallow, "QUANTUM", 3)
    monkeypatch.setattr(shallow, "_MASK_BYTES", 500)
    monkeypatch.setattr(single, "_CACHE_BYTES", 5000)
    for seed in range(20):
        check_sizes(random_problem(seed, WIDE, (12, 24), (2, 3), (2, 4), alpha=0), 5)


def planted(seed):
    """Noisy labels from a diagram whose arcs merge, so that trees are often not the best."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 3, (30, 3)) if seed % 2 else rng.integers(0, 2, (40, 5))
    a, b, c, d = ((X[:, j] > rng.integers(X.max())) ^ (rng.random() < 0.5) for j in (0, 1, 2, -2))
    y = [a ^ b ^ c, np.where(a, b, d) & c, np.where(a, b, c) ^ d, (a ^ b) * (1 + c)][seed // 2 % 4]
    y = np.where(rng.random(len(X)) < 0.08, rng.permutation(y), y.astype(int))
    weights = rng.exponential(size=len(X)) if seed % 3 == 0 else None
    skeleton = ["1-2-4-4-4", "1-2-2", "1-2-1-2", "1-1-2-1", "1-2-3-1"][seed % 5]
    return Problem(X, y, skeleton, alpha=0, sample_weight=weights)


@pytest.mark.parametrize("every_interval", [False, True])
def test_merged_shapes(every_interval, monkeypatch):
    if every_interval:
        monkeypatch.setattr(thresholds, "_WIDE", 1)
        monkeypatch.setattr(layered, "_WORTHWHILE", 0)
    merged = 0
    for seed in range(20 * every_interval, 20 * every_interval + 20):
        best = check_sizes(planted(seed), 5)
        arcs = [v for node in best.nodes.values() for v in node.targets if isinstance(v, int)]
        merged += len(set(arcs)) < len(arcs)
    assert merged >= 5


def parity(bits):
    X = (np.arange(2**bits)[:, None] >> np.arange(bits)) & 1
    return X, X.sum(axis=1) % 2


@pytest.mark.parametrize("bits", [3, 4])
def test_parity_needs_merged_nodes(bits):
    problem = Problem(*parity(bits), "1-2-4-4-4", alpha=0.01)
    found = search_by_size(problem, math.inf, seconds=math.inf)
    assert problem.errors(found.diagrams[-1]) == 0
    assert len(found.diagrams[-1].nodes) == 2 * bits - 1
    tree = search_by_size(problem.replace(skeleton=Skeleton.tree(bits)), math.inf, seconds=math.inf)
    assert len(tree.diagrams[-1].nodes) == 2**bits - 1


def test_root_passes_through_to_reach_a_wide_layer():
    problem = Problem(*parity(2), "1-1-2", alpha=0.01)
    best = search_by_size(problem, math.inf, seconds=math.inf).diagrams[-1]
    assert problem.errors(best) == 0
    assert best.nodes[0].split.is_constant
