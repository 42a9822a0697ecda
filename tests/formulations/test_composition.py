"""Adding, replacing and removing blocks, and studying the model."""

import dataclasses
import pickle
import re

import highspy
import pyomo.environ as pyo
import pytest

import oddmodels as om
from formulations.odd import Flow
from formulations.soct import ShatteringCuts
from formulations.threshold import PathCuts
from oddmodels.testing import brute_force, tiny_problem
from tests.cases import PRESETS, line, milp_only, xor


def no_first_feature(b, model, problem):
    b.ban = pyo.Constraint(expr=om.terms(model).uses[0] == 0)


def test_a_formulation_is_immutable_and_ordered():
    base = om.odd()
    mine = base.add(ban=no_first_feature).remove("symmetry").replace(flow=Flow())
    assert list(base.blocks) == ["topology", "flow", "splits", "symmetry", "objective"]
    assert list(mine.blocks) == ["topology", "flow", "splits", "objective", "ban"]
    assert type(mine.build(xor())) is pyo.ConcreteModel
    assert list(pickle.loads(pickle.dumps(om.soct())).blocks) == list(om.soct().blocks)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: om.odd().remove("symetry"), "Did you mean 'symmetry'"),
        (lambda: om.odd().add(flow=Flow()), "Use replace"),
        (lambda: om.odd().add(mine=Flow), "instance"),
        (lambda: om.odd().add(rules=Flow()), "cannot name a slot"),
        (lambda: om.odd().remove("topology").build(xor()), "'flow' reads the slot 'topology'"),
        (lambda: om.solve(xor(), om.odd().remove("flow")), "'splits' reads the slot 'flow'"),
        (lambda: om.soct().build(xor("1-2", splits="oblique")), "tree skeleton.*use odd"),
        (lambda: om.soct().build(xor()), "oblique.*oct"),
        (lambda: om.oct().build(xor(splits="oblique")), "axis-parallel.*oct-h"),
        (lambda: om.flowoct().build(line()), "binary features.*binarise"),
        (lambda: om.odd(margin=1e-7), "margin must be"),
        (lambda: om.soct(big_m="lats").build(xor(splits="oblique")), "Did you mean 'last'"),
        (lambda: om.odd().add(ban=no_first_feature).build(xor(splits="oblique")), "'ban'.*tests"),
    ],
)
def test_mistakes_are_named(action, message):
    with pytest.raises(om.FormulationError, match=message):
        action()


def test_a_nonlinear_block_is_named():
    def square(b, model, problem):
        b.row = pyo.Constraint(expr=model.topology.used[0] ** 2 <= 1)

    with pytest.raises(om.FormulationError, match=r"quadratic constraint, square\.row"):
        milp_only(xor(), om.odd().add(square=square))


def with_new_variables(b, model, problem):
    b.is_big = pyo.Var(within=pyo.Binary)
    b.size = pyo.Var(within=pyo.NonNegativeReals)
    b.count = pyo.Constraint(expr=b.size == 0.5 * sum(model.topology.used.values()))
    b.flag = pyo.Constraint(expr=b.size <= 0.5 + 9 * b.is_big)


def test_a_block_without_assign_keeps_the_start(solver):
    mine, best = om.odd().add(mine=with_new_variables), brute_force(xor())[1]
    model = mine.build(xor())
    assert om.inject(model, best).completed == 2
    assert (model.mine.is_big.value, model.mine.size.value) == (1, 1.5)
    result = milp_only(xor(), mine, solver=solver, start=best)
    assert (result.start, result.status, result.errors) == ("accepted", "optimal", 0)


def test_a_start_that_a_block_forbids_is_not_returned(solver):
    problem = om.Problem([[0, 0], [0, 1], [1, 1], [1, 1]], [0, 0, 1, 1], "1")
    mine = om.odd().add(ban=no_first_feature)
    report = om.inject(mine.build(problem), brute_force(problem)[1])
    assert (bool(report), report.slot) == (False, "ban")
    result = om.solve(problem, mine, solver=solver, start=brute_force(problem)[1])
    assert (result.start, result.status, result.errors) == ("rejected", "optimal", 1)
    assert "'ban'" in result.bound_covers


def test_an_undeclared_block_switches_symmetry_breaking_off():
    def second_only(b, model, problem):
        b.row = pyo.Constraint(expr=model.topology.used[1] == 0)

    problem = om.Problem([[0], [1], [2]], list("aba"), "1-2", alpha=0.01)
    result = milp_only(problem, om.odd().add(second_only=second_only))
    assert (result.status, result.errors, list(result.diagram.nodes)) == ("optimal", 0, [0, 2])
    assert "Symmetry breaking" in " ".join(result.notes)


def test_a_lean_model_is_rebuilt_when_a_block_needs_a_term():
    def first_row_wrong(b, model, problem):
        b.row = pyo.Constraint(expr=om.terms(model).predicts[0, "b"] == 1)

    result = milp_only(line(), om.odd_threshold().add(mine=first_row_wrong))
    assert (result.status, result.predict([[0]])[0], result.errors) == ("optimal", "b", 2)
    with pytest.raises(om.FormulationError, match=r"terms=\['predicts'\]"):
        om.terms(om.odd_threshold().build(line())).predicts[0, "a"]


def test_a_model_edited_by_hand_keeps_start_and_verification(solver):
    problem = om.Problem([[0], [1], [2]], list("aba"), "1-2", alpha=0.01)
    model = om.odd().build(problem)
    result = om.solve(model.clone(), solver=solver)
    assert (result.start, result.status, result.errors) == ("accepted", "optimal", 0)
    model.topology.used[1].fix(0)
    assert list(om.solve(model, solver=solver).diagram.nodes) == [0]  # node 2 comes after node 1
    model.symmetry.deactivate()
    assert list(om.solve(model, solver=solver).diagram.nodes) == [0, 2]
    model.alone = pyo.Constraint(expr=model.topology.used[2] == 0)
    result = om.solve(model, solver=solver)
    assert (result.status, result.errors) == ("optimal", 1)


def test_a_fixed_variable_refuses_a_start_that_differs():
    problem = line(2, splits="oblique", alpha=0.1)
    model = om.soct().build(problem)
    model.topology.used[1].fix(1)
    assert om.inject(model, brute_force(problem)[1]).slot == "topology"
    result = om.solve(model)
    assert (result.errors, result.nodes, result.bound) == (0, 2, pytest.approx(0.05))
    assert model.topology.used[1].fixed


def test_shattering_cuts_fit_diagrams_too():
    mine = (
        om.odd().replace(splits=om.soct(big_m="none").blocks["splits"]).add(cuts=ShatteringCuts())
    )
    result = milp_only(xor("1", splits="oblique"), mine)
    assert (result.status, result.errors) == ("optimal", 1)


def test_an_error_in_separation_reaches_the_user(solver):
    @dataclasses.dataclass(frozen=True)
    class Broken(PathCuts):
        def separate(self, b, model, problem):
            raise LookupError("mine")

    with pytest.raises(LookupError, match="mine"):
        milp_only(xor(), om.odd_benders().replace(flow=Broken()), solver=solver)


# name: (variables, integers, constraints, nonzeros, LP bound), to catch an accidental change
PINNED = {
    "odd": (632, 92, 823, 2526, 0.1),
    "odd-threshold": (300, 80, 452, 1630, 0.4),
    "odd-benders": (90, 90, 92, 310, 0.4),
    "soct": (115, 115, 146, 316, 0.033333),
    "oct": (84, 68, 173, 687, 0.016667),
    "oct-h": (84, 59, 173, 696, 0.016667),
    "flowoct": (115, 35, 153, 483, 0.1),
    "flowoct-benders": (45, 45, 13, 49, 0.05),
}


def pinned_problem(name):
    splits = "oblique" if name in ("soct", "oct-h") else "axis"
    skeleton = "1-2-2" if name.startswith("odd") else om.Skeleton.tree(2)
    return tiny_problem(2, skeleton, splits=splits, rows=10, binary=True, split_cost=0.05)


@pytest.mark.parametrize("name", PRESETS)
def test_size_and_lp_bound_are_pinned(name):
    problem = pinned_problem(name)
    model = PRESETS[name].build(problem)
    measured = (*om.model_size(model).sum(), om.lp_bound(model))
    assert measured == pytest.approx(PINNED[name], abs=1e-5)
    items, nonzeros = PRESETS[name].size(problem)
    assert 0.3 < items / (measured[0] + measured[2]) < 3
    assert 0.3 < nonzeros / measured[3] < 5


def test_the_lp_bound_is_the_same_on_every_solver(solver):
    model = om.odd_threshold().build(pinned_problem("odd"))
    assert om.lp_bound(model, solver) == pytest.approx(om.lp_bound(model), abs=1e-6)


@pytest.mark.parametrize("suffix", ["lp", "mps"])
def test_an_exported_model_has_readable_names_and_the_same_optimum(tmp_path, suffix):
    def named_by_user(b, model, problem):
        b.x = pyo.Var(["a b\nEnd", "a_b_End", "<=é"], bounds=(0, 1))
        b.row = pyo.Constraint(expr=sum(b.x.values()) <= 2)

    problem, path = tiny_problem(1, "1-1"), tmp_path / f"model.{suffix}"
    om.write_model(om.odd_threshold().add(mine=named_by_user).named("x\nEnd").build(problem), path)
    assert re.search(r"topology\.arc\(0,1,1\)", path.read_text())
    highs = highspy.Highs()
    highs.silent()
    highs.readModel(str(path))
    highs.run()
    assert highs.getObjectiveValue() == pytest.approx(brute_force(problem)[0])
