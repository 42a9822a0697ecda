"""The first seeds of the soundness run, and that its brute force can tell right from wrong."""

import dataclasses

import pytest

import oddmodels as om
from oddmodels.testing import random_diagram
from tests.knowledge.trials import broken_rules, draw, faults, problem_of, run_trial
from tests.knowledge.truth import optimum
from tests.needs import need_solver


@pytest.mark.parametrize(
    "seed", [*range(9), *(pytest.param(s, marks=pytest.mark.slow) for s in range(9, 30))]
)
def test_searches_and_solvers_find_the_optimum(seed):
    need_solver("scip")
    assert run_trial(seed, ["highs", "scip"]).faults == []


def test_is_monotone_agrees_with_a_grid_and_its_counterexamples_are_real():
    verdicts = set()
    for seed in range(80):
        case = draw("monotone", seed)
        free = problem_of(dataclasses.replace(case, monotone=[], pins={}, caps=[]))
        diagram, (name, sign, label) = random_diagram(free, seed), case.monotone[0]
        one = dataclasses.replace(case, monotone=case.monotone[:1], pins={}, caps=[])
        demand = name, "increasing" if sign > 0 else "decreasing", label
        verdicts.add(holds := diagram.is_monotone(*demand))
        assert holds == (not broken_rules(one, diagram)[0])
        if (pair := diagram.counterexample(*demand)) is None:
            assert holds
            continue
        labels = diagram.predict(pair)
        ranks = [sign * (case.classes.index(p) if label is None else p == label) for p in labels]
        assert ranks[0] > ranks[1] and pair[name][0] < pair[name][1]
        assert len(pair.drop(columns=name).drop_duplicates()) == 1
    assert verdicts == {True, False}


@pytest.mark.parametrize("kind", ["monotone", "pinned", "subsets"])
def test_an_answer_that_ignores_the_demand_is_caught(kind):
    caught = 0
    for seed in range(12):
        case = draw(kind, seed)
        if sum(case.widths) <= 3:
            ignoring = om.solve(problem_of(case).replace(rules=[], splits="axis"))
            caught += bool(faults(case, ignoring, optimum(case), True))
    assert caught
