"""Cuts, priorities and proposals, between the blocks and each solver's tree."""

import functools
from collections import Counter
from dataclasses import replace

import numpy as np
import pyomo.environ as pyo
import pytest
from scipy import sparse

import oddmodels as om
from formulations.building.compiled import Compiled
from oddmodels.milp.cuts.branch_and_cut import BranchAndCut
from oddmodels.milp.cuts.separation import Cuts
from oddmodels.solvers import Advice, Job, Milp, Monitor, Rows, get_solver
from oddmodels.solvers import session as sessions
from oddmodels.solvers.session import Session
from oddmodels.testing import brute_force
from oddmodels.testing.solvers import _needle
from tests.cases import noise
from tests.needs import need_solver
from tests.solvers.blocks import Empty, Lookahead, Proposes, Silent

#: Options under which a solver branches even on a tiny model.
PLAIN = {
    "gurobi": {"Cuts": 0, "Heuristics": 0, "Presolve": 0},
    "scip": {
        "presolving/maxrounds": 0,
        "separating/maxroundsroot": 1,
        "branching/mostinf/priority": 10**6,
    },
    "cbc": {"cuts": "off", "heuristicsOnOff": "off", "strongBranching": 0, "preprocess": "off"},
}
in_tree = pytest.mark.parametrize("name", ["scip", "gurobi"])


@functools.cache
def small():
    problem = noise(13, "1-2", 2, split_cost=0.02)
    return problem, *brute_force(problem)


class Watched(BranchAndCut):
    """Keeps the jobs that its solver gets, and the nodes that it shows."""

    def __init__(self, name, model, **callbacks):
        self.compiled, self.nodes, self.jobs = Compiled(model), [], []
        session = Session(get_solver(need_solver(name)))
        run = session.run
        session.run = lambda job, monitor: self.jobs.append(job) or run(job, monitor)
        callbacks = {"repair": bool, "best_start": lambda: None} | callbacks
        super().__init__(session, Cuts(model, self.compiled), Monitor(), **callbacks)

    def _advise(self, node):
        self.nodes.append(node)
        return super()._advise(node)

    def run(self, **settings):
        options = PLAIN.get(self.session.plugin.name, {})
        with self.session:
            return self.solve(Job(self.compiled.milp, options=options, **settings))


def with_block(block, problem=None):
    return om.odd_threshold().add(mine=block).build(problem or small()[0])


@in_tree
def test_a_block_is_asked_at_fractional_nodes_below_the_root_within_its_limits(name):
    class Counting(Silent):
        def strengthen(self, b, model, problem):
            values = np.array([x.value for x in model.splits.at_most.values()])
            asked.append((driver.nodes[-1], np.abs(values - values.round()).max() > 0.01))

    asked = []
    driver = Watched(name, with_block(Counting(root_rounds=0, node_depth=1, node_rounds=1)))
    assert driver.run().bound == pytest.approx(small()[1], abs=1e-6)
    assert any(node.depth == 1 and fractional for node, fractional in asked)
    assert max(node.depth for node in driver.nodes) == 1
    assert set(Counter(node.number for node, _ in asked).values()) == {1}
    assert [job.lazy for job in driver.jobs] == [False]
    assert any("depth" in note for note in driver.notes()) == (name == "gurobi")


@in_tree
@pytest.mark.parametrize("kind", ["cuts", "lazy"])
def test_a_row_given_below_the_root_reaches_the_lp(name, kind):
    milp = _needle(0)[0]
    row = Rows(sparse.csr_array(milp.cost[None]), np.array([140.0]), np.array([np.inf]))
    values = []

    def advise(node):
        values.append(milp.cost @ node.x)
        return Advice(**{kind: row}) if node.depth > 0 and values[-1] < 139 else Advice()

    options = PLAIN[name] | {"NodeLimit" if name == "gurobi" else "limits/nodes": 10}
    with Session(get_solver(need_solver(name)), milp) as session:
        session.solve(Monitor(advise=advise), node_depth=9, lazy=kind == "lazy", options=options)
    assert values[0] < 130 and any(value == pytest.approx(140) for value in values)


@in_tree
def test_cuts_in_the_tree_keep_the_optimum_also_across_processes(name, monkeypatch):
    if name == "gurobi":
        monkeypatch.setattr(sessions, "IN_PROCESS_NONZEROS", 0)
    driver = Watched(name, with_block(Lookahead(root_rounds=0)))
    assert driver.run().bound == pytest.approx(small()[1], abs=1e-6)
    assert driver.cuts.counts["mine"] > 0 < driver.cuts.times["mine"]


@in_tree
def test_a_proposal_becomes_the_solvers_incumbent(name):
    _problem, _optimum, best = small()
    model, offered = with_block(Proposes(make=lambda _: best, root_rounds=0)), []
    assert om.inject(model, best)
    point = Compiled(model).values()
    driver = Watched(
        name, model, offer=offered.append, best_start=lambda: point if offered else None
    )
    driver.run()
    assert offered[0] is best

    milp, planted = _needle(0)  # no solver finds a point of this one by itself
    options = PLAIN[name] | {"NodeLimit" if name == "gurobi" else "limits/nodes": 10}
    with Session(get_solver(name), milp) as session:
        monitor = Monitor(advise=lambda node: Advice(solution=planted if node.depth else None))
        assert session.solve(monitor, node_depth=1, options=options).x == pytest.approx(planted)


@in_tree
def test_the_column_of_highest_priority_is_branched_on(name):
    def fractional_by_depth(priorities):
        seen = {}

        def advise(node):
            seen.setdefault(node.depth, []).append(np.abs(node.x - node.x.round()) > 1e-6)
            return Advice()

        options = PLAIN[name] | {"NodeLimit" if name == "gurobi" else "limits/nodes": 3}
        session.solve(Monitor(advise=advise), node_depth=1, priorities=priorities, options=options)
        return seen[0][-1], seen[1][0]

    with Session(get_solver(need_solver(name)), _needle(0)[0]) as session:
        at_root, below = fractional_by_depth(None)
        passed_over = np.flatnonzero(at_root & below)[:2]
        assert len(passed_over) == 2
        for j in passed_over:
            assert not fractional_by_depth((np.arange(70) == j).astype(int))[1][j]


def test_cbc_branches_on_the_highest_priority():
    """The last three columns are an odd cycle, and branching there ends the search at once."""
    cycles = 7
    cycle = np.array([[1.0, 1, 0], [0, 1, 1], [1, 0, 1]])
    matrix = sparse.csr_array(sparse.block_diag([cycle] * cycles))
    last = np.arange(3 * cycles) >= 3 * cycles - 3
    ones = np.ones(3 * cycles)
    milp = Milp(ones, 0.0, Rows(matrix, ones, np.where(last, 1, np.inf)), 0 * ones, ones, ones > 0)
    with Session(get_solver(need_solver("cbc")), milp) as session:
        early, late = (
            session.solve(priorities=first.astype(int), options=PLAIN["cbc"])
            for first in (last, ~last)
        )
    assert early.stop == late.stop == "infeasible"
    assert early.nodes < late.nodes


def test_priorities_come_from_blocks_and_suffixes():
    class Arcs(Empty):
        def priorities(self, b, model, problem):
            yield model.topology.arc, 2.5
            yield model.topology.used[1], -1

    model = with_block(Arcs())
    model.priority = pyo.Suffix(direction=pyo.Suffix.EXPORT)
    model.priority[model.splits.always[0]] = 9
    driver = Watched("scip", model)
    driver.run()
    rank = {v.name: r for v, r in zip(driver.compiled.variables, driver.jobs[0].priorities)}
    names = ["topology.used[1]", "splits.always[1]", "topology.arc[0,0,1]", "splits.always[0]"]
    assert [rank[name] for name in names] == [0, 1, 2, 3]
    assert not driver.notes()
    assert "takes no branching priorities" in Watched("highs", model).notes()[0]


def test_the_count_of_cuts_is_limited():
    counts = []
    for block in (Lookahead(), Lookahead(max_cuts=1), Lookahead(root_rounds=2)):
        driver = Watched("highs", with_block(block))
        driver.cut_relaxation(Job(driver.compiled.milp))
        counts.append(driver.cuts.counts["mine"])
    assert counts[0] > 2 and counts[1:] == [1, 2]


def test_a_cut_that_removes_the_start_is_refused_unless_it_is_dominance():
    class Wrong(Empty):
        def strengthen(self, b, model, problem):
            yield model.flow.mismatch >= 0.9

    _problem, _, best = small()
    model = with_block(Wrong())
    assert om.inject(model, best)
    driver = Watched("highs", model)
    with pytest.raises(om.FormulationError, match="`strengthen` of block 'mine' removes the start"):
        driver.run(start=driver.compiled.values())


@pytest.mark.parametrize(
    ("block", "message"),
    [
        (Silent(node_depth=-1), "sets node_depth to -1"),
        (Silent(max_cuts="many"), "sets max_cuts to 'many'"),
        (Proposes(make=lambda values: values), "must return a Diagram or None, not list"),
        (Empty(priorities=lambda b, model, problem: [model.topology.used]), "must give pairs"),
        (Empty(strengthen=lambda b, model, problem: ["x <= 1"]), "cut of block 'mine'"),
    ],
)
def test_a_faulty_block_is_named(block, message):
    with pytest.raises(om.FormulationError, match=message):
        Watched("highs", with_block(block)).run()


def test_highs_may_be_called_from_its_own_callback():
    milp, values = Compiled(with_block(Empty())).milp, []
    plugin = get_solver("highs")

    def check(x):
        fixed = replace(milp, lower=np.where(milp.integer, x.round(), milp.lower))
        values.append(plugin.solve(Job(fixed), Monitor()).stop)

    outcome = plugin.solve(Job(milp, threads=2), Monitor(incumbent=check))
    assert outcome.bound == pytest.approx(small()[1], abs=1e-6)
    assert set(values) == {"finished"}
