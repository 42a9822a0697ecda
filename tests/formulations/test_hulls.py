"""Exact geometry: no false overlap, and a plane wherever floats can hold one."""

import itertools

import numpy as np
import pytest

import oddmodels as om
from formulations.soct.certificates import inseparable_subset
from formulations.soct.subproblem import HighsSeparator
from oddmodels.core.geometry import hulls
from oddmodels.core.geometry.encoding import centred
from oddmodels.core.geometry.hulls import decide, hulls_meet
from oddmodels.core.geometry.hyperplanes import dividing_split, widest_split
from oddmodels.runtime.effort import unmetered
from tests.cases import milp_only
from tests.truth.planes import is_separable, random_planes
from warmstart.oblique.scaling import Scaling
from warmstart.oblique.working_diagram import WorkingDiagram

NO_HINT = np.empty(0, int)


def requests(seed, count, others=0):
    """Request and answer times in ms over a year, and whether the answer took over 100 ms."""
    random = np.random.default_rng(seed)
    sent = 1_700_000_000_000 + random.integers(0, 31_536_000_000, count)
    took = random.integers(20, 200, count)
    return np.column_stack([sent, sent + took, random.normal(size=(count, others))]), took > 100


def one_split(X, y, **settings):
    return om.Problem(X, y, om.Skeleton.tree(1), splits="oblique", **settings)


@pytest.mark.parametrize("seed", range(28))
def test_every_verdict_agrees_with_fourier_motzkin(seed):
    X = random_planes(seed).X[:6]
    for sides in list(itertools.product([False], *[[False, True]] * (len(X) - 1)))[1::2]:
        positive = np.array(sides)
        signs, separable = 2.0 * positive - 1, is_separable(X, positive)
        verdict = decide(X, signs, NO_HINT)
        assert (verdict.normal is not None) == separable
        for subset in (
            verdict.overlap,
            inseparable_subset(X, signs, np.ones(len(X)), HighsSeparator()),
        ):
            assert (subset is None) == separable
            if not separable:
                assert len(subset) <= X.shape[1] + 2
                assert not is_separable(X[subset], positive[subset])


@pytest.mark.parametrize("p", [1, 3, 12, 40])
@pytest.mark.parametrize("depth", [2**20, 1, 0, -1, -(2**20)])
def test_a_point_just_inside_or_outside_a_simplex(p, depth):
    # Whole numbers below 2**53, so the last point is exactly `depth` shares inside one facet.
    corners = np.random.default_rng(p).integers(-500, 500, (p + 1, p))
    shares = np.append(depth, np.full(p, 2**36))
    shares[-1] += 2**42 - shares.sum()
    points = np.vstack([corners * 2**42, shares @ corners]).astype(float)
    signs = np.append(-np.ones(p + 1), 1)
    assert hulls_meet(points, signs) == (depth >= 0)
    if p < 40:
        assert (decide(points, signs, NO_HINT).overlap is not None) == (depth >= 0)


def test_nothing_is_claimed_when_the_work_runs_out(monkeypatch):
    points, signs = np.array([[0.0, 0], [1, 1], [0, 1], [1, 0]]), np.array([1.0, 1, -1, -1])
    assert hulls_meet(points, signs)
    monkeypatch.setattr(hulls, "_MOST_WORK", 1)
    assert not hulls_meet(points, signs)
    assert inseparable_subset(points, signs, np.ones(4), HighsSeparator()) is None


@pytest.mark.parametrize("size", [1e4, 1e8, 1e12, 1e14])
@pytest.mark.parametrize("options", [{}, {"start": None}, {"start": None, "presolve": False}])
def test_a_point_one_unit_off_a_long_line_is_split_off(size, options):
    X = [[0, 0], [size, size + 1], [2 * size, 2 * size]]
    result = om.solve(one_split(X, [0, 1, 0]), time_limit=600, **options)
    assert (result.status, result.objective, result.bound) == ("optimal", 0, 0)
    assert list(result.predict(X)) == [0, 1, 0]


@pytest.mark.parametrize("count", [15, 40])
@pytest.mark.parametrize("seed", range(5))
def test_two_timestamps_are_split_by_their_difference(seed, count):
    X, y = requests(seed, count)
    for options in ({}, {"start": None}, {"solver": None, "iterations": 100}):
        result = om.solve(one_split(X, y), time_limit=600, **options)
        assert (result.status, result.objective) == ("optimal", 0)
        assert (result.predict(X) == y).all()


def test_timestamps_on_every_solver(solver):
    result = milp_only(one_split(*requests(0, 12)), "soct", solver=solver)
    assert (result.status, result.errors) == ("optimal", 0)


@pytest.mark.parametrize("unanswered", [0, 30])
def test_the_search_finds_the_difference_among_other_features_and_outliers(unanswered):
    X, y = requests(0, 600, others=8)
    X[:unanswered, 1], y[:unanswered] = 0, False
    found = om.LocalSearch().run(one_split(X, y), om.Budget(iterations=200, target=0))
    assert found.objective == 0
    assert found.diagram.nodes[0].split.features == (0, 1)


def test_the_search_goes_on_from_a_start_on_timestamps():
    problem = one_split(*requests(0, 100, others=1))
    scaling = Scaling.fit(problem, unmetered)
    for split in (om.Split.oblique([-1, 1, 0.1], 100.5), om.Split.axis(1, problem.X[:, 1].mean())):
        working = WorkingDiagram(problem, scaling.data, "seed")
        scaling.write(problem.diagram({0: om.Node(split, om.Leaf(0), om.Leaf(1))}), working)
        assert (working.arrays.sides[0] == split.is_positive(problem.X)).all()


def test_timestamps_among_many_features_need_no_exact_simplex(monkeypatch):
    X, y = requests(0, 300, others=40)
    monkeypatch.setattr(hulls, "_MOST_WORK", 1e7)
    split = widest_split(X, np.flatnonzero(~y), np.flatnonzero(y))
    assert (split.is_positive(X) == y).all()
    noise = np.random.default_rng(0).choice([-1.0, 1.0], len(y))
    assert len(inseparable_subset(X, noise, np.ones(len(y)), HighsSeparator())) == 44


def test_a_plane_that_no_floats_represent_leaves_the_status_open():
    # Consecutive Fibonacci numbers: the middle point misses the line by 1e-31 of its length.
    a, b, c = 1304969544928657.0, 2111485077978050.0, 3416454622906707.0
    X, y = np.array([[0, 0], [a, b], [b, c]]) + 2.0**52, np.array([0, 1, 0])
    assert is_separable(X, y)
    result = om.solve(one_split(X, y), start=None, time_limit=600)
    assert (result.status, result.errors, result.bound) == ("feasible", 1, pytest.approx(0))


def test_a_split_that_only_rounding_makes_is_refused():
    X, lucky = np.array([[70.0, 110], [73, 121], [76, 132]]), 0  # exactly on one line
    for k in range(1, 50):
        weights = np.array([k / 50, -k / 50 * 3 / 11, 1])
        padded = np.column_stack([X, np.zeros(3)])  # so that the weights are not scaled again
        score = om.Split.oblique(weights, 0).score(padded)
        lucky += score[1] > score[[0, 2]].max()
        assert dividing_split(padded, weights, [0, 2], [1]) is None
    assert lucky


@pytest.mark.parametrize("name", ["odd", "oct-h"])
def test_a_big_m_model_says_that_its_bound_needs_a_margin(name):
    result = milp_only(one_split(*requests(0, 10)), name)
    assert result.status == "optimal_within_margin" and result.errors > 0
    assert "margin of 0.005" in result.bound_covers


def test_a_range_of_two_floats_is_centred():
    assert centred(np.array([[1.0], [np.nextafter(1, 2)]])).tolist() == [[-0.5], [0.5]]
