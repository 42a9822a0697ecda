"""The first seeds of ``benchmarks.soundness oblique``, and proof that it can see a wrong answer."""

import dataclasses

import numpy as np
import pytest

import oddmodels as om
from tests.cases import SOLVERS
from tests.needs import need_solver
from tests.truth.plane_trials import plane_faults, run_plane_trial
from tests.truth.planes import PlaneCase, is_separable, optimum

THIN = PlaneCase(np.array([[0, 0], [1e8, 1e8 + 1], [2e8, 2e8]]), np.array([0, 1, 0]), 1, 0, "", 0)


def expect_sound(seeds, solvers):
    trials = [run_plane_trial(seed, solvers, seconds=600) for seed in seeds]
    assert not {trial.seed: trial.faults for trial in trials if trial.faults}
    assert sum(trial.result.status == "feasible" for trial in trials) <= len(trials) / 10


def test_no_wrong_answer():
    expect_sound(range(11), ["highs"])


@pytest.mark.slow
def test_no_wrong_answer_on_any_solver():
    expect_sound(range(11, 44), list(map(need_solver, SOLVERS)))


def test_the_enumeration_counts_the_threshold_functions():
    for p, known in ((2, 14), (3, 104)):
        cube = np.array(list(np.ndindex(*[2] * p)), float)
        assert sum(is_separable(cube, np.array(f)) for f in np.ndindex(*[2] * 2**p)) == known
    assert (optimum(THIN), optimum(THIN, margin=0.005)) == (0, 1 / 3)


def test_each_false_statement_is_seen():
    problem = om.Problem(THIN.X, THIN.y, om.Skeleton.tree(1), splits="oblique", split_cost=0)
    right = om.solve(problem, time_limit=600)
    assert not plane_faults(THIN, right)
    for words, change in {
        "above the optimum": {"bound": 1 / 3},
        "for a diagram worth": {"diagram": problem.constant(0)},
        "optimal at": {"diagram": problem.constant(0), "objective": 1 / 3},
        "by a bound on": {"bound_covers": "diagrams whose splits leave a margin"},
    }.items():
        assert words in " ".join(plane_faults(THIN, dataclasses.replace(right, **change)))
