"""A formulation of one function and one decoder, and the last check of its results."""

import dataclasses
import warnings

import pyomo.environ as pyo
import pytest

import oddmodels as om
from oddmodels.testing import check_formulation

LIMIT = {"time_limit": 300}
X = [[5, 3], [3, 1], [1, 0], [0, 0], [1, 4], [3, 5], [3, 3], [5, 4]]
PROBLEM = om.Problem(X, [1, 1, 0, 0, 0, 1, 1, 1], "1", split_cost=0)
NOISY = om.Problem(X, [0, 1, 0, 0, 1, 0, 1, 1], "1", split_cost=0)
XOR = om.Problem([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], "1", split_cost=0)


def stump(b, model, problem):
    """One split on whole numbers from 0 to 5, and a class for each side."""
    b.tests = pyo.Var(problem.features, within=pyo.Binary)
    b.threshold = pyo.Var(bounds=(-0.5, 5.5))
    b.label = pyo.Var((0, 1), within=pyo.Binary)
    b.positive = pyo.Var(problem.rows, within=pyo.Binary)
    b.wrong = pyo.Var(problem.rows, bounds=(0, 1))
    b.rows = pyo.ConstraintList()
    b.rows.add(sum(b.tests.values()) == 1)
    for i in problem.rows:
        beyond = sum(problem.X[i, j] * b.tests[j] for j in problem.features) - b.threshold
        for side, there in enumerate((1 - b.positive[i], b.positive[i])):
            b.rows.add((beyond if side else -beyond) >= 0.1 - 7 * (1 - there))
            b.rows.add(b.wrong[i] >= there - (b.label[side] if problem.y[i] else 1 - b.label[side]))
    b.total = pyo.Objective(expr=sum(b.wrong.values()) / len(problem.rows))


def decode(model, problem):
    b = model.stump
    split = om.Split.axis(round(b.tests[1].value), b.threshold.value)
    leaves = (om.Leaf(round(b.label[side].value)) for side in (0, 1))
    return problem.diagram({0: om.Node(split, *leaves)})


def decode_mirrored(model, problem):
    root = decode(model, problem).nodes[0]
    return problem.diagram({0: om.Node(root.split, root.positive, root.negative)})


def error_rate(diagram, problem):
    return problem.errors(diagram) / len(problem.rows)


def rescaled(factor, sense=pyo.minimize):
    def block(b, model, problem):
        stump(b, model, problem)
        b.total.expr, b.total.sense = factor * b.total.expr, sense

    return om.Formulation("rescaled", {"stump": block}, decode)


STUMP = om.Formulation("stump", {"stump": stump}, decode)


@pytest.mark.parametrize("options", [{}, {"start": None}, {"start": None, "presolve": False}])
def test_the_result_is_the_decoding_of_the_solvers_point(options, solver):
    result = om.solve(PROBLEM, STUMP, solver=solver, **options, **LIMIT)
    assert (result.status, result.errors, result.bound_source) == ("optimal", 0, solver)
    assert result.objective == pytest.approx(0, abs=1e-6)
    assert result.blocks["stump"].startswith("plain: the formulation has a decoder of your own")


def test_without_assign_no_diagram_is_credited_with_a_value():
    useless = PROBLEM.diagram({0: om.Node(om.Split.axis(0, 99), om.Leaf(0), om.Leaf(1))})
    report = om.inject(STUMP.build(PROBLEM), useless)
    assert not report
    assert "assign" in report.reason
    result = om.solve(PROBLEM, STUMP, start=useless, **LIMIT)
    assert (result.errors, result.start_objective) == (0, None)


@pytest.mark.parametrize("factor", [1e-12, 8, 1e15])
def test_an_objective_of_any_size_is_minimised(factor, solver):
    result = om.solve(NOISY, rescaled(factor), solver=solver, **LIMIT)
    best = om.solve(NOISY)
    assert (result.status, result.errors) == ("optimal", best.errors)
    assert result.objective == pytest.approx(factor * best.objective, rel=1e-5, abs=1e-6 * factor)


def test_a_value_function_is_in_the_sense_of_the_model():
    valued = rescaled(-8, pyo.maximize).valued_by(lambda diagram, p: -p.errors(diagram))
    result = om.solve(NOISY, valued, **LIMIT)
    assert result.status == "optimal"
    assert result.diagram_objective == result.errors == pytest.approx(result.objective)


def test_a_result_that_its_value_function_contradicts_is_not_optimal():
    faulty = om.Formulation("faulty", {"stump": stump}, decode_mirrored, value=error_rate)
    result = om.solve(PROBLEM, faulty, **LIMIT)
    assert (result.status, result.diagram_objective) == ("feasible", 1)
    assert any("last check in 'stump'" in note for note in result.notes)


def test_a_value_function_must_give_a_number():
    with pytest.raises(om.FormulationError, match="must return a number"):
        om.solve(PROBLEM, STUMP.valued_by(lambda diagram, problem: None), **LIMIT)


def test_a_decoder_must_give_a_diagram():
    with pytest.raises(om.FormulationError, match="must return a Diagram"):
        om.solve(PROBLEM, dataclasses.replace(STUMP, decode=lambda model, problem: {}), **LIMIT)


def test_a_false_claim_to_minimise_the_problem_is_found_out():
    halved = dataclasses.replace(rescaled(0.5), minimises_problem=True)
    result = om.solve(XOR, halved, **LIMIT)
    assert (result.status, result.objective) == ("optimal", pytest.approx(0.25))
    assert result.bound_source == "highs"
    assert any("does not minimise the problem's objective" in note for note in result.notes)


def test_a_block_that_changes_the_model_during_the_solve_fails_the_last_check():
    class Restless:
        def build(self, b, model, problem):
            pass

        def separate(self, b, model, problem):
            model.stump.threshold.setub(5.25)

    result = om.solve(PROBLEM, STUMP.add(restless=Restless()), **LIMIT)
    assert result.status != "optimal"
    assert any("stump.threshold changed during the solve" in note for note in result.notes)


def test_compare_flags_diagrams_that_disagree_with_their_objectives():
    faulty = om.Formulation("faulty", {"stump": stump}, decode_mirrored)
    with pytest.warns(UserWarning, match="Diagrams disagree.*faulty on highs: 1, not"):
        table = om.compare(PROBLEM, ["odd", STUMP, faulty], iterations=200)
    assert list(table["disagrees"]) == [False, False, True]


def test_compare_does_not_hold_another_objective_against_the_stock_one():
    doubled = rescaled(2).valued_by(lambda diagram, problem: 2 * error_rate(diagram, problem))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        table = om.compare(XOR, ["odd", doubled], iterations=200)
    assert list(table["objective"]) == pytest.approx([0.5, 1])


def test_the_checker_holds_a_formulation_to_its_value_function():
    doubled = rescaled(2).valued_by(lambda diagram, problem: 2 * error_rate(diagram, problem))
    check_formulation(STUMP, problems=[NOISY, PROBLEM])
    check_formulation(doubled, problems=[NOISY, XOR])
    with pytest.raises(AssertionError, match="values"):
        check_formulation(rescaled(0.5).valued_by(error_rate), problems=[XOR])
