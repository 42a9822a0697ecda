"""Writing rules, and the faults that rules have caused in other models."""

import dataclasses
import itertools
import pickle

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest

import oddmodels as om
from formulations.building.compiled import Compiled
from formulations.building.shared import entries
from formulations.rules.invariance import asymmetric_rule
from oddmodels import rule, rules
from oddmodels.core.terms import term_shapes, term_values
from oddmodels.milp.built import complete
from oddmodels.testing import brute_force, check_rule, random_diagram, tiny_problem
from oddmodels.testing.formulations import problems_for
from tests.cases import PRESETS, bundled, line, milp_only, xor
from tests.needs import need_shared


@rule
def written(t, problem, body):
    yield body(t)


@rule
def min_recall(t, problem, label, level):
    rows = problem.rows_of(label)
    yield sum(t.predicts[i, label] for i in rows) >= level * len(rows)


@pytest.mark.parametrize("name", ["odd", "soct"])
def test_a_users_rule_on_real_data(name):
    mine = [min_recall(label="malignant", level=0.99)]
    problem = bundled("breast-cancer", 2, splits="oblique", alpha=0, rules=mine)
    result = om.solve(problem, name, solver="highs", time_limit=600)
    rows = problem.rows_of("malignant")
    assert (result.predict(problem.X)[rows] == "malignant").mean() >= 0.99
    assert result.status == "optimal"
    assert result.slack == {"min_recall(label='malignant', level=0.99)": pytest.approx(2.12)}


def test_arithmetic_compiles_to_the_expected_row():
    def body(t):
        return np.float64(2) * t.used[0] - (1 - t.used[1]) / 4 >= -t.used[2] + np.int64(3)

    rows = line(2, rules=[written(body)]).rule_rows
    assert rows.matrices["used"].toarray().tolist() == [[-2, -0.25, -1]]
    assert rows.upper.tolist() == [-3.25]


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (written(lambda t: t.used[0] * t.used[0] <= 1), "written.*not linear"),
        (written(lambda t: abs(t.used[0]) <= 1), "written.*not linear"),
        (written(lambda t: 0 <= t.used[0] <= 1), "written.*truth value"),
        (written(lambda t: t.used[0] < 1), "written.*Use <="),
        (written(lambda t: t.used[0]), "written.*not a comparison"),
        (written(lambda t: t.used[9] <= 1), r"written.*used\[9\] does not exist"),
        (written(lambda t: t.predict[0, "a"] <= 1), "written.*Did you mean 'predicts'"),
        (written(lambda t: sum(t.used[v] for v in []) <= 1), "written.*empty group"),
        (min_recall("c", 1), "min_recall.*Unknown label 'c'"),
        (rules.min_recall("a", 90), "min_recall.*share from 0 to 1"),
        (rules.statistical_parity("x0", 0.1, threshold=99), "statistical_parity.*empty"),
        (rules.equal_opportunity("x0", 0.1, threshold=2), "equal_opportunity.*empty"),
        (rules.statistical_parity("age", 0.1), "statistical_parity.*Unknown column"),
        (rules.statistical_parity([0, 1], 0.1), "statistical_parity.*each of the 4 rows"),
    ],
)
def test_a_faulty_rule_is_named(faulty, message):
    with pytest.raises(om.FormulationError, match=message):
        line(rules=[faulty])


def test_a_term_that_the_formulation_lacks_is_named():
    with pytest.raises(om.FormulationError, match="min_support.*odd-benders.*'visits'"):
        om.solve(line(rules=[rules.min_support(1)]), "odd-benders")
    banned = xor(splits="oblique", rules=[rules.banned_features([0])])
    with pytest.raises(om.FormulationError, match="banned_features.*soct.*oblique"):
        om.solve(banned, "soct")
    assert "Only the search ran" in om.solve(banned, time_limit=2).notes[0]


def test_a_misspelt_parameter_is_named_and_rules_pickle():
    with pytest.raises(om.InputError, match="min_recall.*Did you mean 'level'"):
        min_recall(label="a", levle=1)
    assert pickle.loads(pickle.dumps(rules.node_budget(2))).name == "node_budget(nodes=2)"


def test_three_groups_are_compared_pairwise():
    X = pd.DataFrame({"x": [0, 1, 2, 3, 4, 5], "site": list("ppqqrr")})
    problem = om.Problem(
        X, [0, 1, 0, 0, 1, 1], "1-2", rules=[rules.statistical_parity("site", 0.5)]
    )
    result = om.solve(problem)
    rates = pd.Series(result.predict(X)).groupby(X.site).mean()
    assert (result.status, result.errors) == ("optimal", 1)
    assert rates.max() - rates.min() <= 0.5


@pytest.mark.parametrize("presolve", [True, False])
def test_contradictory_rules_are_infeasible_on_every_solver(solver, presolve):
    both = [min_recall("a", 1), written(lambda t: t.predicts[0, "b"] == 1)]
    result = om.solve(line(rules=both), solver=solver, presolve=presolve)
    assert (result.status, result.diagram, result.bound) == ("infeasible", None, None)
    assert presolve or "has no warm start" in result.notes[-1]
    with pytest.raises(om.InfeasibleError, match="infeasible"):
        result.predict([[0]])


def test_a_row_whose_terms_cancel_still_counts(solver):
    never = written(lambda t: t.used[0] - t.used[0] >= 1)
    assert milp_only(line(rules=[never]), solver=solver).status == "infeasible"


def test_a_start_that_breaks_a_rule_is_rejected():
    problem = xor(rules=[rules.banned_features([0])])
    result = milp_only(problem, start=brute_force(xor())[1])
    assert (result.start, result.status, result.errors) == ("rejected", "optimal", 2)
    assert "has no warm start" in result.notes[0]


@pytest.mark.parametrize("name", ["soct", "flowoct", "flowoct-benders", "odd-threshold"])
def test_parity_holds_for_predictions_not_just_for_credited_ones(name):
    """Written on "counted as correct", parity could be met by declining to count a row."""
    X, y = [[0], [0], [1], [1]], [0, 0, 1, 1]
    fair = [rules.statistical_parity([0, 0, 0, 1], 0.01)]
    splits = "oblique" if name == "soct" else "axis"
    result = milp_only(om.Problem(X, y, om.Skeleton.tree(1), splits=splits, rules=fair), name)
    assert (result.status, result.errors, len(set(result.predict(X)))) == ("optimal", 2, 1)


@pytest.mark.parametrize("name", ["odd", "odd-threshold"])
@pytest.mark.parametrize("presolve", [True, False])
def test_a_rule_that_names_a_node_switches_symmetry_breaking_off(name, presolve):
    unused = [written(lambda t: t.used[1] == 0)]
    problem = om.Problem([[0], [1], [2], [2]], list("abaa"), "1-2", alpha=0.02, rules=unused)
    result = milp_only(problem, name, presolve=presolve)
    assert (result.status, result.objective) == ("optimal", pytest.approx(0.01))
    assert presolve or "Symmetry breaking" in " ".join(result.notes)


@pytest.mark.parametrize("skeleton", ["1-2-3", om.Skeleton.tree(3)])
def test_symmetric_rules_are_recognised(skeleton):
    fine = [rules.node_budget(2), rules.min_support(2), rules.feature_budget(1)]
    fine += [written(lambda t: t.tests[0, 1] == 1), written(lambda t: t.used[1] + t.used[2] <= 1)]
    assert asymmetric_rule(xor(skeleton, rules=fine)) is None
    for body in (lambda t: t.visits[0, 4] == 0, lambda t: t.used[3] + t.used[4] <= 1):
        assert asymmetric_rule(xor(skeleton, rules=[*fine, written(body)])).startswith("written")


@pytest.mark.parametrize("name", ["odd", "odd-threshold", "soct", "oct", "oct-h", "flowoct"])
def test_with_a_diagram_fixed_each_term_has_one_value(name):
    formulation = om.soct(big_m="all") if name == "soct" else PRESETS[name]
    for seed, problem in enumerate(problems_for(formulation, 2, seed=3)):
        shapes = term_shapes(problem)
        known = list(shapes)[: 3 if problem.splits == "oblique" else None]
        model, diagram = formulation.build(problem, terms=known), random_diagram(problem, seed)
        assert om.inject(model, diagram)
        for variable in itertools.chain(
            *(b.component_data_objects(pyo.Var) for b in (model.topology, model.splits))
        ):
            variable.fix()
        compiled = Compiled(model)
        routing = problem.route(formulation.decode(model, problem))
        for term in known:
            forms = [compiled.linear(entries(model, term)(*at)) for at in np.ndindex(shapes[term])]
            matrix, constant = map(np.array, zip(*forms))
            truth = term_values(term, routing, problem).ravel()
            away = dataclasses.replace(compiled.milp, cost=(2 * truth - 1) @ matrix)
            assert matrix @ complete(away) + constant == pytest.approx(truth, abs=1e-5)


def test_the_suite_refuses_a_rule_that_never_binds_or_says_something_else():
    with pytest.raises(AssertionError, match="no problem"):
        check_rule(rules.node_budget(9), formulations=["odd"], problems=[tiny_problem(0)])
    with pytest.raises(AssertionError, match="disagree"):
        check_rule(rules.node_budget(1), lambda diagram, _: len(diagram.nodes) <= 2)


def test_parity_on_german_credit_beats_the_constant():
    table = pd.read_csv(need_shared("data", "uci", "statlog-german-credit.csv"))
    X, fair = table.iloc[:, :-1], rules.statistical_parity("12", 0.02, threshold=25)
    result = om.solve(
        om.Problem(X, table.y, rules=[fair]), solver=None, iterations=20_000, time_limit=600
    )
    rates = pd.Series(result.predict(X)).groupby(X["12"] >= 25).mean()
    assert rates.max() - rates.min() <= 0.02
    assert result.objective < 0.3
