"""Quadratic objectives and constraints, and SOS, against enumeration."""

import itertools

import numpy as np
import pyomo.environ as pyo
import pytest
from pyomo.gdp import Disjunction

import oddmodels as om
from oddmodels.testing import brute_force
from tests.needs import need_solver

LIMIT = {"time_limit": 300}
X, Y = np.array([[0, 1], [1, 3], [2, 0], [3, 2], [4, 4], [5, 1]]), [0, 1, 1, 0, 1, 0]
PROBLEM = om.Problem(X, Y, "1-2", split_cost=0.02)


@pytest.fixture(params=["scip", "gurobi"])
def able(request):
    return need_solver(request.param)


def nodes(model):
    return sum(model.topology.used.values())


def least(value, allows=lambda size: True):
    """The least `value(error rate, nodes)` of any diagram with a root."""
    values = []
    for size in filter(allows, (1, 2, 3)):
        free = PROBLEM.replace(split_cost=0)
        rate, _ = brute_force(free, lambda diagram, _, size=size: len(diagram.nodes) == size)
        values.append(value(rate, size))
    return min(values)


def squared_objective(b, model, problem):
    model.objective.total.expr = model.flow.mismatch + 0.03 * nodes(model) ** 2


def round_budget(b, model, problem):
    b.size = pyo.Var(bounds=(0, 3))
    b.counted = pyo.Constraint(expr=b.size == nodes(model))
    b.disc = pyo.Constraint(expr=(b.size - 1) ** 2 <= 1.5)


def concave_objective(b, model, problem):
    b.size = pyo.Var(bounds=(0, 3))
    b.counted = pyo.Constraint(expr=b.size == nodes(model))
    model.objective.total.expr = model.flow.mismatch + 0.3 * b.size - 0.05 * b.size**2


def one_child(b, model, problem):
    used = model.topology.used
    b.one = pyo.SOSConstraint(rule=lambda b: ([used[1], used[2]], [1, 2]), sos=1)


def piecewise_price(b, model, problem):
    """An SOS2 prices a second node above the average of a first and a third."""
    sizes, prices = (1, 2, 3), (0.0, 0.4, 0.41)
    b.share = pyo.Var(range(3), bounds=(0, 1))
    b.whole = pyo.Constraint(expr=sum(b.share.values()) == 1)
    b.size = pyo.Constraint(expr=nodes(model) == sum(s * b.share[k] for k, s in enumerate(sizes)))
    b.neighbours = pyo.SOSConstraint(var=b.share, sos=2)
    b.two = pyo.Constraint(expr=nodes(model) == 2)
    model.objective.total.expr = model.flow.mismatch + sum(
        p * b.share[k] for k, p in enumerate(prices)
    )


CASES = {
    squared_objective: lambda: least(lambda rate, size: rate + 0.03 * size**2),
    concave_objective: lambda: least(lambda rate, size: rate + 0.3 * size - 0.05 * size**2),
    round_budget: lambda: least(lambda rate, size: rate + 0.02 * size, lambda size: size < 3),
    one_child: lambda: least(lambda rate, size: rate + 0.02 * size, lambda size: size < 3),
    piecewise_price: lambda: least(lambda rate, size: rate + 0.4, lambda size: size == 2),
}


@pytest.mark.parametrize("options", [{}, {"start": None, "presolve": False}], ids=["warm", "cold"])
@pytest.mark.parametrize("block", CASES)
def test_the_optimum_is_that_of_enumeration(block, options, able):
    result = om.solve(PROBLEM, om.odd_threshold().add(mine=block), solver=able, **options, **LIMIT)
    assert (result.status, result.objective) == ("optimal", pytest.approx(CASES[block](), abs=1e-5))


@pytest.mark.parametrize("unable", ["highs", "cbc", "glpk"])
@pytest.mark.parametrize("block", [squared_objective, round_budget, one_child])
def test_other_solvers_refuse_and_name_one_that_can(block, unable):
    with pytest.raises(om.FormulationError, match=rf"{unable}.*solver='scip'"):
        om.solve(PROBLEM, om.odd_threshold().add(mine=block), solver=need_solver(unable), **LIMIT)


def test_a_margin_is_that_of_the_nearest_points(able):
    """The hard-margin SVM, whose optimum is 2 / (distance between the hulls) ** 2."""
    points, sides = np.array([[0, 0], [1, -1], [3, 4], [5, 4]]), [0, 0, 1, 1]

    def svm(b, model, problem):
        b.w, b.offset, b.apart = pyo.Var((0, 1)), pyo.Var(), pyo.ConstraintList()
        for x, side in zip(points.tolist(), sides):
            b.apart.add((2 * side - 1) * (x[0] * b.w[0] + x[1] * b.w[1] - b.offset) >= 1)
        b.total = pyo.Objective(expr=(b.w[0] ** 2 + b.w[1] ** 2) / 2)

    def decode(model, problem):
        split = om.Split.oblique([model.svm.w[j].value for j in (0, 1)], model.svm.offset.value)
        return problem.diagram({0: om.Node(split, om.Leaf(0), om.Leaf(1))})

    problem = om.Problem(points, sides, "1", splits="oblique")
    mine = om.Formulation("svm", {"svm": svm}, decode)
    result = om.solve(problem, mine, solver=able, **LIMIT)
    nearest = min(np.sum((p - q) ** 2) for p, q in itertools.product(points[:2], points[2:]))
    assert (result.status, result.errors) == ("optimal", 0)
    assert result.objective == pytest.approx(2 / nearest, abs=1e-5)


def test_a_disjunction_is_taken_once_it_is_transformed():
    model = om.odd_threshold().build(PROBLEM)
    model.either = Disjunction(expr=[[nodes(model) <= 1], [model.flow.mismatch <= -1]])
    with pytest.raises(om.FormulationError, match=r"gdp\.bigm"):
        om.solve(model, **LIMIT)
    pyo.TransformationFactory("gdp.bigm").apply_to(model)
    result = om.solve(model, **LIMIT)
    assert (result.status, result.nodes) == ("optimal", 1)
    assert result.objective == pytest.approx(least(lambda rate, _: rate + 0.02, lambda n: n == 1))


def test_a_cubic_is_refused_by_name(able):
    def cubic(b, model, problem):
        b.cube = pyo.Constraint(expr=nodes(model) ** 3 <= 8)

    with pytest.raises(om.FormulationError, match=r"mine\.cube is not linear or quadratic"):
        om.solve(PROBLEM, om.odd_threshold().add(mine=cubic), solver=able, **LIMIT)
