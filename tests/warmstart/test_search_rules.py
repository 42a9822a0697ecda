"""The local search under rules."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.data import whole
from oddmodels.core import Problem
from oddmodels.core.ranks import Ranks
from oddmodels.errors import InfeasibleError
from oddmodels.runtime.effort import unmetered
from oddmodels.testing.brute_force import brute_force
from tests.needs import need_shared
from tests.warmstart import problems
from tests.warmstart.problems import LARGE, SMALL, noisy_problem, random_problem, random_rules
from warmstart.budget import Budget
from warmstart.scoring.tables import usable_features
from warmstart.search import LocalSearch
from warmstart.search.annealer import Annealer, Tables


@pytest.mark.parametrize("seed", range(30))
def test_tiny_problems_are_solved_or_found_to_have_no_diagram(seed):
    problem = random_problem(seed, 6, SMALL, random_rules)
    best = brute_force(problem)[0]
    found = LocalSearch().run(problem, Budget(target=best if best < math.inf else -math.inf))
    assert found.objective == pytest.approx(best)
    assert (found.diagram is None) == (best == math.inf)


@given(st.integers(0, 10**6), st.sampled_from([20, 64, 130]))
def test_what_the_annealer_takes_for_feasible_is_feasible(seed, rows):
    # `run` checks each diagram again, which would hide a fault here as a poorer result.
    problem = random_problem(seed, rows, LARGE, random_rules)
    annealer = Annealer(Tables(problem, Ranks(problem.X), 8, unmetered), True, seed)
    checked = None
    while not annealer.advance(20_000, 2_500, -math.inf):
        if annealer.best is not checked:
            checked, diagram = annealer.best, annealer.best.build()
            assert problem.place(diagram) == diagram
            assert problem.meets_rules(diagram)
            assert problem.objective(diagram) == pytest.approx(checked.objective, abs=1e-12)


@pytest.mark.parametrize(
    "make",
    [
        lambda p: problems.parity(p.X[:, 2] > 0, 0.02),
        lambda p: problems.recall(1, 0.99),
        lambda p: problems.support(150),
        lambda p: problems.nodes_at_most(2),
        lambda p: problems.features_at_most(2),
        lambda p: problems.never_tests(2),
    ],
)
def test_a_binding_rule_is_met_by_a_useful_diagram(make):
    free, budget = noisy_problem(), Budget(iterations=15_000)
    problem = free.replace(rules=[make(free)])
    start = LocalSearch().run(free, budget).diagram
    assert not problem.meets_rules(start)
    found = LocalSearch().run(problem, budget, starts=[start])
    assert problem.meets_rules(found.diagram)
    assert found.objective < problem.cost.sum(axis=0).min() - 0.1


def test_a_rule_can_demand_a_deep_node():
    problem = noisy_problem(rules=[problems.must_test(13, 7)])
    assert LocalSearch().run(problem, Budget(iterations=30_000)).diagram.nodes[
        13
    ].split.features == (7,)


def test_banned_features_stay_out_of_the_table():
    problem = noisy_problem(rules=[problems.never_tests(2), problems.features_at_most(1)])
    assert usable_features(problem).tolist() == [0, 1, 3, 4, 5, 6, 7]


def test_contradictory_rules_raise_when_a_diagram_is_needed():
    rules = [problems.recall(0, 1), problems.recall(1, 1)]
    with pytest.raises(InfeasibleError, match="rules"):
        LocalSearch()(Problem([[0.0], [0.0]], [0, 1], rules=rules))


def test_parity_on_german_credit_beats_the_constant_classifier():
    need_shared("data", "uci")
    X, y = whole("statlog-german-credit")
    (age,) = (column for column in X.T if (column.min(), column.max()) == (19, 75))
    problem = Problem(X, y, rules=[problems.parity(age > 25, 0.02)])
    predicted = LocalSearch().run(problem, Budget(iterations=20_000)).diagram.predict(X)
    assert abs(np.mean(predicted[age > 25] == 1) - np.mean(predicted[age <= 25] == 1)) <= 0.02
    assert np.mean(predicted != y) < 0.28
