"""Random problems, and rules apart from the built-in ones, for the tests of heuristics."""

import numpy as np

from formulations.rules.rule import rule
from oddmodels.core import Problem, Skeleton

SMALL = ["1", "1-1-1", "1-2", "1-2-1", "1-1-2", Skeleton.tree(2)]
LARGE = ["1", "1-2-4-4-4", "1-1-1-1", "1-3-2-5-1-2", Skeleton.tree(2), Skeleton.tree(4)]


def random_problem(seed, rows, skeletons, rules=None):
    rng = np.random.default_rng(seed)
    classes, features = int(rng.choice([2, 2, 3, 5] if rows > 12 else [2, 3])), rng.integers(1, 4)
    X = rng.integers(0, rng.choice([2, 4, 1000]), (rows, features)) / 7
    y = rng.permutation(np.arange(rows) % classes)
    costs = [
        {},
        {},
        {"sample_weight": np.append(rng.integers(0, 4, rows - 1), 1)},
        {"cost_matrix": rng.random((classes, classes))},
    ][rng.integers(4)]
    size = [{"alpha": 0}, {"alpha": 0.1}, {"alpha": 0.5}, {"split_cost": 0.03}][rng.integers(4)]
    problem = Problem(X, y, skeletons[rng.integers(len(skeletons))], **costs, **size)
    return problem.replace(rules=rules(problem, rng)) if rules else problem


def noisy_problem(rows=400, features=8, **settings):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, features))
    y = X[:, 0] * X[:, 1] + X[:, 2] + 0.5 * rng.normal(size=rows) > 0
    return Problem(X, y.astype(int), **settings)


@rule
def parity(t, problem, group, limit, label=1):
    rates = [
        sum(t.predicts[i, label] for i in rows) / len(rows)
        for rows in (np.flatnonzero(group), np.flatnonzero(~group))
    ]
    yield rates[0] - rates[1] <= limit
    yield rates[1] - rates[0] <= limit


@rule
def recall(t, problem, label, level):
    rows = problem.rows_of(label)
    yield sum(t.predicts[i, label] for i in rows) >= level * len(rows)


@rule
def support(t, problem, least):
    for v in problem.skeleton.nodes:
        yield sum(t.visits[i, v] for i in problem.rows) >= least * t.used[v]


@rule
def nodes_at_most(t, problem, count):
    yield sum(t.used[v] for v in problem.skeleton.nodes) <= count


@rule
def features_at_most(t, problem, count):
    yield sum(t.uses[j] for j in problem.features) <= count


@rule
def never_tests(t, problem, feature):
    for v in problem.skeleton.nodes:
        yield t.tests[v, feature] <= 0


@rule
def must_test(t, problem, node, feature):
    yield t.tests[node, feature] >= 1


@rule
def must_visit(t, problem, row, node):
    yield t.visits[row, node] >= 1


def random_rules(problem, rng):
    rows, node = len(problem.X), int(rng.choice(problem.skeleton.nodes))
    feature = int(rng.choice(problem.features))
    choices = [
        parity(np.arange(rows) % 2 == 0, 0.1),
        recall(1, 0.9),
        support(rows // 2),
        nodes_at_most(int(rng.integers(3))),
        features_at_most(1),
        never_tests(feature),
        must_test(node, feature),
        must_visit(0, node),
    ]
    return [choices[k] for k in rng.choice(len(choices), rng.integers(1, 3), replace=False)]
