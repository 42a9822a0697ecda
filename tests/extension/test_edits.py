"""Legal Pyomo that is easy to misread, and what a model holds after a solve."""

import pyomo.environ as pyo
import pytest

import oddmodels as om
from formulations.odd import Topology
from tests.cases import xor

LIMIT = {"time_limit": 300}


@pytest.mark.parametrize("presolve", [True, False])
def test_a_domain_with_gaps_is_not_taken_for_an_interval(presolve):
    def even(b, model, problem):
        b.count = pyo.Var(within=pyo.RangeSet(0, 4, 2))
        b.row = pyo.Constraint(expr=b.count == sum(model.topology.used.values()))

    with pytest.raises(om.FormulationError, match=r"domain of even\.count"):
        om.solve(xor("1-2"), om.odd_threshold().add(even=even), presolve=presolve, **LIMIT)


def test_an_edited_model_is_left_at_the_solvers_point():
    problem = om.Problem([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 1, 1], "1", splits="oblique")
    model = om.odd().build(problem)
    model.small = pyo.ConstraintList()
    for weight in model.splits.weight.values():
        model.small.add((-0.1, weight, 0.1))
    result = om.solve(model, start=None, **LIMIT)
    assert result.errors == 0
    assert max(abs(weight.value) for weight in model.splits.weight.values()) <= 0.1 + 1e-6
    assert pyo.value(model.objective.total) == pytest.approx(result.objective, abs=1e-6)


def test_a_result_says_that_one_class_left_its_block_unread():
    formulation = om.odd().add(mine=lambda b, model, problem: None)
    result = om.solve(om.Problem([[0], [1]], [0, 0], "1"), formulation)
    assert result.blocks == {"mine": "not built"}


def test_a_frontier_shows_the_objective_of_a_block():
    def dearer(b, model, problem):
        b.total = pyo.Objective(expr=om.terms(model).mismatch + 0.4 * om.terms(model).uses[0])

    formulation = om.odd_threshold().replace(objective=dearer)
    table = om.frontier(xor("1-2"), om.rules.node_budget, [1, 3], formulation=formulation, **LIMIT)
    assert list(table["objective"]) == pytest.approx([0.5, 0.4])


def test_a_tiny_objective_over_structure_alone_is_minimised():
    @om.objective
    def many_nodes(t, problem):
        yield -1e-7 * sum(t.used[v] for v in problem.skeleton.nodes)

    result = om.solve(xor("1-2").replace(alpha=0, objective=many_nodes()), **LIMIT)
    assert (result.status, result.nodes) == ("optimal", 3)


def test_a_block_over_terms_is_proven_without_building_the_flow(monkeypatch):
    def cap(b, model, problem):
        b.flagged = pyo.Var(bounds=(0, 1))
        flagged = sum(om.terms(model).predicts[i, 1] for i in problem.rows)
        b.row = pyo.Constraint(expr=flagged <= b.flagged)

    monkeypatch.setattr("oddmodels.milp.modelling.too_large", lambda *_: "It is too large.")
    result = om.solve(xor("1-2"), om.odd_threshold().add(cap=cap), **LIMIT)
    assert (result.status, result.errors) == ("optimal", 1)


def test_ones_own_symmetry_breaking_gives_way_to_a_rule_that_names_nodes():
    def ordered(b, model, problem):
        tests = om.terms(model).tests
        b.row = pyo.Constraint(expr=tests[1, 1] <= tests[2, 1])

    @om.rule
    def only_the_first(t, problem):
        yield t.tests[1, 1] - t.tests[2, 1] >= 1

    ordered.breaks_symmetry = True
    problem = xor("1-2").replace(rules=[only_the_first()])
    result = om.solve(problem, om.odd_threshold().add(ordered=ordered), **LIMIT)
    assert (result.status, result.errors) == ("optimal", 1)


def test_a_topology_needs_no_canonical_form():
    class Plain:
        build, read_arcs = Topology().build, Topology().read_arcs

    result = om.solve(xor("1-2"), om.odd_threshold().replace(topology=Plain()), **LIMIT)
    assert (result.status, result.errors) == ("optimal", 0)
