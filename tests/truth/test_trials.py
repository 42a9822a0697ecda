"""The first seeds of ``benchmarks.soundness``, and proof that it can see a wrong answer."""

import dataclasses

import pytest

import oddmodels as om
from tests.cases import SOLVERS
from tests.needs import need_solver
from tests.truth import as_diagram, as_problem, faults, random_case, truth
from tests.truth.trials import run_trial


def expect_sound(suite, seeds, solvers):
    trials = [run_trial(suite, seed, solvers, seconds=600) for seed in seeds]
    assert not {trial.seed: trial.faults for trial in trials if trial.faults}
    assert not [trial.seed for trial in trials if trial.result.status in ("feasible", "unknown")]


@pytest.mark.parametrize(("suite", "count"), [("core", 24), ("extended", 12)])
def test_no_wrong_answer(suite, count):
    expect_sound(suite, range(count), ["highs"])


@pytest.mark.slow
@pytest.mark.parametrize(("suite", "count"), [("core", 60), ("extended", 30)])
def test_no_wrong_answer_on_any_solver(suite, count):
    expect_sound(suite, range(100, 100 + count), list(map(need_solver, SOLVERS)))


def test_the_problems_that_once_gave_a_wrong_answer():
    # A restart of HiGHS loses the first optimum. The second has a bare leaf that a block forbids.
    expect_sound("core", [7159, 9587], list(map(need_solver, SOLVERS)))


def test_each_false_statement_is_seen():
    drawn = (random_case(seed, rules=1) for seed in range(100))
    case = next(case for case in drawn if truth(case).binds and len(truth(case).near(9)) > 1)
    known, problem = truth(case), as_problem(case)
    right = om.solve(problem, time_limit=600)
    assert not faults(case, right)

    def holding(at):
        diagram = as_diagram(problem, known.outcomes.drawing(at))
        return {"diagram": diagram, "objective": known.free[at]}

    worst = known.free[known.allowed].max()
    for words, change in {
        "infeasible, but": {"status": "infeasible", "diagram": None},
        "above the optimum": {"bound": known.optimum + 1e-4},
        "for a diagram worth": {"objective": known.optimum - 1e-4},
        "forbidden": holding(known.free.argmin()),
        "optimal at": holding((known.objectives == worst).argmax()),
    }.items():
        assert words in " ".join(faults(case, dataclasses.replace(right, **change)))
