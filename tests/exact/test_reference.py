"""The search against proven trees and the best known diagrams of public data."""

import math
import random

import numpy as np
import pandas as pd
import pytest

from formulations.core import Problem, Skeleton
from oddmodels.exact import search_by_size
from tests.needs import need_shared


def runs(name):
    """Each row of a reference table, with the training part of the thesis's split for seed 1."""
    for dataset, rows in pd.read_csv(need_shared("reference", name)).groupby("dataset"):
        table = pd.read_csv(need_shared("data", "uci", f"{dataset}.csv"))
        order = list(range(len(table)))
        random.Random(1).shuffle(order)
        train = table.iloc[order[: round(0.5 * len(table))]].to_numpy()
        for row in rows.itertuples():
            yield row, train[:, :-1].astype(float), train[:, -1]


@pytest.mark.parametrize("depth", [2, pytest.param(3, marks=pytest.mark.slow)])
def test_proves_the_optimal_trees(depth):
    for row, X, y in runs("optimal-trees.csv"):
        if row.depth == depth:
            problem = Problem(X, y, Skeleton.tree(depth), alpha=0)
            found = search_by_size(problem, math.inf, seconds=math.inf)
            assert problem.errors(found.diagrams[-1]) == row.errors, row
            assert found.lower[-1] * row.rows == pytest.approx(row.errors), row


@pytest.mark.slow
def test_no_bound_exceeds_a_known_diagram():
    settled = 0
    for row, X, y in runs("diagrams.csv"):
        problem = Problem(X, y, alpha=row.alpha)
        # With no incumbent the cutoffs do not hold the bounds down to the reference.
        found = search_by_size(problem, math.inf, seconds=math.inf, work=2 * 10**8)
        assert found.lower[row.best_nodes] * row.rows <= row.best_errors + 1e-6, row
        bound = min(found.lower + np.append(0, np.cumsum(problem.node_cost)))
        assert bound <= row.best_objective + 1e-6, row
        settled += found.settled == 15
    assert settled >= 65
