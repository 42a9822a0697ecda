"""Plain Pyomo blocks and edits: lifted, checked or left to the solver, and never skipped."""

import pickle
import threading

import numpy as np
import pyomo.environ as pyo
import pytest

import oddmodels as om
from formulations.objective import total_cost
from formulations.odd import Flow, Topology
from formulations.threshold import CapacityFlow, FirstArrival, Pairs, ThresholdSplits
from oddmodels.testing import brute_force, check_formulation
from tests.cases import bundled, line, milp_only, noise, xor

LIMIT = {"time_limit": 300}


def iris(skeleton="1-2", step=10, **settings):
    return bundled("iris", skeleton, step=step, **settings)


def two_nodes(b, model, problem):
    b.cap = pyo.Constraint(expr=sum(model.topology.used.values()) <= 2)


class Capped(Topology):
    def build(self, b, model, problem):
        super().build(b, model, problem)
        b.cap = pyo.Constraint(expr=sum(b.used.values()) <= 2)


def edited(formulation, problem):
    model = formulation.build(problem)
    model.cap = pyo.Constraint(expr=sum(model.topology.used.values()) <= 2)
    return model


@pytest.mark.parametrize("presolve", [True, False])
@pytest.mark.parametrize("base", [om.odd(), om.odd_threshold()], ids=["odd", "threshold"])
@pytest.mark.parametrize("way", ["block", "subclass", "edit", "false promise"])
def test_a_cap_on_nodes_holds_however_it_is_written(way, base, presolve):
    def promising(b, model, problem):
        two_nodes(b, model, problem)

    promising.restricts = False
    problem = xor("1-2")
    arguments = {
        "block": lambda: (problem, base.add(cap=two_nodes)),
        "subclass": lambda: (problem, base.replace(topology=Capped())),
        "edit": lambda: (edited(base, problem),),
        "false promise": lambda: (problem, base.add(cap=promising)),
    }[way]()
    result = om.solve(*arguments, presolve=presolve, **LIMIT)
    assert (result.status, result.nodes, result.errors) == ("optimal", 2, 1)
    assert [how.split(":")[0] for how in result.blocks.values()] == ["lifted"]
    assert (result.solver_status is None) == presolve


def test_a_block_over_terms_needs_no_model_however_large():
    problem = noise(20_000, "1-2-4-4-4", features=20)

    def one_node(b, model, problem):
        b.cap = pyo.Constraint(expr=sum(model.topology.used.values()) <= 1)
        b.ban = pyo.Constraint(expr=om.terms(model).uses[0] == 0)

    result = om.solve(problem, om.odd().add(mine=one_node), **LIMIT)
    rules = [om.rules.node_budget(1), om.rules.banned_features([0])]
    assert (result.status, result.model_size) == ("optimal", {})
    assert result.objective == om.solve(problem.replace(rules=rules), **LIMIT).objective


def test_a_block_that_looks_through_the_whole_model_is_given_the_whole_model():
    def no_thresholds_on_first(b, model, problem):
        for variable in model.component_data_objects(pyo.Var):
            if variable.parent_component().local_name == "at_most" and variable.index()[1] == 0:
                variable.fix(0)

    problem = om.Problem([[0, 0], [0, 1], [1, 1], [1, 1]], [0, 0, 1, 1], "1")
    result = om.solve(problem, om.odd_threshold().add(mine=no_thresholds_on_first), **LIMIT)
    assert (result.status, result.errors) == ("optimal", 1)


def no_merge(b, model, problem):
    skeleton, arc = problem.skeleton, model.topology.arc
    b.merged = pyo.Var(skeleton.nodes[1:], within=pyo.Binary)

    @b.Constraint(skeleton.nodes[1:])
    def flag(b, v):
        parents = skeleton.parents(v)
        return sum(arc[u, s, v] for u, s in parents) <= 1 + len(parents) * b.merged[v]

    b.less_than_one = pyo.Constraint(expr=sum(b.merged.values()) <= 0.9)


def needs_a_merge(**settings):
    X = np.array([[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)])
    return om.Problem(X, (X.sum(axis=1) >= 2).astype(int), "1-2-1", alpha=0.01, **settings)


@pytest.mark.parametrize("base", [om.odd(), om.odd_threshold()], ids=["odd", "threshold"])
def test_a_block_with_its_own_variables_gives_no_goods(base):
    free, as_rule = (brute_force(needs_a_merge(rules=r))[0] for r in ([], [om.rules.max_merges(0)]))
    result = om.solve(needs_a_merge(), base.add(merges=no_merge), **LIMIT)
    assert free < as_rule == pytest.approx(result.objective)
    assert (result.status, result.solver_status) == ("optimal", None)
    assert result.blocks["merges"].startswith("checked")


def test_a_continuous_helper_variable_is_projected_out():
    def few_flagged(b, model, problem):
        predicts = om.terms(model).predicts
        b.flagged = pyo.Var(bounds=(0, 0.2 * len(problem.rows)))
        b.count = pyo.Constraint(expr=b.flagged == sum(predicts[i, 1] for i in problem.rows))

    problem = noise(60, "1-2")
    result = om.solve(problem, om.odd_threshold().add(few=few_flagged), **LIMIT)
    ruled = om.solve(problem.replace(rules=[om.rules.max_share(1, 0.2)]), **LIMIT)
    assert (result.status, result.objective) == ("optimal", pytest.approx(ruled.objective))
    assert "your blocks refused 1 candidate" in result.presolve


def test_valid_rows_over_stock_variables_keep_the_exact_proof():
    class MyPairs:
        def build(self, b, model, problem):
            Pairs.build.__wrapped__(Pairs(), b, model, problem)

    problem = iris()
    result = om.solve(problem, om.odd_threshold().replace(pairs=MyPairs()), **LIMIT)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(om.solve(problem, **LIMIT).objective)
    assert result.blocks["pairs"].startswith("solver")
    assert result.bound_source in ("exact search", "counting")


def high_thresholds_only(b, model, problem):
    for (_, _, r), variable in model.splits.at_most.items():
        if r < 0.8 * len(problem.rows):
            variable.fix(0)


def test_neighbourhoods_repair_what_only_the_model_can_judge(monkeypatch):
    monkeypatch.setattr("oddmodels.solving.entry.SolverEntry.is_due", lambda *_: False)
    monkeypatch.setattr("oddmodels.solving.point_plan._CHANCE", 0)
    x = np.arange(40.0)
    problem = om.Problem(x[:, None], x >= 25, "1-2", alpha=0.01)
    stop = threading.Event()

    def watch(state):
        if state.diagram is not None and problem.errors(state.diagram) < 15:
            stop.set()

    mine = om.odd_threshold().add(high=high_thresholds_only)
    result = om.solve(problem, mine, stop=stop, progress=watch, **LIMIT)
    assert result.solver_status is None
    assert result.errors < 15
    assert om.inject(mine.build(problem), result.diagram)


def test_a_block_may_demand_a_larger_diagram_and_name_its_nodes():
    def third(b, model, problem):
        model.topology.used[2].fix(1)
        model.topology.used[1].fix(0)

    result = om.solve(line().replace(skeleton="1-2", alpha=0.1), om.odd().add(x=third), **LIMIT)
    assert (result.status, list(result.diagram.nodes), result.errors) == ("optimal", [0, 2], 0)


def test_a_model_that_needs_its_root_does_not_return_a_bare_leaf_that_it_refuses():
    def none(b, model, problem):
        b.row = pyo.Constraint(expr=model.topology.used[0] == 0)

    assert om.solve(xor(), om.odd().add(none=none), **LIMIT).status == "infeasible"
    assert om.solve(xor(), om.oct().add(none=none), **LIMIT).nodes == 0


def priced_features(b, model, problem):
    uses = om.terms(model).uses
    extra = sum(cost * uses[j] for j, cost in enumerate([0.01, 0.3]))
    b.total = pyo.Objective(expr=total_cost(model, problem) + extra)


priced_features.restricts = False


class Priced(type(om.odd().blocks["objective"])):
    def build(self, b, model, problem):
        priced_features(b, model, problem)


def through_a_variable(b, model, problem):
    priced_features(b, model, problem)
    b.level = pyo.Var()
    b.above = pyo.Constraint(expr=b.level >= b.total.expr)
    b.total.expr = b.level


@pytest.mark.parametrize("block", [priced_features, Priced(), through_a_variable])
def test_an_objective_block_is_minimised_and_reported(block):
    # The dear feature makes no error, and the cheap one makes one in six.
    problem = om.Problem([[0, 0], [0, 0], [1, 0], [1, 1], [1, 1], [1, 1]], list("aaabbb"), "1-2")
    result = om.solve(problem, om.odd().replace(objective=block), **LIMIT)
    assert (result.status, result.errors) == ("optimal", 1)
    assert result.objective == result.bound == pytest.approx(1 / 6 + 0.01)
    assert (result.bound_source == "highs") == (block is through_a_variable)


def test_a_flow_of_ones_own_that_costs_otherwise_is_valued_by_the_model():
    class Lopsided:
        def build(self, b, model, problem):
            Flow().build(b, model, problem.replace(class_weight={"b": 0.01}))

    problem = om.Problem([[0], [1], [2], [3]], list("abbb"), "1", split_cost=0.1)
    result = om.solve(problem, om.odd().replace(flow=Lopsided()), **LIMIT)
    assert (result.status, result.objective) == ("optimal", pytest.approx(0.1))
    assert result.bound_source == "highs"


def test_a_subclass_of_a_symmetry_block_is_never_left_out():
    class Strict(FirstArrival):
        def build(self, b, model, problem):
            two_nodes(b, model, problem)

    mine = om.odd_threshold().replace(symmetry=Strict()).add(other=lambda b, model, problem: None)
    assert om.solve(xor("1-2"), mine, **LIMIT).nodes == 2


@pytest.mark.parametrize("presolve", [True, False])
def test_values_fixed_from_an_injection_accept_that_diagram(presolve):
    problem = om.Problem([[0], [1], [2]], list("aba"), "1-2", alpha=0.01)
    second = om.Node(om.Split.axis(0, 1.5), om.Leaf(1), om.Leaf(0))
    diagram = problem.diagram({0: om.Node(om.Split.axis(0, 0.5), om.Leaf(0), 2), 2: second})
    model = om.odd_threshold().build(problem)
    assert om.inject(model, diagram)
    model.splits.at_most.fix()
    result = om.solve(model, start=diagram, presolve=presolve, **LIMIT)
    assert (result.start, result.status, result.errors) == ("accepted", "optimal", 0)


def test_an_edited_model_holds_the_result_afterwards():
    model = edited(om.odd_threshold(), xor("1-2"))
    result = om.solve(model, **LIMIT)
    assert pyo.value(model.objective.total) == pytest.approx(result.objective) == 0.25


def test_splits_need_no_assign():
    class Unassigned(ThresholdSplits):
        assign = None

    mine = om.odd_threshold().replace(splits=Unassigned())
    result = om.solve(iris(), mine, **LIMIT)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(om.solve(iris(), **LIMIT).objective)
    check_formulation(mine, problems=1)


@pytest.mark.parametrize("promises", [True, False])
def test_a_block_gets_the_problem_itself(promises):
    seen = []

    def reads_rows(b, model, problem):
        seen.append((problem.rows_of(1)[0], len(problem.column(0)), len(problem.rows)))
        b.row = pyo.Constraint(expr=model.splits.always[0] <= 1)

    reads_rows.restricts = not promises
    problem = om.Problem([[0], [0], [1], [1], [2]], [0, 0, 1, 1, 0], "1-2")
    assert om.solve(problem, om.odd_threshold().add(mine=reads_rows), **LIMIT).errors == 0
    assert set(seen) == {(2, 5, 5)}


def test_separate_may_return_nothing():
    class Quiet:
        def build(self, b, model, problem):
            pass

        def separate(self, b, model, problem):
            return None

    mine = om.odd().add(quiet=Quiet())
    assert om.inject(mine.build(xor()), brute_force(xor())[1])
    assert milp_only(xor(), mine).status == "optimal"


@pytest.mark.parametrize(
    ("formulation", "message"),
    [
        (om.odd().replace(splits=ThresholdSplits()), "'splits'.*splits.positive.*'flow'"),
        (om.odd().add(pairs=Pairs()), "'pairs'.*splits.at_most.*'splits'"),
        (om.odd().replace(flow=CapacityFlow()), "'flow' reads the slot 'splits'"),
        (om.odd().add(x=lambda b, model, problem: model.flow.gets), "'x'.*flow.gets.*'flow'"),
    ],
)
def test_slots_that_do_not_fit_are_both_named(formulation, message):
    with pytest.raises(om.FormulationError, match=message):
        om.solve(xor(), formulation)


def real_splits(b, model, problem):
    b.tests = om.terms(model).tests

    @b.Constraint(problem.skeleton.nodes)
    def real(b, v):
        return sum(om.terms(model).visits[i, v] for i in problem.rows) >= model.topology.used[v]


def test_a_term_first_used_inside_a_rule_prints_nothing(caplog, capsys):
    om.odd_threshold().add(real=real_splits).build(xor())
    assert (caplog.text, *capsys.readouterr()) == ("", "", "")


@pytest.mark.parametrize("formulation", [om.odd(), om.odd_threshold().add(real=real_splits)])
def test_a_pickled_model_loads_and_solves(formulation):
    model = pickle.loads(pickle.dumps(edited(formulation, xor("1-2"))))
    result = om.solve(model, **LIMIT)
    assert (result.status, result.nodes) == ("optimal", 2)
    assert all(how.startswith("lifted") for how in result.blocks.values())


def test_the_librarys_oblique_start_leaves_the_models_margin():
    problem, stop = bundled("iris", "1-2", splits="oblique", alpha=0.01), threading.Event()

    def watch(state):
        if state.phase == "solve":
            stop.set()

    options = {"iterations": 2000, "presolve": False, "stop": stop, "progress": watch}
    result = om.solve(problem, om.odd(margin=0.02), **options, **LIMIT)
    assert result.start in ("accepted", "unconfirmed")
    assert result.objective < result.start_objective < 0.1


def test_a_model_that_always_uses_its_root_has_no_diagram_without_nodes():
    def over_stock_variables(b, model, problem):
        b.row = pyo.Constraint(expr=model.splits.offset[0] <= 5)

    problem = xor(rules=[om.rules.node_budget(0)])
    result = om.solve(problem, om.odd().add(mine=over_stock_variables), **LIMIT)
    assert result.status == "infeasible"


def test_a_silent_block_that_is_seen_to_be_symmetric_keeps_symmetry_breaking():
    plain = milp_only(xor("1-2"), om.odd())
    silent = milp_only(xor("1-2"), om.odd().add(mine=lambda b, model, problem: None))
    assert (silent.model_size, silent.notes) == (plain.model_size, ())


def test_an_edited_model_keeps_the_rule_that_an_option_implies():
    model = om.soct(max_splits=1).build(xor(splits="oblique"))
    assert om.solve(model, **LIMIT).nodes == 1


def test_a_check_that_times_out_refuses_nothing(monkeypatch):
    monkeypatch.setattr("oddmodels.milp.extension.check._SECONDS", 0)
    problem = line(split_cost=0.1).replace(skeleton="1-1")
    result = om.solve(problem, om.odd().add(mine=no_merge), **LIMIT)
    assert result.bound == pytest.approx(0.1)
    assert result.status != "infeasible"


@pytest.mark.parametrize("presolve", [True, False])
def test_a_side_of_the_models_own_arcs_may_be_mirrored_by_a_negative_weight(presolve):
    def first_class_on_the_positive_side(b, model, problem):
        b.row = pyo.Constraint(expr=model.topology.arc[0, 1, 1] == 1)
        b.other = pyo.Constraint(expr=model.splits.offset[0] <= 5)

    mine = om.odd().add(mine=first_class_on_the_positive_side)
    result = om.solve(line().replace(skeleton="1"), mine, presolve=presolve, **LIMIT)
    assert (result.status, result.errors) == ("optimal", 0)


@pytest.mark.parametrize("base", [om.oct(), om.flowoct()], ids=["oct", "flowoct"])
def test_a_node_that_a_block_makes_test_a_feature_still_tests_it_in_the_result(base):
    class MustTest:
        def build(self, b, model, problem):
            b.tests = om.terms(model).tests

        def separate(self, b, model, problem):
            yield b.tests[2, 1] >= 1

    problem = om.Problem([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 1, 1], om.Skeleton.tree(2))
    result = milp_only(problem, base.add(must=MustTest()))
    assert (result.status, result.errors) == ("optimal", 0)
    assert result.diagram.nodes[2].split.features == (1,)


def test_an_objective_that_only_the_model_knows_is_that_of_the_diagram_returned():
    def root_costs_one(b, model, problem):
        b.level = pyo.Var()
        b.above = pyo.Constraint(expr=b.level >= model.flow.mismatch + model.topology.used[0])
        b.total = pyo.Objective(expr=b.level)

    problem = om.Problem([[0], [0], [0]], list("aab"), "1")
    result = om.solve(problem, om.odd().replace(objective=root_costs_one), **LIMIT)
    assert (result.status, result.nodes) == ("optimal", 1)
    assert result.objective == pytest.approx(1 + 1 / 3)


def test_an_infeasible_model_with_a_free_variable_is_called_infeasible(solver):
    def impossible(b, model, problem):
        through_a_variable(b, model, problem)
        b.row = pyo.Constraint(expr=sum(model.topology.used.values()) >= 4)

    mine = om.odd().replace(objective=impossible)
    assert milp_only(xor("1-2"), mine, solver=solver).status == "infeasible"
