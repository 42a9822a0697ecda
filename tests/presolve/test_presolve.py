"""Presolve against brute force and the reference results."""

import threading

import numpy as np
import pytest

import oddmodels as om
from oddmodels import rules
from oddmodels.core.ranks import identical_rows, summed
from oddmodels.presolve.counting import least_mismatch
from oddmodels.presolve.reduction import shrunk
from oddmodels.presolve.single_split import one_plane_bound
from oddmodels.presolve.thresholds import DistinctThresholds
from oddmodels.solving import engines
from oddmodels.testing import brute_force, random_diagram, tiny_problem
from oddmodels.testing.cases import expect_optimum
from tests.cases import bundled, column, noise
from tests.needs import need_shared

WITHOUT_PROOFS = [engine for engine in engines.ENGINES if engine.role != "proof"]


@om.rule
def avoid_node(t, problem, v):
    yield t.used[min(v, problem.skeleton.nodes[-1])] == 0


@om.rule
def at_least(t, problem, nodes):
    yield sum(t.used[v] for v in problem.skeleton.nodes) >= nodes


SKELETONS = ["1-2", "1-1-1", om.Skeleton.tree(2), "1-2-1", "1"]
RULES = [
    [],
    [rules.min_recall("b", 1)],
    [rules.statistical_parity("group", 0.1)],
    [rules.min_support(4)],
    [avoid_node(1)],
    [rules.node_budget(2), rules.min_precision("a", 0.9)],
    [at_least(2)],
]


def sound(seed, monkeypatch):
    splits = "oblique" if seed % 6 == 5 else "axis"
    extra = [rules.banned_features([1])] * (splits == "axis" and seed % 11 == 0)
    skeleton = SKELETONS[seed // 2 % (3 if splits == "oblique" else 5)]
    problem = tiny_problem(seed, skeleton, splits=splits, rows=6, rules=RULES[seed % 7] + extra)
    optimum = brute_force(problem)[0]
    with monkeypatch.context() as patch:
        if seed % 4 == 0:  # as if the exact search had run out of time, to leave work to the MILP
            patch.setattr(engines, "ENGINES", WITHOUT_PROOFS)
        start = [None, "search", random_diagram(problem, seed)][seed // 3 % 3]
        result = om.solve(problem, "odd" if seed % 8 == 0 else "auto", start=start, time_limit=120)
    expect_optimum(result, optimum, f"seed {seed}")
    assert not (result.trace.bound > optimum + 1e-9).any()
    assert not any("discarded" in note for note in result.notes)


@pytest.mark.parametrize("block", range(2))
def test_soundness(block, monkeypatch):
    for seed in range(20 * block, 20 * block + 20):
        sound(seed, monkeypatch)


@pytest.mark.slow
@pytest.mark.parametrize("block", range(2, 24))
def test_soundness_on_hundreds(block, monkeypatch):
    for seed in range(20 * block, 20 * block + 20):
        sound(seed, monkeypatch)


@pytest.mark.parametrize("seed", range(12))
def test_counting_and_one_plane_bounds_hold(seed):
    problem = tiny_problem(seed, "1", splits="oblique", alpha=0)
    first, group = identical_rows(problem.X)
    cost, optimum = summed(problem.cost, group), brute_force(problem)[0]
    plane = one_plane_bound(problem.X[first], cost, lambda _: False)
    assert least_mismatch(cost, 1)[1] - 1e-9 <= plane <= optimum + 1e-9


def test_disjoint_inseparable_sets_prove_a_single_oblique_split():
    # Each minimal inseparable set holds one of the two middle b's, so any order finds two sets.
    problem = column(range(11), "aaabbaaabbb", splits="oblique")
    result = om.solve(problem, time_limit=600)
    assert (result.status, result.errors, result.bound_source) == (
        "optimal",
        2,
        "inseparable subsets",
    )
    assert result.solver_status is None


def test_a_row_on_the_fitted_plane_has_one_price_however_it_is_rounded():
    problem = column(range(7), "abaabab", splits="oblique")
    shifted = (problem.X * scale + scale for scale in (1, 0.1, 1 / 3, 7, 1e3))
    assert len({one_plane_bound(X, problem.cost, lambda _: False) for X in shifted}) == 1
    result = om.solve(problem, time_limit=600)
    assert (result.status, result.errors) == ("optimal", 2)


@pytest.mark.parametrize(
    ("cap", "expected"), [(1, "1"), (2, "1-1"), (3, "1-2-1"), (4, "1-2-2-1"), (7, "1-2-4-3-2")]
)
def test_the_skeleton_shrinks_to_what_the_cap_can_fill(cap, expected):
    assert str(shrunk(om.Skeleton.layered("1-2-4-4-4"), cap, narrow=True)) == expected


@pytest.mark.parametrize("seed", range(10))
def test_equivalent_thresholds_map_there_and_back(seed):
    base = tiny_problem(seed, rows=9)
    X = np.column_stack([base.X, 10 * base.X[:, 0], -base.X[:, 1], base.X[:, 0] > 0])
    problem, merged = om.Problem(X, base.y, "1-2-2"), DistinctThresholds(X, mirrored=True)
    assert merged.after <= 4 < merged.before
    diagram = random_diagram(problem, seed)
    small = merged.reduce(diagram)
    assert list(small.predict(merged.X)) == list(diagram.predict(X))
    assert list(merged.restore(small).predict(X)) == list(diagram.predict(X))


def test_an_infeasible_reduced_model_is_a_proof(monkeypatch):
    monkeypatch.setattr(engines, "ENGINES", WITHOUT_PROOFS)
    problem = column([0, 1, 2, 2], "abaa", depth=2, alpha=0.1)
    result = om.solve(problem)
    assert (result.status, result.start, result.solver_status) == (
        "optimal",
        "cutoff",
        "Infeasible",
    )
    assert any("only 3 of the 4 samples are distinct" in step for step in result.presolve)


def test_iris_at_depth_two_has_144_correct_rows():
    result = om.solve(bundled("iris", 2, alpha=0))
    assert (result.status, result.errors, result.bound_source) == ("optimal", 6, "exact search")


def test_presolve_stops_on_request_and_keeps_the_start():
    problem, stop = noise(3000, 4, features=30), threading.Event()
    start = om.Construction()(problem)
    threading.Timer(1, stop.set).start()
    result = om.solve(problem, start=start, stop=stop, time_limit=600)
    assert result.stop_reason == "interrupt"
    assert result.objective <= problem.objective(start)


@pytest.mark.slow
def test_no_bound_exceeds_the_best_known_diagram():
    need_shared("reference")
    from benchmarks.data import parts, reference

    for case in reference("diagrams").itertuples():
        problem = om.Problem(*parts(case.dataset)[0], alpha=case.alpha)
        result = om.solve(problem, time_limit=0.25)
        assert result.bound <= case.best_objective + 1e-6, case
