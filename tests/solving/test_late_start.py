"""Start-up can use up a short time limit. The first, greedy diagram is made all the same."""

import subprocess
import sys
import time

import numpy as np
import pytest

import oddmodels as om
from oddmodels.solving.plan import Plan

X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 10)
XOR = X[:, 0] ^ X[:, 1]
LIMIT = 0.3


@pytest.fixture
def late(monkeypatch):
    """Every solve starts after its limit, as the first of a process may."""
    execute = Plan.execute

    def after_the_limit(plan):
        time.sleep(plan.ledger.deadline.remaining())
        execute(plan)

    monkeypatch.setattr(Plan, "execute", after_the_limit)


@pytest.mark.parametrize(
    ("splits", "options"),
    [("axis", {}), ("oblique", {}), ("axis", {"solver": None}), ("axis", {"start": "complete"})],
)
def test_a_late_solve_gives_the_greedy_diagram(late, splits, options):
    result = om.solve(om.Problem(X, XOR, splits=splits), time_limit=LIMIT, **options)
    assert result.errors == 0
    assert [note[:35] for note in result.notes] == ["Start-up took all of the time limit"]


def test_late_estimators_fit_all_the_same(late):
    assert om.ODDClassifier(time_limit=LIMIT).fit(X, XOR).score(X, XOR) == 1
    assert om.ODDRegressor(time_limit=LIMIT).fit(X, 2.5 * XOR).score(X, 2.5 * XOR) > 0.999


def test_a_late_policy_is_no_constant(late):
    problem = om.Problem.from_costs(X, np.column_stack([XOR, 1 - XOR]))
    assert (om.solve(problem, time_limit=LIMIT).diagram.predict(X) == XOR).all()


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--task", "values"]])
def test_the_first_solve_of_a_real_process(tmp_path, flags):
    data, model = tmp_path / "xor.csv", tmp_path / "model.json"
    np.savetxt(data, np.column_stack([X, XOR]), "%d", ",", header="a,b,y", comments="")
    command = ["fit", data, "--time-limit", "0.4", "--output", model, *flags]
    subprocess.run([sys.executable, "-m", "oddmodels", *command], check=True, capture_output=True)
    assert om.Diagram.load(model).predict(X) == pytest.approx(XOR)
