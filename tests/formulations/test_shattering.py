import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

import oddmodels as om
from formulations.soct import ShatteringCuts
from formulations.soct.certificates import inseparable_subset
from formulations.soct.subproblem import HighsSeparator
from oddmodels.core.geometry.hyperplanes import widest_split
from oddmodels.testing import tiny_problem
from oddmodels.testing.brute_force import all_splits
from tests.cases import bundled, column, milp_only, noise, xor
from tests.needs import need_solver

CUTS_ONLY = om.soct(big_m="none")


def test_xor_yields_the_posters_cut():
    problem = xor(1, splits="oblique")
    model = CUTS_ONLY.build(problem)
    for (i, _, s), variable in model.flow.side.items():
        variable.value = int(problem.y[i] == s)
    cut = next(CUTS_ONLY.blocks["shattering"].separate(model.shattering, model, problem))
    sides = " + ".join(f"flow.side[{i},0,{s}]" for i, s in enumerate([0, 1, 1, 0]))
    assert str(cut) == f"{sides}  <=  3"


@pytest.mark.parametrize("big_m", ["none", "all"])
def test_xor_with_one_split_has_one_error(solver, big_m):
    result = milp_only(xor(1, splits="oblique"), om.soct(big_m=big_m), solver=solver)
    assert result.errors == 1
    assert result.status == ("optimal" if big_m == "none" else "optimal_within_margin")
    assert (result.cuts["shattering"] > 0) == (big_m == "none")


def test_the_default_proves_a_deeper_tree_without_a_margin():
    result = milp_only(column([0, 1, 1, 2, 3], "aabab", 2, splits="oblique"), "soct")
    assert (result.status, result.errors) == ("optimal", 1)
    assert "margin" not in result.bound_covers


@pytest.mark.parametrize("seed", range(4))
def test_cuts_are_small_complete_and_spare_every_separable_routing(seed):
    problem = tiny_problem(seed, "1", splits="oblique", rows=6)
    separable = {tuple(split.is_positive(problem.X).astype(int)) for split in all_splits(problem)}
    for routing in itertools.product((0, 1), repeat=6):
        patterns = ShatteringCuts().patterns(problem.X, np.eye(2)[list(routing)])
        assert bool(patterns) == (routing not in separable)
        for pattern in patterns:
            assert len(pattern) <= 2 + 2
            assert not any(all(sides[i] == s for i, s in pattern) for sides in separable)


def test_the_pyomo_subproblem_equals_the_direct_one(solver):
    random = np.random.default_rng(0)
    outcomes = set()
    for count in (3, 4, 6, 9, 12):
        signs = np.resize([-1.0, 1.0], count)
        columns = np.column_stack([random.normal(size=(count, 2)), np.ones(count)]) * signs[:, None]
        cost = random.random(count)
        direct, modelled = (
            HighsSeparator()(columns, cost),
            om.pyomo_separator(solver)(columns, cost),
        )
        outcomes.add(direct is None)
        assert modelled is None if direct is None else modelled == pytest.approx(direct, abs=1e-6)
    assert outcomes == {True, False}


def test_the_separator_can_be_replaced():
    mine = om.soct(big_m="none", separator=om.pyomo_separator())
    assert milp_only(xor(1, splits="oblique"), mine).errors == 1


@pytest.mark.parametrize(
    "x", [[0, 1, 2, 3, 1e10], [0, 0.5, 0.5 + 1e-7, 1, 2], [0, 1, 1 + 1e-12, 5, 9]]
)
def test_close_points_are_not_mistaken_for_inseparable(x):
    points, signs = np.array(x, float)[:, None], np.array([-1.0, -1, 1, 1, 1])
    assert inseparable_subset(points, signs, np.arange(5.0), HighsSeparator()) is None
    result = milp_only(column(x, "aabbb", splits="oblique"), CUTS_ONLY)
    assert (result.status, result.errors) == ("optimal", 0)


def test_an_outlier_does_not_hide_a_real_overlap():
    result = milp_only(column([0, 1, 2, 3, 1e10], "aabba", splits="oblique"), CUTS_ONLY)
    assert (result.status, result.errors) == ("optimal", 1)


def test_identical_rows_with_different_labels(solver):
    result = milp_only(column([1, 1, 1, 2], "aabb", splits="oblique"), CUTS_ONLY, solver=solver)
    assert (result.status, result.errors) == ("optimal", 1)


@given(st.integers(0, 10**6))
def test_the_widest_split_is_the_svm(seed):
    random = np.random.default_rng(seed)
    X = random.random((25, 3))
    X = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    score = X @ random.normal(size=3)
    y = score > np.median(score)
    split = widest_split(X * [1, 1e6, 1] + [1e3, 0, 0], np.flatnonzero(~y), np.flatnonzero(y))
    ours = np.zeros(3)
    ours[list(split.features)] = split.weights

    def margin(weights):
        along = X @ weights / np.linalg.norm(weights)
        return along[y].min() - along[~y].max()

    theirs = SVC(kernel="linear", C=1e9, tol=1e-6).fit(X, y).coef_[0]
    assert margin(ours * [1, 1e6, 1]) >= margin(theirs) * (1 - 1e-6) > 0


def test_the_final_hyperplane_has_maximum_margin_in_the_users_units():
    X = np.array([[0, 0], [0, 100], [3, 0], [4, 400], [3, 400]], float)
    result = om.solve(om.Problem(X, [0, 0, 1, 1, 1], om.Skeleton.tree(1), splits="oblique"), "soct")
    plane = SVC(kernel="linear", C=1e9, tol=1e-8).fit(X / [4, 400], [0, 0, 1, 1, 1])
    probes = np.random.default_rng(0).random((300, 2))
    assert list(result.predict(probes * [4, 400])) == list(plane.predict(probes))


@pytest.mark.parametrize("name", ["odd", "soct", "oct-h", "odd-threshold"])
def test_rescaling_or_shifting_a_feature_changes_nothing(name):
    base = tiny_problem(
        0, om.Skeleton.tree(1), splits="axis" if "thr" in name else "oblique", rows=9
    )
    outcomes = set()
    for scale, shift in ((1, 0), (1e6, 0), (1, 1e6), (1e-6, -3)):
        X = base.X * [scale, 1] + [shift, 0]
        result = milp_only(om.Problem(X, base.y, base.skeleton, splits=base.splits), name)
        outcomes.add((result.status, result.errors, round(result.bound, 9)))
    assert len(outcomes) == 1


def test_stopped_early_it_returns_a_real_tree_and_a_valid_bound(solver):
    problem = noise(30, 2, features=2, splits="oblique")
    result = milp_only(problem, CUTS_ONLY, solver=solver, time_limit=1.5)
    assert (result.status, result.stop_reason) == ("feasible", "time_limit")
    assert result.errors == (result.predict(problem.X) != problem.y).sum()
    known = om.solve(problem, solver=None, iterations=200).objective
    assert result.bound is None or result.bound <= known


def test_a_cap_on_splits_binds_the_search_too():
    result = om.solve(xor(2, splits="oblique"), om.soct(big_m="none", max_splits=1))
    assert (result.status, result.errors, result.nodes) == ("optimal", 1, 1)
    assert milp_only(xor(2, splits="oblique"), om.soct(max_splits=1)).errors == 1


def test_a_perfect_start_needs_no_solver_unless_presolve_is_off():
    problem = xor(2, splits="oblique")
    assert om.solve(problem, "soct").solver_status is None
    assert om.solve(problem, "soct", presolve=False).solver_status is not None


@pytest.mark.parametrize(
    ("name", "presolve"),
    [
        ("flowoct", False),
        ("flowoct", True),
        pytest.param("flowoct-benders", False, marks=pytest.mark.slow),
    ],
)
def test_binarised_iris_has_128_correct_rows(name, presolve):
    iris = bundled("iris", 2)
    X = om.binarise(iris.X)
    assert X.shape == (150, 12)
    problem = om.Problem(X, iris.y, iris.skeleton, alpha=0)
    solver = need_solver("scip") if "benders" in name else "highs"
    result = om.solve(problem, name, solver=solver, presolve=presolve, time_limit=200)
    assert (result.status, result.errors) == ("optimal", 150 - 128)
    assert om.binarise(iris.X[:5], like=iris.X).equals(X[:5])
