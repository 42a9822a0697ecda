"""An offset or a unit of the costs changes neither the diagram nor the truth of its status."""

import numpy as np
import pyomo.environ as pyo
import pytest

import oddmodels as om
from oddmodels import objectives, rules

RANDOM = np.random.default_rng(0)
X = RANDOM.integers(0, 4, (16, 2))
COSTS = RANDOM.integers(-3, 4, (16, 2)).astype(float)
Y = COSTS.argmin(axis=1)
PER_SAMPLE = RANDOM.integers(-9, 9, (16, 1)) * 1e13
ROUTES = {
    "exact": {},
    "solver": {"presolve": False, "start": None},
    "search": {"solver": None, "presolve": False, "iterations": 2000},
}


def decisions(offset=0.0, unit=1.0, **settings):
    return om.Problem.from_costs(
        X, COSTS * unit + offset, "1-2", split_cost=0.05 * unit, **settings
    )


def check(plain, changed, restate, **options):
    """`restate` turns an objective of the plain problem into one of the changed."""
    best, result = om.solve(plain), om.solve(changed, **options)
    assert best.nodes > 0
    assert plain.objective(result.diagram) == pytest.approx(best.objective, abs=1e-12)
    assert result.objective == pytest.approx(restate(best.objective), rel=1e-14, abs=0)
    assert result.trace.objective.iloc[-1] == result.objective
    if options.get("solver", "highs"):
        assert result.status == "optimal"
        assert result.bound == pytest.approx(result.objective, rel=1e-8, abs=0)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("offset", "unit"), [(1e12, 1), (-1e15, 1), (PER_SAMPLE, 1), (0, 1e-12), (0, 1e30), (1, 2**-40)]
)
def test_costs_in_any_units(offset, unit, route):
    restate = lambda value: np.mean(offset) + unit * value  # noqa: E731
    check(decisions(), decisions(offset, unit), restate, **ROUTES[route])


@pytest.mark.parametrize(
    "settings", [{"rules": [rules.max_share(1, 0.3)]}, {"objective": objectives.path_length(0.01)}]
)
def test_an_offset_under_a_rule_or_an_objective(settings):
    check(decisions(**settings), decisions(1e15, **settings), lambda value: value + 1e15)


def test_an_offset_in_a_cost_matrix():
    plain = om.Problem(X, Y, "1-2", split_cost=0.02)
    check(plain, plain.replace(cost_matrix=1e15 + 1 - np.eye(2)), lambda value: value + 1e15)


@om.objective
def restated(t, problem, inner, offset, unit):
    for piece in inner.expressions(t, problem):
        yield piece * unit + offset


@pytest.mark.parametrize(("offset", "unit"), [(1e12, 1), (0, 1e-12)])
@pytest.mark.parametrize(
    "inner", [objectives.path_length(0), objectives.worst_class(), objectives.f_score(1)], ids=str
)
def test_an_objective_in_any_units(inner, offset, unit):
    plain = om.Problem(X, Y, "1-2", split_cost=0.02, objective=inner)
    changed = plain.replace(objective=restated(inner, offset, unit), split_cost=0.02 * unit)
    check(plain, changed, lambda value: offset + unit * value)


def test_an_offset_under_a_block_of_ones_own():
    def two_nodes(b, model, problem):
        b.most = pyo.Constraint(expr=sum(om.terms(model).used[v] for v in range(3)) <= 2)

    plain = decisions(rules=[rules.node_budget(2)])
    result = om.solve(decisions(1e12), om.odd().add(own=two_nodes))
    assert result.status == "optimal"
    assert plain.objective(result.diagram) == pytest.approx(om.solve(plain).objective)


def test_near_optimal_lists_the_same_under_an_offset():
    plain, shifted = om.near_optimal(decisions(), 0.11), om.near_optimal(decisions(1e15), 0.11)
    assert len(plain) > 1
    assert shifted.diagrams == plain.diagrams
    assert shifted.objectives == pytest.approx(plain.objectives + 1e15, rel=1e-15)


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_an_offset_in_regression_targets(loss):
    plain, shifted = (
        om.solve(om.RegressionProblem(X, COSTS[:, 0] + c, om.Skeleton.tree(2), loss=loss))
        for c in (0, 1e12)
    )
    assert shifted.status == "optimal"
    assert shifted.predict(X) - 1e12 == pytest.approx(plain.predict(X), abs=1e-3)
