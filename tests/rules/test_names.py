"""Terms take columns by name, and cannot mistake a class number for a label."""

import pickle

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest

import oddmodels as om

X = pd.DataFrame({"colour": list("rrggbb"), "age": [1, 2, 3, 4, 5, 6]})


@om.rule
def stated(t, problem, relation):
    yield relation(t, problem)


def root_test(result):
    diagram = result.diagram
    return diagram.schema.names[diagram.nodes[0].split.features[0]]


@pytest.mark.parametrize(
    ("relation", "tested"),
    [
        (lambda t, p: t.tests[0, "age"] == 1, "age"),
        (lambda t, p: t.uses["colour"] <= 0, "age"),
        (lambda t, p: t.tests[0, "colour"] == 1, "colour is g"),
        (lambda t, p: t.uses["colour is b"] >= 1, "colour is b"),
    ],
)
def test_a_rule_and_a_model_take_a_column_by_name(relation, tested):
    problem = om.Problem(X, [0, 0, 1, 1, 0, int(tested != "colour is g")], "1", alpha=0)
    assert root_test(om.solve(problem.replace(rules=[stated(relation)]))) == tested
    if tested != "colour is b":  # which gains nothing, so that a bare leaf would be as good
        model = om.odd().build(problem)
        model.own = pyo.Constraint(expr=relation(om.terms(model), problem))
        assert root_test(om.solve(model)) == tested


def test_an_objective_takes_a_column_by_name():
    @om.objective
    def priced(t, problem):
        yield t.mismatch + t.uses["colour"]

    assert root_test(om.solve(om.Problem(X, list("aabbbb"), "1", objective=priced()))) == "age"


def test_an_unknown_column_is_named():
    with pytest.raises(om.FormulationError, match="'aeg'.*'age'"):
        om.Problem(X, list("aabbbb"), rules=[stated(lambda t, p: t.uses["aeg"] <= 0)])


@pytest.mark.parametrize("labels", [(1, 2, 3), (-1, 0, 1), ("1", "10", "2"), "abc"])
@pytest.mark.parametrize(
    "own",
    [
        lambda p: p.labels[5],
        lambda p: p.y[5],
        lambda p: p.y.tolist()[5],
        lambda p: next(iter(p.y[[5, 0]])),
        lambda p: p.classes[p.y[5]],
    ],
)
def test_every_spelling_of_a_samples_own_class_means_that_class(labels, own):
    y = [labels[k] for k in (0, 0, 2, 2, 2, 1)]
    problem = pickle.loads(pickle.dumps(om.Problem(X, y, "1")))
    assert problem.labels.tolist() == y
    ruled = problem.replace(rules=[stated(lambda t, p: t.predicts[5, own(p)] == 1)])
    assert [ruled.meets_rules(ruled.constant(k)) for k in range(3)] == [False, True, False]


def test_class_numbers_still_compute_as_plain_numbers():
    y = om.Problem(X, [1, 1, 3, 3, 3, 2]).y
    assert y.tolist() == [0, 0, 2, 2, 2, 1]
    assert type((y == 2).sum()) is np.int64
    for computed in (y + 1, np.ones_like(y), y.argsort()):
        assert type(computed[0]) is np.int64
