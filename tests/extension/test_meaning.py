"""A user's model has the optimum that plain Pyomo finds for it, whatever was done to it."""

import contextlib
import pickle

import numpy as np
import pyomo.environ as pyo
import pytest
from pyomo.contrib.fbbt.fbbt import compute_bounds_on_expr
from pyomo.repn import generate_standard_repn

import oddmodels as om
from formulations.threshold import FirstArrival
from oddmodels import rules
from tests.cases import bundled
from tests.differential.reference import broken_part

LIMIT = {"time_limit": 300}
ROUTES = {"default": {}, "cold": {"start": None}, "bare": {"start": None, "presolve": False}}


@pytest.fixture(params=ROUTES)
def route(request):
    return ROUTES[request.param] | LIMIT


def scattered(**settings):
    random = np.random.default_rng(1)
    X, y = random.integers(0, 4, (14, 3)).astype(float), random.integers(0, 2, 14)
    return om.Problem(X, y, "1-2", **{"split_cost": 0.01} | settings)


def node_count(model):
    return sum(model.topology.used.values())


def by_pyomo(model):
    """The optimum of a copy, as a minimum, through Pyomo's own interface."""
    copy = model.clone()
    pyo.assert_optimal_termination(pyo.SolverFactory("highs").solve(copy))
    (objective,) = copy.component_data_objects(pyo.Objective, active=True)
    return int(objective.sense) * pyo.value(objective)


def treatment(result):
    return {how.split(":")[0] for how in result.blocks.values()}


@pytest.mark.parametrize("big_m", [10, 1e5, 1e6, 1e7])
def test_the_size_of_a_big_m_changes_nothing(big_m):
    def conditional_budget(b, model, problem):
        used, right = model.topology.used, om.terms(model).predicts[0, problem.y[0]]
        b.price = pyo.Var(within=pyo.NonNegativeReals)
        b.priced = pyo.Constraint(expr=b.price == 5 * used[1] + used[2])
        b.unless_wrong = pyo.Constraint(expr=b.price <= 3 + big_m * (1 - right))
        b.not_wrong = pyo.Constraint(expr=right == 1)

    result = om.solve(scattered(), om.odd_threshold().add(budget=conditional_budget), **LIMIT)
    assert (result.status, result.objective) == ("optimal", pytest.approx(3 / 14 + 0.02))


IMPOSSIBLE = [rules.min_recall(0, 1), rules.min_recall(1, 1)]


@pytest.mark.parametrize(
    ("more", "edit"),
    [
        ([], lambda model: model.rules.row[0].set_value(node_count(model) <= 3)),
        ([], lambda model: model.rules.deactivate()),
        ([], lambda model: model.del_component("rules")),
        (IMPOSSIBLE, lambda model: model.rules.deactivate()),
    ],
    ids=["relaxed", "deactivated", "deleted", "was infeasible"],
)
def test_a_rule_that_is_loosened_in_a_built_model_no_longer_binds(more, edit):
    model = om.odd_threshold().build(scattered(rules=[rules.node_budget(1), *more]))
    edit(model)
    result = om.solve(model, **LIMIT)
    assert (result.status, result.objective) == ("optimal", pytest.approx(2 / 14 + 0.03))
    assert treatment(result) == {"plain"}
    assert any("breaks rule node_budget" in note for note in result.notes)


@pytest.mark.parametrize("through_a_variable", [False, True])
def test_an_edited_objective_has_a_value_that_the_model_can_take(through_a_variable):
    model = om.odd_threshold().build(scattered(split_cost=0))
    nodes = node_count(model)
    if through_a_variable:
        model.count = pyo.Var()
        model.counted = pyo.Constraint(expr=model.count == nodes)
        nodes = model.count
    model.objective.total.expr = model.flow.mismatch + 0.2 * nodes
    result = om.solve(model, **LIMIT)
    assert (result.status, result.objective) == ("optimal", pytest.approx(5 / 14 + 0.2))
    assert pyo.value(model.objective.total) == pytest.approx(result.objective)
    assert broken_part(model) is None


def fewest_nodes_under_a_loss(model):
    model.objective.total.expr = node_count(model)
    model.accurate = pyo.Constraint(expr=model.loss.total <= 0.4)


def most_nodes(model):
    model.objective.total.expr, model.objective.total.sense = node_count(model), pyo.maximize


def cheap_nodes(model):
    model.objective.total.expr = 0.01 * node_count(model)


@pytest.mark.parametrize("edit", [fewest_nodes_under_a_loss, most_nodes, cheap_nodes])
def test_a_regression_model_minimises_its_own_objective(edit, route):
    X, y = np.arange(1, 7)[:, None], [1, 1, 2, 2, 9, 20]
    model = om.odd_threshold_absolute().build(om.RegressionProblem(X, y, "1-1", loss="absolute"))
    edit(model)
    truth, result = by_pyomo(model), om.solve(model, **route)
    assert (result.status, result.objective) == ("optimal", pytest.approx(truth, abs=1e-6))
    assert treatment(result) == {"plain"}


def test_the_plane_that_is_returned_has_the_margin_that_is_reported(route):
    iris = om.load_dataset("iris")
    X, y = iris.X.to_numpy()[:100:5, :2], np.asarray(iris.y)[:100:5]
    width = np.ptp(X, axis=0)
    scaled = (X - X.min(axis=0)) / width - 0.5

    def widest(b, model, problem):
        plane, side = model.splits, model.flow.side
        b.margin, b.apart = pyo.Var(bounds=(0, 1)), pyo.ConstraintList()
        for i in problem.rows:
            score = sum(scaled[i, j] * plane.weight[0, j] for j in (0, 1)) - plane.offset[0]
            for s, sign in enumerate((-1, 1)):
                b.apart.add(sign * score >= b.margin - 3 * (1 - side[i, 0, s]))
        b.total = pyo.Objective(expr=100 * model.flow.mismatch - b.margin)

    problem = om.Problem(X, y, "1", splits="oblique", split_cost=0)
    result = om.solve(problem, om.odd().replace(objective=widest), **route)
    split = result.diagram.nodes[0].split
    norm = np.abs(split.weights * width[list(split.features)]).sum()
    margin = np.abs(split.score(X) - split.threshold).min() / norm
    assert result.status.startswith("optimal")
    assert margin == pytest.approx(-result.objective, abs=1e-6) == pytest.approx(0.075, abs=1e-3)


def test_a_plane_keeps_the_offset_that_a_constraint_gave_it():
    problem = om.Problem([[0], [1], [9], [10]], list("aabb"), "1", splits="oblique")
    model = om.odd().build(problem)
    model.splits.weight[0, 0].fix(1)
    model.splits.offset[0].fix(0.3)  # on a scale from -0.5 to 0.5
    assert om.solve(model, **LIMIT).diagram.nodes[0].split.threshold == pytest.approx(8)


def conjunction():
    return om.Problem(
        [[0, 0], [0, 1], [1, 0], [1, 1]] * 2, [0, 0, 0, 1] * 2, "1-2", split_cost=0.01
    )


class NeverTwice:
    """Bans the nodes below the root, and gives each ban once."""

    def build(self, b, model, problem):
        b.given = set()

    def separate(self, b, model, problem):
        for v in set(problem.skeleton.nodes[1:]) - b.given:
            if model.topology.used[v].value > 0.5:
                b.given.add(v)
                yield model.topology.used[v] <= 0


class IntoAList:
    def build(self, b, model, problem):
        b.cuts = pyo.ConstraintList()

    def separate(self, b, model, problem):
        if pyo.value(node_count(model)) > 1.5:
            b.cuts.add(node_count(model) <= 1)


class JustOne(IntoAList):
    def separate(self, b, model, problem):
        return node_count(model) <= 1 if pyo.value(node_count(model)) > 1.5 else None


@pytest.mark.parametrize("block", [NeverTwice(), IntoAList(), JustOne()], ids=lambda b: type(b))
def test_a_cut_holds_however_it_is_given(block, solver):
    model = om.odd_threshold().add(mine=block).build(conjunction())
    for _ in range(2):  # the block remembers the first solve
        result = om.solve(model, solver=solver, **LIMIT)
        assert (result.status, result.nodes, result.errors) == ("optimal", 1, 2)


def at_most_two(b, model, problem):
    b.cap = pyo.Constraint(expr=node_count(model) <= 2)


def counted(b, model, problem):
    b.count = pyo.Var(bounds=(0, 2))
    b.cap = pyo.Constraint(expr=node_count(model) == b.count)


def over_stock_variables(b, model, problem):
    b.cap = pyo.Constraint(expr=sum(model.flow.along.values()) <= 1e3)


def own_total(b, model, problem):
    b.count = pyo.Var()
    b.counted = pyo.Constraint(expr=b.count == node_count(model))
    model.objective.total.expr = model.flow.mismatch + problem.node_cost[0] * b.count


@pytest.mark.parametrize("block", [at_most_two, counted, over_stock_variables, own_total])
@pytest.mark.parametrize(("offset", "unit"), [(1e12, 1), (0, 1e-12), (0, 1e20)])
@pytest.mark.parametrize("base", [om.odd(), om.odd_threshold()], ids=["odd", "threshold"])
def test_costs_of_any_size_give_the_same_diagram_under_a_block(base, block, offset, unit, route):
    x = np.arange(12)
    costs = np.c_[np.zeros(12), np.where(x >= 6, -2.0, 1.0)] * unit + offset
    problem = om.Problem.from_costs(x[:, None], costs, "1-2", split_cost=0.05 * unit)
    result = om.solve(problem, base.add(mine=block), **route)
    assert (result.nodes, list(result.predict(x[:, None]))) == (1, [0] * 6 + [1] * 6)
    assert result.objective == pytest.approx(
        offset - 0.95 * unit, rel=1e-14 if offset else 1e-6, abs=0
    )
    assert result.bound <= result.objective
    assert all("last check" not in note for note in result.notes)


def test_every_treatment_says_why():
    problem = bundled("iris", "1-2", step=15, split_cost=0.01)
    blocks = (at_most_two, counted, over_stock_variables, own_total)
    told = [om.solve(problem, om.odd_threshold().add(mine=b), **LIMIT).blocks for b in blocks]
    assert [how["mine"].split(":")[0] for how in told] == ["lifted", "checked", "solver", "plain"]
    assert "mine.cap" in told[2]["mine"]
    assert "objective.total reads a variable of your own" in told[3]["objective"]


def small(**settings):
    X = [[0, 0], [0, 1], [1, 0], [1, 1], [2, 0], [2, 1], [3, 0], [3, 1]]
    return om.Problem(X, list("abbaabbb"), **{"skeleton": "1-2", "alpha": 0.02} | settings)


def reads_the_range_of_a_sum(b, model, problem):
    flagged = sum(om.terms(model).predicts[i, "a"] for i in problem.rows)
    b.few = pyo.Constraint(expr=flagged <= compute_bounds_on_expr(flagged)[1] / 8)


def reads_the_constant_of_the_cost(b, model, problem):
    cost = om.terms(model).mismatch
    b.low = pyo.Constraint(expr=cost <= generate_standard_repn(cost).constant / 2)


def swallows_every_error(b, model, problem):
    with contextlib.suppress(BaseException):
        b.none = pyo.Constraint(expr=model.flow.gets[0, 0] == 0)


def uses_up_an_iterator():
    limits = iter([1, 3])

    def block(b, model, problem):
        b.cap = pyo.Constraint(expr=node_count(model) <= next(limits))
        b.harmless = pyo.Constraint(expr=model.splits.always[0] <= 1)

    return block


@pytest.mark.parametrize(
    "make",
    [
        lambda: reads_the_range_of_a_sum,
        lambda: reads_the_constant_of_the_cost,
        lambda: swallows_every_error,
        uses_up_an_iterator,
    ],
)
def test_a_block_that_could_tell_a_sketch_from_the_model_gets_the_model(make):
    problem = small()
    truth = by_pyomo(om.odd_threshold().add(mine=make()).build(problem))
    result = om.solve(problem, om.odd_threshold().add(mine=make()), **LIMIT)
    assert (result.status, result.objective) == ("optimal", pytest.approx(truth))


def test_a_subclass_of_a_symmetry_block_binds_beside_a_rule_that_names_nodes():
    class Inherited(FirstArrival):
        pass

    @om.rule
    def not_the_first(t, problem):
        yield t.used[1] <= 0

    problem = small(skeleton="1-2-2", rules=[not_the_first()])
    mine = om.odd_threshold().replace(symmetry=Inherited())
    result = om.solve(problem, mine, **LIMIT)
    assert (result.status, result.nodes) == ("optimal", 1)
    assert result.objective == pytest.approx(by_pyomo(mine.build(problem)))


def test_a_rule_that_a_block_only_claims_to_imply_does_not_bind():
    class Boastful:
        def implied_rules(self):
            return [rules.node_budget(1)]

        def build(self, b, model, problem):
            pass

    result = om.solve(small(), om.odd_threshold().add(mine=Boastful()), **LIMIT)
    assert result.objective == pytest.approx(om.solve(small()).objective)


def test_a_canonical_form_that_is_another_classifier_fails_the_last_check():
    class Meddling:
        def build(self, b, model, problem):
            pass

        def canonical(self, b, model, problem, diagram):
            return problem.diagram({0: om.Node(om.Split.axis(0, 0.5), om.Leaf(1), om.Leaf(0))})

    result = om.solve(small(), om.odd_threshold().add(mine=Meddling()), **LIMIT)
    assert result.status == "feasible"
    assert small().objective(result.diagram) == pytest.approx(result.objective)


def test_a_coefficient_that_solvers_would_drop_is_refused():
    def in_tiny_units(b, model, problem):
        b.budget = pyo.Var(bounds=(0, 1e10))
        b.paid = pyo.Constraint(expr=node_count(model) <= 1 + 1e-9 * b.budget)

    with pytest.raises(om.FormulationError, match=r"mine\.paid .* mine\.budget.*larger unit"):
        om.solve(small(), om.odd_threshold().add(mine=in_tiny_units), **LIMIT)


def test_a_variable_that_nothing_reads_may_have_an_empty_range(route):
    model = om.odd_threshold().build(small())
    model.idle = pyo.Var(bounds=(2, 1))
    model.pairs.deactivate()
    result = om.solve(model, **route)
    assert (result.status, result.objective) == ("optimal", pytest.approx(by_pyomo(model)))


def test_a_model_whose_parts_were_renamed_gets_a_clear_error():
    model = om.odd_threshold().build(small())
    model.scaling_factor = pyo.Suffix(direction=pyo.Suffix.EXPORT)
    renamed = pyo.TransformationFactory("core.scale_model").create_using(model)
    with pytest.raises(om.FormulationError, match="Do not delete or rename"):
        om.solve(renamed, **LIMIT)


def test_a_model_pickles_after_a_term_was_first_used_in_an_edit():
    model = om.odd().build(small())
    model.ban = pyo.Constraint(expr=om.terms(model).uses[1] == 0)
    result = om.solve(pickle.loads(pickle.dumps(model)), **LIMIT)
    assert result.objective == pytest.approx(by_pyomo(model))


@pytest.mark.parametrize(("named", "label"), [(1, "b"), (3, "a")])
def test_a_checked_block_finds_its_samples_when_one_has_no_weight(named, label):
    def demand(b, model, problem):
        b.met = pyo.Var(within=pyo.Binary)
        b.link = pyo.Constraint(expr=b.met <= om.terms(model).predicts[named, label])
        b.demand = pyo.Constraint(expr=b.met >= 1)

    X = [[0], [1], [2], [3], [4]]
    problem = om.Problem(X, list("aaabb"), "1", sample_weight=[1, 0, 1, 1, 1])
    result = om.solve(problem, om.odd_threshold().add(demand=demand))
    assert result.blocks["demand"].startswith("checked")
    assert (result.status, result.errors, result.predict(X)[named]) == ("optimal", 1, label)
