"""The first diagram."""

import numpy as np
import pytest

from oddmodels.core import Problem
from oddmodels.runtime.deadline import Deadline
from tests.warmstart.problems import LARGE, SMALL, random_problem
from warmstart.greedy import greedy


def best_with_one_node(problem):
    cost = problem.cost
    sides = [column >= value for column in problem.X.T for value in column]
    splits = [cost[side].sum(axis=0).min() + cost[~side].sum(axis=0).min() for side in sides]
    return min(cost.sum(axis=0).min(), min(splits) + problem.node_cost[0])


@pytest.mark.parametrize("seconds", [0, np.inf])
def test_it_is_legal_and_no_worse_than_any_single_split_however_short_the_time(seconds):
    for seed in range(60):
        problem = random_problem(seed, 30, SMALL + LARGE)
        diagram = greedy(problem, Deadline(seconds))
        assert problem.place(diagram) == diagram
        assert problem.objective(diagram) <= best_with_one_node(problem) + 1e-12


@pytest.mark.parametrize(("split_cost", "nodes"), [(0.01, 3), (0.2, 0)])
def test_it_keeps_the_nodes_that_earn_their_cost(split_cost, nodes):
    problem = Problem([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], "1-2", split_cost=split_cost)
    assert len(greedy(problem).nodes) == nodes


def test_large_data_gets_its_split_from_a_sample():
    X = np.random.default_rng(0).normal(size=(50_000, 20))
    problem = Problem(X, X[:, 7] > 0, splits="oblique")
    diagram = greedy(problem, Deadline(0))
    assert len(diagram.nodes) == 1 and problem.errors(diagram) < 50


def test_thresholds_from_a_sample_are_then_set_by_all_rows():
    X = np.random.default_rng(0).normal(size=(100_000, 20))
    problem = Problem(X, (X[:, 7] > 0) & (X[:, 2] < 0.5))
    assert problem.errors(greedy(problem)) == 0
