"""Objectives: what they are worth, what is refused, and that every formulation states them."""

import numpy as np
import pytest
from sklearn.metrics import fbeta_score, recall_score

import oddmodels as om
from oddmodels import objectives, rules
from oddmodels.testing import random_diagram, tiny_problem
from tests.cases import PRESETS, milp_only, xor
from tests.truth import as_problem, faults, random_case


def plain(seed, goal):
    made = tiny_problem(seed, "1-2-2", rows=12)
    group = {"group": np.arange(12) % 3}
    return om.Problem(made.X, made.y, "1-2-2", alpha=0, objective=goal, attributes=group)


def depth_of(diagram, x):
    at, depth = diagram.root, 0
    while not isinstance(at, om.Leaf):
        node = diagram.nodes[at]
        at, depth = node.targets[int(node.split.is_positive(x[None])[0])], depth + 1
    return depth


def features_of(diagram):
    return {j for node in diagram.nodes.values() for j in node.split.features}


MEANINGS = {
    objectives.f_score(1, beta=2): lambda X, y, p, d: 1 - fbeta_score(y == 1, p == 1, beta=2),
    objectives.worst_class(): lambda X, y, p, d: 1 - recall_score(y, p, average=None).min(),
    objectives.worst_group("group"): lambda X, y, p, d: max(
        (y != p)[g::3].mean() for g in range(3)
    ),
    objectives.feature_costs({1: 0.25}): lambda X, y, p, d: (
        (y != p).mean() + (1 in features_of(d)) / 4
    ),
    objectives.path_length(0.1): lambda X, y, p, d: (
        (y != p).mean() + 0.1 * np.mean([depth_of(d, x) for x in X])
    ),
}


@pytest.mark.parametrize("goal", MEANINGS, ids=str)
def test_a_built_in_objective_is_what_it_says(goal):
    for seed in range(12):
        problem = plain(seed, goal)
        diagram = random_diagram(problem, seed)
        predicted = diagram.predict(problem.X)
        value = MEANINGS[goal](problem.X, problem.y, predicted, diagram)
        assert problem.objective(diagram) == pytest.approx(value)
        assert problem.cost[problem.rows, predicted].sum() <= value + 1e-12


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        (lambda t: t.used[0] * t.used[1], "not linear.*quotient of two linear"),
        (lambda t: t.used[0] / (t.used[1] - 0.5), "denominator can be negative"),
        (lambda t: t.used[0] / t.used[1], "can be zero. Add a small constant"),
        (lambda t: 1 / (1 + t.used[0]) + 1 / (1 + t.used[1]), "not linear"),
        (lambda t: t.used[0] / (1 + t.used[1]) + t.used[2], "not linear"),
        (lambda t: abs(t.mismatch), "not linear"),
        (lambda t: t.mismatch <= 1, "a comparison belongs in a rule"),
        (lambda t: t.mismach, "Did you mean 'mismatch'"),
    ],
)
def test_anything_else_is_told_what_is_allowed(expression, message):
    @om.objective
    def mine(t, problem):
        yield expression(t)

    with pytest.raises(om.FormulationError, match=f"Objective mine.*{message}"):
        xor(objective=mine())


def test_rules_and_objectives_are_not_taken_for_each_other():
    with pytest.raises(om.InputError, match="not an objective"):
        xor(objective=rules.node_budget(1))
    with pytest.raises(om.InputError, match="not an objective.*call it"):
        xor(objective=objectives.worst_class)
    with pytest.raises(om.InputError, match="not a rule"):
        xor(rules=[objectives.worst_class()])


def test_the_default_cost_as_an_objective_changes_nothing():
    @om.objective
    def same(t, problem):
        yield t.mismatch

    problem = tiny_problem(3, objective=same())
    assert problem.pieces is None
    assert om.solve(problem).objective == pytest.approx(om.solve(tiny_problem(3)).objective)


@pytest.mark.parametrize("kind", ["costs", "linear", "largest", "quotients"])
@pytest.mark.parametrize("name", PRESETS)
def test_every_formulation_minimises_an_objective(name, kind):
    oblique = name in ("soct", "oct-h")
    terms = ["predicts", "used", "arc"] + ["visits"] * ("benders" not in name)
    case = random_case(
        len(name),
        rules=0,
        objective=kind,
        terms=(*terms, *["tests", "uses"] * (not oblique)),
        skeletons=("1-2",) if name.startswith("odd") else (2,),
        rows=(4, 5),
        oblique=oblique,
        binary=True,
    )
    result = milp_only(as_problem(case), name)
    assert result.status.startswith("optimal")
    assert not faults(case, result)


def test_ordered_features_and_max_merges_are_what_they_say():
    for seed in range(60):
        problem = tiny_problem(seed, "1-2-2", rules=[rules.ordered_features(), rules.max_merges(1)])
        diagram = random_diagram(problem.replace(rules=[]), seed)
        arrivals = [
            v for node in diagram.nodes.values() for v in node.targets if isinstance(v, int)
        ]
        layers = [
            {j for u in layer if u in diagram.nodes for j in diagram.nodes[u].split.features}
            for layer in problem.skeleton.layers
        ]
        ordered, merges = problem.slack(diagram).values()
        assert (ordered >= 0) == (max(map(len, layers)) <= 1)
        assert merges == 1 - (len(arrivals) - len(set(arrivals)))
