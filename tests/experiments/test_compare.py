import signal

import numpy as np
import pyomo.environ as pyo
import pytest

from oddmodels import InputError, Problem, compare, odd
from tests.needs import need_solver

XOR = Problem(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), [0, 1, 1, 0], "1-2", alpha=0.1)


def test_each_combination_is_a_row_and_one_start_is_shared():
    calls = []

    def start(problem):
        calls.append(problem)
        return problem.constant(0)

    solvers = ["highs", need_solver("cbc")]
    table = compare(XOR, ["odd", odd(), "odd-threshold", "soct"], solvers, start=start)
    assert len(calls) == 1
    assert table["formulation"].tolist()[::2] == ["odd", "odd #2", "odd-threshold", "soct"]
    solved, refused = table[:6], table[6:]
    assert solved["objective"].tolist() == pytest.approx([0.1] * 6)
    assert set(solved["status"]) == {"optimal"} and set(solved["start_objective"]) == {0.5}
    assert (solved["lp_bound"] <= 0.1 + 1e-9).all() and (solved["constraints"] > 0).all()
    assert solved["result"][0].predict(XOR.X).tolist() == [0, 1, 1, 0]
    assert set(refused["status"]) == {"failed"} and refused["message"].str.contains("tree").all()
    assert not table["disagrees"].any()


def test_a_block_that_cuts_off_the_optimum_is_flagged():
    def invalid(b, model, problem):
        b.cut = pyo.Constraint(expr=model.topology.used[2] == 0)

    with pytest.warns(UserWarning, match="disagree"):
        table = compare(XOR, {"right": "odd", "wrong": odd().add(cut=invalid)}, start=None)
    assert table["errors"].tolist() == [0, 1]
    assert table["disagrees"].all()


def test_ctrl_c_returns_the_rows_so_far():
    def interrupting(b, model, problem):
        signal.raise_signal(signal.SIGINT)

    formulations = {"a": "odd", "b": odd().add(stop=interrupting), "c": "odd"}
    with pytest.warns(UserWarning, match="Interrupted"):
        table = compare(XOR, formulations, start=None)
    assert table["status"][0] == "optimal" and "c" not in set(table["formulation"])


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (["od"], {}, "Did you mean 'odd'"),
        (["odd", "hihgs"], {}, "Did you mean 'highs'"),
        ([[]], {}, "at least one"),
        ([[odd]], {}, "Call it"),
        (["odd"], {"thread": 2}, "Did you mean 'threads'"),
    ],
)
def test_mistakes_are_raised_at_once(arguments, options, words):
    with pytest.raises(InputError, match=words):
        compare(XOR, *arguments, **options)
