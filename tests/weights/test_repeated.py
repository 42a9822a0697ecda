"""A weight of 2 is a repeated sample and a weight of 0 an absent one, under every setting."""

import pytest

from oddmodels import objectives, rules
from tests.weights.trials import OBJECTIVES, RULES, SETTINGS, trial


def test_the_trials_cover_every_built_in_rule_and_objective():
    assert sorted(RULES) == sorted(rules.__all__)
    assert sorted(OBJECTIVES) == sorted(objectives.__all__)


@pytest.mark.parametrize(("task", "name"), SETTINGS)
def test_whole_weights_give_the_optimum_of_repeated_samples(task, name):
    trial(task, name, seed=SETTINGS.index((task, name)))


@pytest.mark.parametrize("name", ["statistical_parity", "min_support", "worst_group"])
def test_so_does_the_solver_alone(name):
    trial("classes", name, seed=3, start=None, presolve=False, formulation="odd-threshold")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 105))
def test_further_seeds(seed):
    for task, name in SETTINGS:
        trial(task, name, seed)
