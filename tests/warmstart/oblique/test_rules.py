"""Rules over each of the five terms steer the oblique search."""

import itertools

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

from oddmodels import rule, rules
from oddmodels.core import Problem, Skeleton
from oddmodels.errors import InfeasibleError
from oddmodels.testing.brute_force import brute_force
from tests.warmstart.oblique.cases import SKELETONS, grid, noisy, search
from warmstart.budget import Budget
from warmstart.oblique import ObliqueSearch


@rule
def meet_at_last_node(t, problem):
    last = problem.skeleton.nodes[-1]
    yield t.visits[0, last] + t.visits[1, last] >= 2


@rule
def features_per_node(t, problem, most):
    for v in problem.skeleton.nodes:
        yield sum(t.tests[v, j] for j in problem.features) <= most


@rule
def contradiction(t, problem):
    yield t.predicts[0, problem.classes[0]] + t.predicts[0, problem.classes[1]] >= 2


BY_ROW_OR_NODE = [
    rules.min_recall(0, 1.0),
    rules.min_precision(1, 0.9),
    rules.statistical_parity(np.arange(7) % 2, 0.1, label=1),
    rules.min_support(5),
    rules.node_budget(1),
    meet_at_last_node(),
]


@pytest.mark.parametrize(("constraint", "seed"), list(itertools.product(BY_ROW_OR_NODE, range(5))))
def test_equals_brute_force(constraint, seed):
    problem = Problem(*grid(seed), SKELETONS[seed], splits="oblique", rules=[constraint])
    assert search(problem, Budget()).objective == pytest.approx(brute_force(problem)[0])


@pytest.mark.parametrize("seed", range(5))
def test_feature_rules_equal_brute_force_on_what_they_leave(seed):
    X, y = grid(seed)
    problem = Problem(X, y, SKELETONS[seed], splits="oblique")
    alone = [brute_force(Problem(X[:, [j]], y, SKELETONS[seed]))[0] for j in (0, 1)]
    for constraint, optimum in [
        (rules.banned_features(["x0"]), alone[1]),
        (rules.feature_budget(1), min(alone)),
        (features_per_node(1), brute_force(problem.replace(splits="axis"))[0]),
    ]:
        found = search(problem.replace(rules=[constraint]), Budget())
        assert found.objective == pytest.approx(optimum)


def test_a_feature_budget_finds_the_planted_features():
    X = np.random.default_rng(0).normal(size=(300, 25))
    y = (X[:, 4] + X[:, 9] > 0) & (X[:, 9] - X[:, 20] > 0)
    problem = Problem(X, y, "1-1", splits="oblique", alpha=0, rules=[rules.feature_budget(3)])
    nodes = search(problem, Budget(target=0)).diagram.nodes.values()
    assert {j for node in nodes for j in node.split.features} == {4, 9, 20}


def test_high_recall_on_breast_cancer_costs_no_errors():
    X, y = load_breast_cancer(return_X_y=True)
    recall = rules.min_recall(0, 0.99)
    problem = Problem(X, y, Skeleton.tree(2), splits="oblique", alpha=0, rules=[recall])
    assert search(problem, Budget(target=0)).objective == 0


@pytest.mark.parametrize(("samples", "iterations"), [(200, 100), (8000, 25)])
def test_a_binding_parity_limit_is_met_by_more_than_a_constant(samples, iterations):
    X, y = noisy(samples)
    free = Problem(X, y, "1-2", splits="oblique")
    fair = free.replace(rules=[rules.statistical_parity(X[:, 2] > 0, 0.02)])
    start = search(free, Budget(iterations=10)).diagram
    assert not fair.meets_rules(start)
    found = search(fair, Budget(iterations=iterations), starts=[start])
    assert found.objective < fair.cost.sum(axis=0).min() - 0.05


def test_impossible_rules_give_no_diagram():
    problem = Problem(*grid(0), "1-2", splits="oblique", rules=[contradiction()])
    assert search(problem, Budget()).diagram is None
    with pytest.raises(InfeasibleError, match="Loosen"):
        ObliqueSearch()(problem)
