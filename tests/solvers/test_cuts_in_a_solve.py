"""What a whole solve makes of the three kinds of cuts, of priorities and of proposals."""

import numpy as np
import pyomo.environ as pyo
import pytest

import oddmodels as om
from formulations.soct import ShatteringCuts
from oddmodels.milp.extension.extension import Extension
from oddmodels.testing import brute_force
from tests.cases import milp_only, noise
from tests.needs import need_solver
from tests.solvers.blocks import Empty, Lookahead, NoCopies, Proposes, Silent
from tests.solvers.test_branch_and_cut import PLAIN, small


def having(block):
    return om.odd_threshold().add(mine=block)


def recording(name):
    """The plugin, with a list of the jobs that it gets."""

    class Recording(type(om.solvers.get_solver(need_solver(name)))):
        def solve(self, job, monitor):
            jobs.append(job)
            return super().solve(job, monitor)

    jobs = []
    return Recording(), jobs


def test_a_valid_inequality_raises_the_root_bound(solver):
    problem, optimum, _ = small()
    result = milp_only(
        problem, having(Lookahead()), solver=solver, solver_options=PLAIN.get(solver)
    )
    assert (result.status, result.objective) == ("optimal", pytest.approx(optimum))
    assert om.lp_bound(om.odd_threshold().build(problem)) + 0.01 < result.root_bound <= optimum
    assert result.cuts["mine"] > 0 < result.separation_times["mine"]
    assert any("at the root only" in note for note in result.notes) == (
        solver not in ("scip", "gurobi")
    )


@pytest.mark.parametrize("name", ["highs", "scip", "gurobi"])
def test_a_block_that_yields_nothing_changes_nothing(name):
    problem, (plugin, jobs) = noise(9, 1, split_cost=0.02), recording(name)
    # HiGHS branches on so small a model only if it does little at the root.
    options = PLAIN.get(name, {"presolve": "off", "mip_pscost_minreliable": 0})
    plain, silent = (
        milp_only(problem, formulation, solver=plugin, solver_options=options)
        for formulation in (om.odd(), om.odd().add(mine=Silent()))
    )
    assert not any(job.lazy for job in jobs)
    assert plain.model_size == silent.model_size == jobs[-1].milp.size
    assert plain.root_bound == silent.root_bound < plain.objective
    assert name != "highs" or plain.solver_nodes == silent.solver_nodes > 1


def copied(**settings):
    """Features 0 and 1 are the same, and the only ones."""
    X = [[x, x] for x in range(7)]
    return om.Problem(X, [0, 0, 1, 1, 1, 0, 1], "1-1", split_cost=0.03, **settings)


def features_of(result):
    return {j for node in result.diagram.nodes.values() for j in node.split.features}


def test_dominance_cuts_remove_diagrams_and_keep_an_optimum(solver):
    problem, (plugin, jobs), counts = copied(), recording(solver), []
    for kept in (0, 1):
        result = milp_only(problem, having(NoCopies(kept=kept)), solver=plugin)
        assert result.status == "optimal"
        assert result.objective == pytest.approx(brute_force(problem)[0])
        counts.append(result.cuts["mine"])
    assert max(counts) > 0
    assert jobs[-1].lazy == plugin.capabilities.node_cuts


def test_dominance_does_not_cost_the_solver_its_start():
    problem = copied()
    for j in (0, 1):
        start = problem.diagram({0: om.Node(om.Split.axis(j, 1.5), om.Leaf(0), om.Leaf(1))})
        result = milp_only(problem, having(NoCopies(kept=1 - j)), start=start)
        assert (result.start, result.status) == ("accepted", "optimal")


@om.rule
def never_the_first(t, problem):
    yield t.uses[0] <= 0


@om.objective
def the_first_is_dear(t, problem):
    yield t.mismatch + t.uses[0]


def ban(b, model, problem):
    b.row = pyo.Constraint(
        expr=sum(v for (_, j, _), v in model.splits.at_most.items() if j == 0) <= 0
    )


class Heir(NoCopies):
    def build(self, b, model, problem):
        ban(b, model, problem)


def edited():
    model = having(NoCopies()).build(copied())
    ban(model, model, None)
    return om.solve(model, start=None, presolve=False)


@pytest.mark.parametrize(
    ("solve", "cause"),
    [
        (lambda: milp_only(copied(rules=[never_the_first()]), having(NoCopies())), "rule"),
        (lambda: milp_only(copied(objective=the_first_is_dear()), having(NoCopies())), "objective"),
        (lambda: milp_only(copied(), having(NoCopies()).add(ban=ban)), "block 'ban'"),
        (lambda: milp_only(copied(), having(Heir())), "block 'mine'"),
        (edited, "an edit"),
    ],
)
def test_dominance_is_off_when_something_could_need_what_it_removes(solve, cause):
    result = solve()
    assert (result.status, features_of(result)) == ("optimal", {1})
    assert result.objective == pytest.approx(brute_force(copied())[0])
    assert any("dominance cuts of 'mine' are off" in n and cause in n for n in result.notes)


@pytest.mark.parametrize("name", ["highs", "gurobi"])
def test_a_proposal_from_the_root_is_the_result_of_a_solver_that_does_nothing(name):
    problem, optimum, best = small()
    plugin, jobs = recording(name)
    options = {"highs": {"mip_max_nodes": 0}, "gurobi": {"WorkLimit": 0}}[name]
    block = Proposes(make=lambda values: best)
    result = milp_only(problem, having(block), solver=plugin, solver_options=options)
    assert result.objective == pytest.approx(optimum)
    assert jobs[-1].milp.objective(jobs[-1].start) == pytest.approx(optimum)


def test_a_proposal_that_breaks_a_rule_is_not_used():
    problem = copied(rules=[never_the_first()])
    block = Proposes(
        make=lambda values: brute_force(om.Problem(problem.X[:, :1], problem.y, "1"))[1]
    )
    assert features_of(milp_only(problem, having(block))) == {1}


def suffixed(b, model, problem):
    b.priority = pyo.Suffix(direction=pyo.Suffix.EXPORT)
    b.priority[model.topology.used[1]] = 5


def test_a_priority_suffix_is_used_or_noted():
    plugin, jobs = recording("scip")
    milp_only(copied(), having(suffixed), solver=plugin)
    assert jobs[-1].priorities.sum() == 1
    model = om.odd_threshold().build(copied())
    suffixed(model, model, None)
    result = om.solve(model, start=None, presolve=False)
    assert any("highs takes no branching priorities" in note for note in result.notes)


def test_a_suffix_is_not_lost_with_a_block_that_has_no_rows():
    def reducible(block):
        problem, formulation = copied(), having(block)
        return Extension(formulation.build(problem), formulation, problem).stock_formulation()

    assert reducible(suffixed) is None and reducible(Empty())


class Everything(Lookahead, NoCopies):
    restricts = False
    dominate = NoCopies.dominate

    def propose(self, b, model, problem):
        at_most = model.splits.at_most
        _, j, r = max(at_most, key=lambda key: at_most[key].value)
        split = om.Split.axis(j, np.unique(problem.X[:, j])[r - 1 : r + 1].mean())
        return problem.diagram({0: om.Node(split, om.Leaf(0), om.Leaf(1))})


class FractionalShattering(ShatteringCuts):
    strengthen = ShatteringCuts.separate


@pytest.mark.slow
@pytest.mark.parametrize("name", ["scip", "gurobi"])
@pytest.mark.parametrize("seed", [0, 4])
def test_all_hooks_together_in_the_tree_keep_the_optimum(name, seed):
    """With the solver's own presolve and symmetry handling, which must not undo dominance."""
    random = np.random.default_rng(seed)
    X, y = random.integers(0, 7, (22, 3)), random.permutation(22) % 2
    problem = om.Problem(X[:, [0, 0, 1, 2]], y, "1-2", split_cost=0.02)
    plain = milp_only(problem, "odd-threshold", solver=need_solver(name))
    block = Everything(root_rounds=0, kept=seed % 2)
    result = milp_only(problem, having(block), solver=need_solver(name))
    assert (result.status, result.objective) == ("optimal", pytest.approx(plain.objective))
    assert result.cuts["mine"] > 0 and not result.notes

    problem = om.Problem(X[:7, :2], y[:7], om.Skeleton.tree(1), splits="oblique", split_cost=0.02)
    result = milp_only(
        problem, om.soct(big_m="none").replace(shattering=FractionalShattering("none")), solver=name
    )
    assert (result.status, result.objective) == ("optimal", pytest.approx(brute_force(problem)[0]))
