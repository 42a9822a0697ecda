"""Trees of any depth, and the smallest diagram that fits."""

import pickle

import numpy as np
import pytest

import oddmodels as om
from oddmodels import InputError, Problem, Skeleton, rules, smallest, solve
from oddmodels.exact.search import ExactSearch
from oddmodels.runtime.effort import unmetered
from oddmodels.testing import brute_force
from tests.cases import noise
from tests.exact.any_depth import least_losses, run_trial
from tests.needs import need_shared


@om.rule
def root_is_used(t, problem):
    yield t.used[0] >= 1


#: Each of 13 samples has a feature of its own, so only a chain of 13 nodes fits them.
CHAIN = np.vstack([np.eye(13), np.zeros((20, 13))]), [1] * 13 + [0] * 20


@pytest.mark.parametrize("first", [0, pytest.param(24, marks=pytest.mark.slow)])
def test_no_wrong_answer(first):
    """The first seeds of ``benchmarks.soundness any-depth``."""
    trials = [run_trial(seed) for seed in range(first, 24 + 6 * first)]
    assert not {trial.seed: trial.faults for trial in trials if trial.faults}
    assert {"optimal", "infeasible"} <= {trial.result.status for trial in trials}


def test_the_truth_knows_that_parity_needs_all_nodes():
    X = (np.arange(8)[:, None] >> np.arange(3)) & 1
    y = X.sum(axis=1) % 2
    losses = least_losses(X, lambda rows: len(rows) - np.bincount(y[rows]).max())
    assert losses.tolist() == [4, 4, 4, 3, 2, 2, 1, 0]
    assert (smallest(X, y).nodes, smallest(X, y, skeleton="1-2-2").nodes) == (7, 5)


def test_a_tree_may_be_deeper_than_any_skeleton(tmp_path):
    X, y = CHAIN
    for result in smallest(X, y), solve(Problem(X, y, Skeleton.tree(), split_cost=0.001)):
        assert (result.status, result.errors, result.diagram.depth) == ("optimal", 0, 13)
        result.diagram.save(tmp_path / "chain.json")
        assert om.Diagram.load(tmp_path / "chain.json").predict(X).tolist() == y
    assert solve(Problem(X, y, Skeleton.tree(12), split_cost=0.001), work_limit=0.2).errors == 1


def test_an_estimator_takes_any_depth():
    model = om.ODDClassifier(Skeleton.tree(), rules=[rules.node_budget(3)]).fit(*CHAIN)
    assert (model.result_.status, model.result_.errors) == ("optimal", 10)
    assert pickle.loads(pickle.dumps(model)).skeleton == Skeleton.tree() != Skeleton.tree(12)


def test_samples_that_clash_are_named():
    X, y = [[0], [1], [0], [2], [2], [2], [1]], list("abbaabb")
    result = smallest(X, y, errors=1)
    assert result.status == "infeasible" and result.clashes == ((0, 2), (3, 4, 5))
    assert "0, 2; 3, 4, 5" in result.summary() and result.to_dict()["clashes"][0] == [0, 2]
    with pytest.raises(om.InfeasibleError, match="identical samples"):
        result.predict(X)
    assert smallest(X, y, errors=2).nodes == 1


def test_a_skeleton_that_is_too_small_is_not_blamed_on_the_samples():
    result = smallest([[0], [1], [2]], list("aba"), skeleton="1")
    assert (result.status, result.clashes) == ("infeasible", ())


def test_a_short_search_still_gives_a_tree_that_fits():
    problem = noise(40, features=2)
    assert smallest(problem.X, problem.y, solver=None, iterations=10).errors == 0


def test_a_large_budget_is_used_beyond_the_layers_of_the_local_search():
    problem = Problem(
        np.arange(80)[:, None], np.arange(80) % 2, "tree", rules=[rules.node_budget(62)]
    )
    assert solve(problem, work_limit=0.05).errors == (80 - 62) // 2


@pytest.mark.parametrize("demand", [rules.ordered_features(), rules.min_support(5)])
def test_a_rule_that_would_be_huge_asks_for_a_depth(demand):
    with pytest.raises(om.OddError, match=r"Skeleton.tree\(depth\)"):
        noise(501).replace(skeleton="tree", split_cost=0.01, rules=[demand])


def test_hard_data_gets_a_fitting_tree_and_a_bound():
    problem = noise(600, features=2)
    result = smallest(problem.X, problem.y, work_limit=0.3)
    assert (result.status, result.errors) == ("feasible", 0)
    assert 5 < result.bound < result.objective == result.nodes


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "a price or a budget"),
        ({"alpha": 0.1}, "Give split_cost"),
        (
            {"split_cost": 0.1, "rules": [rules.fixed_split(0, 0, 0.5)]},
            "fixed_split.*particular nodes",
        ),
        ({"split_cost": 0.1, "rules": [root_is_used()]}, "root_is_used.*particular nodes"),
    ],
)
def test_what_has_no_meaning_without_a_depth_is_refused(settings, words):
    with pytest.raises(InputError, match=words):
        solve(Problem([[0], [1]], [0, 1], Skeleton.tree(), **settings))


@pytest.mark.parametrize(
    "use",
    [
        lambda problem: solve(problem, "flowoct"),
        lambda problem: om.odd().build(problem),
        lambda problem: om.certify(problem, solve(problem), "never.json"),
        om.near_optimal,
        brute_force,
    ],
)
def test_what_needs_places_for_all_nodes_asks_for_a_depth(use):
    with pytest.raises(InputError, match=r"Skeleton.tree\(depth\)"):
        use(Problem([[0], [1]], [0, 1], Skeleton.tree(), split_cost=0.1))


def test_looking_further_ahead_finds_what_greed_misses():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(400, 6))
    problem = Problem(X, X[:, :3].sum(axis=1) % 2, Skeleton.tree(3), split_cost=0)
    search, everyone = ExactSearch(problem, unmetered), np.ones(400, bool)
    errors = [problem.errors(search.look_ahead(everyone, 0, width)) for width in (1, 6)]
    assert errors[0] > 100 and errors[1] == 0


def test_the_published_smallest_trees():
    need_shared()
    from benchmarks.data import reference, smallest_case

    for row in reference("smallest-trees").query("seconds < 100")[::8].itertuples():
        result = smallest(*smallest_case(row.case))
        assert (result.status, result.nodes, result.errors) == ("optimal", row.splits, 0), row.case
