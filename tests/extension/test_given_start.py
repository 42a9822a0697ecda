"""A first diagram that a search is given counts only once the user's model has accepted it."""

import pyomo.environ as pyo

import oddmodels as om
from tests.cases import xor
from warmstart.search.heuristic import SearchFrom


def test_a_first_diagram_that_the_model_refuses_is_no_result():
    problem = xor()
    perfect = om.solve(problem).diagram
    model = om.odd().build(problem)
    next(iter(model.flow.component_data_objects(pyo.Constraint))).deactivate()
    model.one_node = pyo.Constraint(expr=sum(om.terms(model).used[v] for v in range(3)) <= 1)
    result = om.solve(model, start=SearchFrom(first=perfect))
    assert perfect.nodes.keys() == {0, 1, 2} and (result.status, result.nodes) == ("optimal", 1)
