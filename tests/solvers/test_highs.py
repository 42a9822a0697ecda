"""HiGHS calls a start optimal if its presolve removes that start and all costs."""

import itertools

import numpy as np
import pytest
from scipy import sparse

from oddmodels.solvers import Job, Milp, Monitor, Rows, get_solver


def one_cost(gain):
    """Presolve fixes the only variable with a cost at 1, but it keeps some of the others."""
    matrix = [
        [-1, 1, 1, 0, 0, 0, 0, 0],
        [0, 0, 0, 0, 0, 1, -1, 0],
        [-1, 0, 0, 0, 0, 0, 1, 0],
        [0, 1, 0, -1, -1, 0, 0, 0],
        [0, -1, 0, 0, -1, 0, -1, 1],
        [0, 1, 0, 0, 0, 0, 0, -1],
        [1, 0, -1, 0, 0, -1, 0, 0],
    ]
    lower = np.array([0, -np.inf, -np.inf, 0, 0, -np.inf, -np.inf])
    rows = Rows(sparse.csr_array(np.array(matrix, float)), lower, np.zeros(7))
    upper = np.array([1.0] * 7 + [3])
    return Milp(-gain * np.eye(8)[0], 1.0, rows, np.zeros(8), upper, np.ones(8, bool))


@pytest.mark.parametrize("gain", [1e-4, 0.125, 0.49, 0.5, 3])
def test_every_start_leads_to_the_optimum(gain):
    milp = one_cost(gain)
    points = map(np.array, itertools.product(*(np.arange(top + 1) for top in milp.upper)))
    feasible = [x for x in points if milp.violation(x) <= 0]
    optimum = min(map(milp.objective, feasible))
    assert optimum == 1 - gain
    for start in feasible:
        bounds = []
        outcome = get_solver("highs").solve(Job(milp, start), Monitor(bound=bounds.append))
        assert outcome.stop == "finished"
        assert milp.objective(outcome.x) == pytest.approx(optimum)
        assert max([*bounds, outcome.bound]) == pytest.approx(optimum)
