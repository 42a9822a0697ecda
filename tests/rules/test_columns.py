"""A column's name in a term means the whole column, however many features it has."""

import itertools

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest

import oddmodels as om
from oddmodels import rules


@om.rule
def column_budget(t, problem, most):
    yield sum(t.uses[name] for name in problem.schema.columns) <= most


@om.rule
def small_if_used(t, problem, column, most):
    nodes = problem.skeleton.nodes
    yield sum(t.used[v] for v in nodes) <= most + len(nodes) * (1 - t.uses[column])


def mixed(seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "colour": random.choice(list("rgbw"), 12),
            "size": random.choice([1, 2, 3, np.nan], 12),
            "age": random.integers(4, size=12),
        }
    )
    return om.Problem(X, random.integers(3, size=12), "1-2", split_cost=0.01)


WAYS = [{}, {"solver": None, "iterations": 20_000}, {"start": None, "presolve": False}]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("way", WAYS, ids=["proof", "search", "solver"])
def test_a_budget_of_columns_equals_the_best_choice_of_columns(seed, way):
    free = mixed(seed)
    best = min(
        om.solve(free.replace(rules=[rules.banned_features(others)])).objective
        for others in itertools.combinations(free.schema.columns, 2)
    )
    assert om.solve(free.replace(rules=[column_budget(1)]), **way).objective == pytest.approx(best)


def test_a_value_and_its_missing_mark_are_one_use_of_the_column(tmp_path):
    X, y = pd.DataFrame({"p": [1, 2, 3, 4, 5, 6, np.nan, np.nan]}), list("aaabbbcc")
    problem = om.Problem(X, y, "1-2", split_cost=0.005, rules=[small_if_used("p", 2)])
    result = om.solve(problem)
    assert (result.status, result.nodes, result.errors) == ("optimal", 2, 0)
    om.certify(problem, result, tmp_path / "proof.cert")
    assert om.verify(tmp_path / "proof.cert", X, y).optimal


def test_a_block_reads_a_whole_column_too():
    def block(b, model, problem):
        uses = om.terms(model).uses
        b.one = pyo.Constraint(expr=sum(uses[name] for name in problem.schema.columns) <= 1)

    free = mixed(0)
    result = om.solve(free, om.odd_threshold().add(one=block))
    ruled = om.solve(free.replace(rules=[column_budget(1)]))
    assert result.blocks["one"].startswith("lifted")
    assert result.objective == pytest.approx(ruled.objective)
    assert ruled.objective > om.solve(free).objective


def test_oblique_splits_refuse_a_column_of_several_features():
    with pytest.raises(om.FormulationError, match="features_of"):
        mixed(0).replace(splits="oblique", rules=[column_budget(1)])
