"""The search against proven trees and the best known diagrams of public data."""

import random

import pandas as pd
import pytest

from oddmodels.core import Problem, Skeleton
from oddmodels.exact import prove
from oddmodels.ledger import run_alone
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


@pytest.mark.slow
@pytest.mark.parametrize("depth", [2, 3])
def test_proves_the_optimal_trees(depth):
    for row, X, y in runs("optimal-trees.csv"):
        if row.depth == depth:
            problem = Problem(X, y, Skeleton.tree(depth), alpha=0)
            ledger = run_alone(prove, problem)
            assert ledger.status == "optimal", row
            assert problem.errors(ledger.diagram) == row.errors, row


@pytest.mark.slow
def test_proves_the_published_trees_on_binary_data():
    table = pd.read_csv(need_shared("reference", "binary-trees.csv"))
    for dataset, rows in table[table.proven == 1].sample(40, random_state=0).groupby("dataset"):
        data = pd.read_csv(need_shared("data", "binary", f"{dataset}.csv.gz")).to_numpy()
        for row in rows.itertuples():
            skeleton = Skeleton.tree(row.depth)
            problem = Problem(data[:, :-1], data[:, -1], skeleton, split_cost=row.split_cost)
            ledger = run_alone(prove, problem)
            assert ledger.status == "optimal", row
            assert ledger.objective == pytest.approx(row.best_objective, abs=1e-5), row


@pytest.mark.slow
def test_no_bound_exceeds_a_known_diagram():
    proven = 0
    for row, X, y in runs("diagrams.csv"):
        # With no incumbent the cutoffs do not hold the bounds down to the reference.
        ledger = run_alone(prove, Problem(X, y, alpha=row.alpha), effort=2e7)
        assert ledger.sizes[row.best_nodes] * row.rows <= row.best_errors + 1e-6, row
        assert (ledger.bound or 0) <= row.best_objective + 1e-6, row
        proven += ledger.proven
    assert proven >= 70
