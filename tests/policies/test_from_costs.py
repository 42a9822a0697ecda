"""A cost for each row and decision, against the brute force."""

import pickle

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest

import oddmodels as om
from oddmodels import objectives, rules
from oddmodels.ledger import run_alone
from oddmodels.options.registry import FORMULATIONS
from oddmodels.plotting import plot_frontier
from tests.policies.cases import priced_case, priced_problem
from tests.ruled.differences import all_present
from tests.truth import faults, truth

X = pd.DataFrame({"age": [1, 2, 8, 9], "site": list("nsns")})
COSTS = pd.DataFrame({"wait": [-4, -2, 5, 7], "act": [2, 2, 2, 2]})


def machines(**settings):
    return om.Problem.from_costs(X, COSTS, "1-2", **settings)


def check(case, **options):
    result = om.solve(priced_problem(case), time_limit=600, **options)
    assert not faults(case, result)
    assert result.status == ("optimal" if truth(case).drawing else "infeasible")


@pytest.mark.parametrize("budget", [False, True])
def test_the_optimum_is_proven(budget):
    for seed in range(15):
        check(priced_case(seed, budget))


@pytest.mark.slow
def test_rules_and_objectives_of_any_kind_apply():
    for seed in range(8):
        check(priced_case(seed, seed % 2, rules=1, objective=True))


@pytest.mark.slow
@pytest.mark.parametrize("name", [n for n in FORMULATIONS.names() if "absolute" not in n])
def test_every_formulation_finds_the_optimum_alone(name):
    oblique = name in ("soct", "oct-h")
    for seed in range(3):
        case = priced_case(
            seed, seed > 0, skeletons=(2,), binary=True, oblique=oblique, rows=(5, 6)
        )
        result = om.solve(priced_problem(case), name, start=None, presolve=False, time_limit=600)
        assert not faults(case, result) and result.status.startswith("optimal")


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e6), (1e4, -1e7)])
@pytest.mark.parametrize("budget", [[], [rules.max_share(1, 0.3)]], ids=["free", "budget"])
def test_the_units_of_the_costs_change_nothing(scale, shift, budget):
    rng = np.random.default_rng(0)
    features, costs = rng.integers(4, size=(40, 3)), rng.normal(size=(40, 2))
    plain = om.Problem.from_costs(features, costs, "1-2", split_cost=0.01, rules=budget)
    moved = plain.replace(costs=scale * costs + shift, split_cost=0.01 * scale)
    result = om.solve(moved, time_limit=600)
    assert result.status == "optimal"
    assert plain.objective(result.diagram) == pytest.approx(om.solve(plain).objective)


def test_near_optimal_lists_what_the_brute_force_does():
    for seed in range(6):
        case = all_present(priced_case(seed, seed % 2))
        within = 0.2371 * np.ptp(case.table)  # on no objective's edge
        near = om.near_optimal(priced_problem(case), within, time_limit=600)
        assert near.complete and list(near.objectives) == pytest.approx(truth(case).near(within))
        assert "errors" not in near.to_frame()


def test_a_frontier_prices_the_budget():
    table = om.frontier(
        machines(alpha=0), lambda share: rules.max_share("act", share), [0, 0.25, 1]
    )
    assert list(table["objective"]) == pytest.approx([1.5, 0.25, -0.5]) and "accuracy" not in table
    assert "accuracy" not in plot_frontier(table).get_ylabel()


def test_one_prohibitive_cost_loosens_no_proof():
    ledger = run_alone(
        lambda *_: None,
        machines().replace(costs=COSTS.replace({7: 1e12, 5: 5.123456789})),
        seconds=9,
    )
    ledger.offer(ledger.problem.constant(1))
    ledger.claim(ledger.objective - 1e-4, "a test")
    assert ledger.objective == 2 and not ledger.proven


def test_the_objective_is_the_weighted_mean_plus_the_node_cost():
    result = om.solve(machines(split_cost=0.25, sample_weight=[5, 1, 1, 1]))
    assert result.objective == pytest.approx((-20 - 2 + 2 + 2) / 8 + 0.25)
    assert result.diagram.classes == ("wait", "act") and result.gap == 0
    assert list(pickle.loads(pickle.dumps(result)).predict(X)) == ["wait", "wait", "act", "act"]


def test_figures_that_need_classes_are_absent():
    result = om.solve(machines())
    assert result.errors is None and "errors" not in result.to_dict()
    assert "error" not in result.summary() + result._repr_html_()
    for table in om.alpha_path(machines(), [0, 9]), om.compare(machines(), ["odd-threshold"]):
        assert "objective" in table and not {"errors", "accuracy"} & set(table)


def test_a_block_restricts_the_decisions():
    def act_on_the_first(b, model, problem):
        b.row = pyo.Constraint(expr=om.terms(model).predicts[0, "act"] == 1)

    result = om.solve(machines(alpha=0), om.odd_threshold().add(mine=act_on_the_first))
    assert (result.status, result.objective) == ("optimal", pytest.approx(1))


@om.rule
def peeks(t, problem):
    yield t.predicts[0, problem.classes[problem.y[0]]] == 1


@pytest.mark.parametrize(
    "stated",
    [
        rules.min_recall("act", 0.5),
        rules.min_precision("act", 0.5),
        rules.equal_opportunity("site", 0.1),
        rules.predictive_equality("site", 0.1),
        rules.equalised_odds("site", 0.1),
        peeks(),
        objectives.f_score("act"),
        objectives.worst_class(),
        objectives.worst_group("site"),
    ],
    ids=lambda stated: stated.factory.__name__,
)
def test_what_needs_a_true_label_is_refused_by_name(stated):
    with pytest.raises(om.FormulationError, match=f"{stated.factory.__name__}.*true class"):
        machines(**{"rules" if stated.kind == "Rule" else "objective": stated})


def test_a_share_that_is_not_exact_in_binary_keeps_its_last_row():
    costs = np.tile([0, -1], (100, 1))
    problem = om.Problem.from_costs(np.arange(100)[:, None], costs, "1")
    result = om.solve(problem.replace(rules=[rules.max_share(1, 0.29)]))
    assert result.objective == pytest.approx(-0.29)
    with pytest.raises(om.FormulationError, match="share must be a share from 0 to 1"):
        problem.replace(rules=[rules.max_share(1, 20)])


@pytest.mark.parametrize("costs", [[[3]] * 4, [[3, 3]] * 4])
def test_with_nothing_to_choose_the_diagram_is_a_leaf(costs):
    result = om.solve(om.Problem.from_costs(X, costs))
    assert (result.status, result.objective, result.nodes) == ("optimal", 3, 0)


@pytest.mark.parametrize(
    ("costs", "words"),
    [
        (COSTS[:3], "4 rows but costs has 3"),
        (COSTS["act"], "a column for each decision"),
        (COSTS.replace(5, np.nan), "nan in row 2, for 'wait'"),
        (COSTS.replace(5, np.inf), "to forbid a decision for a row, use a rule"),
        (COSTS.replace(5, "dear"), "table of numbers"),
        (COSTS.set_axis(["a", "a"], axis=1), "2 columns are named 'a'"),
        (np.zeros((4, 1001)), "limit is 1,000"),
    ],
    ids=range(7),
)
def test_bad_costs_are_refused(costs, words):
    with pytest.raises(om.InputError, match=words):
        om.Problem.from_costs(X, costs)
