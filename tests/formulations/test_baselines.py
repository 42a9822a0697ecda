"""The tree baselines and the models with exact subtrees, against independent optima."""

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest

import oddmodels as om
from formulations.threshold.subtrees import Subtrees
from oddmodels.errors import FormulationError
from oddmodels.options.registry import get_formulation
from oddmodels.testing import brute_force, check_formulation, tiny_problem
from oddmodels.testing.cases import expect_optimum
from oddmodels.testing.formulations import problems_for
from tests.cases import SOLVERS, milp_only, noise, xor
from tests.needs import need_shared, need_solver

NAMES = ["flowoct-accelerated", "binoct", "cut1", "cut2", "odd-strengthened"]
MODELS = {name: get_formulation(name) for name in NAMES}
MODELS["cut2 separated"] = om.cut2(separated=True)
MODELS["odd-strengthened with flow"] = om.odd_strengthened(benders=False)
TREE = om.Skeleton.tree
# One tiny problem need not draw a cut from every block. Other tests here do.
pytestmark = pytest.mark.filterwarnings("ignore:.*gave no cut on these problems")


def binary(seed, depth, rows=14, features=4, classes=2, **settings):
    random = np.random.default_rng(seed)
    X, y = random.integers(0, 2, (rows, features)), random.integers(0, classes, rows)
    weights = random.integers(1, 4, rows) if seed % 2 else None
    return om.Problem(X, y, TREE(depth), split_cost=0.01, sample_weight=weights, **settings)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "solver", [s if s == "scip" else pytest.param(s, marks=pytest.mark.slow) for s in SOLVERS]
)
def test_the_public_suite(name, solver):
    seed = SOLVERS.index(solver)
    shapes = [TREE(2 if solver in ("scip", "gurobi") and name != "binoct" else 1)]
    shapes = ["1-2"] if name == "odd-strengthened" else shapes
    problems = problems_for(MODELS[name], 1, seed, shapes, rows=5)
    check_formulation(MODELS[name], need_solver(solver), problems)


@pytest.mark.parametrize("name", MODELS)
def test_rules_and_objectives_are_honoured(name):
    rules = [om.rules.feature_budget(1), om.rules.min_support(2)]
    for settings in (
        {"rules": rules[:1] if name in ("flowoct-accelerated", "odd-strengthened") else rules},
        {"objective": om.objectives.worst_class()},
    ):
        problem = tiny_problem(1, TREE(2), rows=5, binary=True, **settings)
        result = milp_only(problem, MODELS[name])
        expect_optimum(result, brute_force(problem)[0], name)
        assert any("dominance" in note for note in result.notes) == ("accelerated" in name)


def test_binoct_bisects_any_number_of_thresholds():
    X = np.column_stack([np.arange(7), [0, 3, 1, 2, 2, 0, 1]])
    for low in range(1, 7):
        problem = om.Problem(X, np.arange(7) < low, TREE(1), alpha=0)
        result = milp_only(problem, "binoct")
        assert (result.status, result.errors) == ("optimal", 0)


def test_binoct_has_no_binary_for_a_row():
    def binaries(problem):
        model = om.binoct().build(problem)
        return sum(v.is_binary() for v in model.component_data_objects(pyo.Var))

    few = xor()
    many = om.Problem(np.tile(few.X, (9, 1)), np.tile(few.y, 9), TREE(2))
    assert binaries(few) == binaries(many) > 0


@pytest.mark.parametrize("seed", range(4))
def test_subtrees_equal_brute_force_for_each_size(seed):
    problem = tiny_problem(seed, TREE(2), rows=8).replace(alpha=0, split_cost=None)
    subtrees = Subtrees.of(om.odd_threshold().build(problem))
    forced = problem.cost.min(axis=1).sum()
    for size, tree in enumerate(subtrees.by_size(np.ones(8, bool), 2)):
        least, _ = brute_force(problem, lambda diagram, _, n=size: len(diagram.nodes) <= n)
        assert forced + tree.regret == pytest.approx(least)


@pytest.mark.parametrize(
    ("seed", "depth", "without"),
    [
        (0, 3, ()),
        (1, 3, ("polishing", "equivalent_points")),
        pytest.param(2, 3, ("path_bounds",), marks=pytest.mark.slow),
        pytest.param(3, 4, (), marks=pytest.mark.slow),
    ],
)
def test_deep_trees_equal_the_exact_search_with_any_part_removed(seed, depth, without):
    problem = binary(seed, depth, classes=2 + seed % 2)
    formulation = om.flowoct_accelerated().remove(*without)
    result = milp_only(problem, formulation, solver=need_solver("scip"))
    expect_optimum(result, om.solve(problem).objective, str(without))
    assert all(result.cuts[slot] for slot in {"path_bounds", "equivalent_points"} - set(without))


def test_polishing_completes_the_root_of_a_poor_tree():
    problem = binary(1, 3, rows=30)
    best = om.solve(problem)
    poor = om.Node(best.diagram.nodes[0].split, om.Leaf(0), om.Leaf(1))
    model = om.flowoct_accelerated().build(problem)
    assert om.inject(model, problem.diagram({0: poor})).objective > best.objective + 0.01
    polishing = om.flowoct_accelerated().blocks["polishing"]
    polished = polishing.propose(model.polishing, model, problem)
    assert problem.objective(polished) == pytest.approx(best.objective)


@pytest.mark.parametrize("skeleton", ["1-2", "1-1-1", "1-2-1", "1-2-2", "1-2-2-2", TREE(3)])
def test_root_bounds_never_pass_the_optimum_and_reach_it_on_two_layers(skeleton):
    problem = noise(30, skeleton, features=2, alpha=0.05)
    optimum = om.solve(problem).objective
    formulation = om.odd_strengthened()
    plain = om.lp_bound(formulation.build(problem))
    at_root = {"solver": need_solver("scip"), "solver_options": {"limits/nodes": 0}}
    strong = milp_only(problem, formulation, **at_root).root_bound
    assert plain - 1e-6 <= strong <= optimum + 1e-6
    assert strong > plain + 0.01 or skeleton == "1-2-2-2"
    assert strong == pytest.approx(optimum) or skeleton != "1-2"


@pytest.mark.parametrize(
    ("name", "problem", "message"),
    [
        ("binoct", xor("1-2"), "binoct cannot .* tree skeleton"),
        ("binoct", xor(splits="oblique"), "binoct cannot .* axis-parallel"),
        ("cut1", noise(9, 2), "cut1 cannot .* binary features"),
        ("flowoct-accelerated", xor("1-2"), "flowoct-accelerated cannot .* tree skeleton"),
        ("flowoct-accelerated", xor(rules=[om.rules.min_support(2)]), "min_support.* 'visits'"),
        ("odd-strengthened", noise(2000, "1-2-2"), "5,997 thresholds .* use odd-threshold"),
    ],
)
def test_refusals_name_the_cause(name, problem, message):
    with pytest.raises(FormulationError, match=message):
        MODELS[name].build(problem)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "dataset", "split_cost"),
    [
        ("flowoct-accelerated", "hayes-roth", 0.002),
        ("cut2", "soybean-small", 0.02),
    ],
)
def test_proofs_equal_the_published_optima(name, dataset, split_cost):
    data = pd.read_csv(need_shared("data", "binary", f"{dataset}.csv.gz"))
    table = pd.read_csv(need_shared("reference", "binary-trees.csv"))
    published = table.set_index(["dataset", "depth", "split_cost"]).loc[dataset, 3, split_cost]
    problem = om.Problem(data.iloc[:, :-1], data.iloc[:, -1], TREE(3), split_cost=split_cost)
    result = milp_only(problem, name, solver=need_solver("scip"))
    assert (result.status, result.bound_source) == ("optimal", "scip")
    assert result.objective == pytest.approx(published.best_objective, abs=1e-5)


def test_fractional_shattering_cuts_a_fractional_routing_and_keeps_the_optimum():
    problem, formulation = xor(1, splits="oblique"), om.soct(fractional=True)
    model = formulation.build(problem)
    for (i, _, s), side in model.flow.side.items():
        side.set_value(0.8 if s == problem.y[i] else 0.2, skip_validation=True)
    cuts = formulation.blocks["shattering"].strengthen(model.shattering, model, problem)
    assert not all(map(pyo.value, cuts))
    problem = noise(8, 1, features=2, splits="oblique")
    result = milp_only(problem, formulation, solver=need_solver("scip"))
    expect_optimum(result, brute_force(problem)[0], "fractional")
