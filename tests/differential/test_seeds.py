"""The first seeds. `python -m benchmarks.soundness differential` runs 3,000."""

import pytest

from tests.cases import SOLVERS
from tests.differential.trial import run_trial
from tests.needs import need_solver

QUICK, ALL = 30, 150


@pytest.mark.parametrize(
    "seed", [pytest.param(s, marks=[pytest.mark.slow] * (s >= QUICK)) for s in range(ALL)]
)
def test_a_users_model_has_the_optimum_that_pyomo_finds(seed):
    for solver in SOLVERS:
        need_solver(solver)
    trial = run_trial(seed)
    assert not trial.faults, trial.traits
    assert trial.result.status not in ("feasible", "unknown") or trial.result.notes
