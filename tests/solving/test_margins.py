"""Among diagrams of equal objective, the one with the widest margins."""

import numpy as np
import pytest

from oddmodels import Leaf, Node, Problem, RegressionProblem, Skeleton, Split, rules, solve
from oddmodels.solving.margins import widest_axis_splits
from tests.truth import as_problem, random_case
from warmstart.greedy import greedy

#: Both features part the classes. The second does so by far more, and the other way round.
X, Y = np.array([[0, 9], [4, 8], [5, 1], [9, 0]]), [0, 0, 1, 1]


@pytest.mark.parametrize("kind", [Problem, RegressionProblem])
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_the_wider_of_two_perfect_splits_wins_in_any_units(kind, order):
    result = solve(kind((X * [1000, 1])[:, order], Y, "1"))
    assert result.status == "optimal" and result.objective == pytest.approx(0)
    assert result.diagram.nodes[0].split == Split.axis(order.index(1), 4.5)


def test_a_tie_may_change_which_sample_is_wrong():
    problem = Problem([[0], [1], [2], [9], [10]], [0, 1, 0, 1, 1], "1")
    narrow = problem.diagram({0: Node(Split.axis(0, 0.5), Leaf(0), Leaf(1))})
    result = solve(problem, start=narrow)
    assert result.errors == 1 and result.diagram.nodes[0].split.threshold == 5.5


def test_a_rule_overrides_the_margin():
    result = solve(Problem(X, Y, "1", rules=[rules.banned_features([1])]))
    assert result.diagram.nodes[0].split == Split.axis(0, 4.5)


@pytest.mark.parametrize("seed", range(3))
def test_no_split_of_the_same_cost_is_wider_at_the_root(seed):
    rng = np.random.default_rng(seed)
    problem = Problem(rng.integers(30, size=(14, 5)), rng.integers(2, size=14), Skeleton.tree(2))
    first = greedy(problem)
    wider = widest_axis_splits(problem, first, keep_routing=False).diagram

    def margin(j, threshold):
        x = problem.X[:, j]
        return (x[x >= threshold].min() - x[x < threshold].max()) / np.ptp(x)

    widest = max(
        margin(j, value)
        for j in problem.features
        for value in np.unique(problem.X[:, j])[1:]
        for targets in (first.nodes[0].targets, first.nodes[0].targets[::-1])
        if problem.errors(
            first.with_nodes({**first.nodes, 0: Node(Split.axis(j, value), *targets)})
        )
        == problem.errors(first)
    )
    root = wider.nodes[0].split
    assert margin(root.features[0], root.threshold) == pytest.approx(widest)


def test_widening_never_changes_the_objective():
    changed = 0
    for seed in range(60):
        problem = as_problem(random_case(seed))
        if (first := greedy(problem)).nodes and problem.family.tests_one_feature:
            wider = widest_axis_splits(problem, first, keep_routing=False).diagram
            assert problem.objective(wider) == pytest.approx(problem.objective(first), abs=1e-12)
            changed += wider != first
    assert changed > 3
