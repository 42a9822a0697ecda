"""An infeasible result names the rules and blocks that cannot hold together."""

import json
import pickle
import threading

import pyomo.environ as pyo
import pytest

import oddmodels as om
from formulations.odd import Topology
from oddmodels import rules
from oddmodels.cli import main
from tests.solving.conflicts import run_trial

X, y = [[0, 5], [1, 3], [2, 4], [3, 1], [4, 2], [5, 0]], list("aabbcc")
RECALL = [rules.min_recall(label, 1) for label in "abc"]
NAMES = [f"min_recall(label={label!r}, level=1)" for label in "abc"]
PROBLEM = om.Problem(X, y, "1-2", rules=[RECALL[0], rules.feature_budget(1), *RECALL[1:]])


def one_node(b, model, problem):
    b.cap = pyo.Constraint(expr=sum(model.topology.used.values()) <= 1)


def harmless(b, model, problem):
    b.cap = pyo.Constraint(expr=sum(model.topology.used.values()) <= 2)


def test_random_conflicts_are_the_smallest():
    trials = [run_trial(seed) for seed in range(24)]
    assert not {trial.seed: trial.faults for trial in trials if trial.faults}
    seen = {trait for trial in trials for trait in trial.traits}
    assert {"a conflict of 2", "a conflict of 3", "a block is in the conflict"} <= seen


def test_rules_are_named_in_the_problems_order_and_everywhere():
    result = om.solve(PROBLEM.replace(skeleton="1"))
    assert (result.status, result.conflict) == ("infeasible", tuple(NAMES))
    words = f"No diagram meets {NAMES[0]}, {NAMES[1]} and {NAMES[2]} together"
    assert words in result.summary()
    assert json.loads(json.dumps(result.to_dict()))["conflict"] == NAMES
    assert pickle.loads(pickle.dumps(result)).conflict == result.conflict
    with pytest.raises(om.InfeasibleError, match="together"):
        result.predict(X)
    assert om.solve(PROBLEM).conflict == ()


def test_blocks_come_after_the_rules():
    result = om.solve(PROBLEM, om.odd_threshold().add(mild=harmless, cap=one_node))
    assert result.conflict == (*NAMES, "cap")


def test_a_block_that_another_needs_stays_in():
    def counting(b, model, problem):
        b.nodes = pyo.Var()
        b.link = pyo.Constraint(expr=b.nodes == sum(model.topology.used.values()))

    def limiting(b, model, problem):
        b.cap = pyo.Constraint(expr=model.counter.nodes <= 1)

    formulation = om.odd_threshold().add(counter=counting, mild=harmless, limit=limiting)
    assert om.solve(PROBLEM, formulation).conflict == (*NAMES, "counter", "limit")


@pytest.mark.parametrize(("cap", "named"), [(1, ("topology",)), (3, ("cap",))])
def test_a_subclass_is_named_only_for_what_it_adds(cap, named):
    class Capped(Topology):
        def build(self, b, model, problem):
            super().build(b, model, problem)
            b.cap = pyo.Constraint(expr=sum(b.used.values()) <= cap)

    formulation = om.odd_threshold().replace(topology=Capped())
    formulation = formulation.add(cap=one_node) if cap > 1 else formulation
    assert om.solve(PROBLEM, formulation).conflict == (*NAMES, *named)


def test_the_constraints_added_to_a_built_model_are_named_and_stay_active():
    model = om.odd_threshold().build(PROBLEM)
    model.mild = pyo.Constraint(expr=sum(model.topology.used.values()) <= 2)
    model.few = pyo.Constraint(expr=sum(model.topology.used.values()) <= 1)
    assert om.solve(model, time_limit=600).conflict == (*NAMES, "few")
    assert model.few.active and all(row.active for row in model.rules.row.values())


def test_a_stopped_search_names_everything_and_says_so():
    stop = threading.Event()

    def stop_at_the_end(progress):
        if progress.phase == "verify":
            stop.set()

    result = om.solve(PROBLEM.replace(skeleton="1"), stop=stop, progress=stop_at_the_end)
    assert len(result.conflict) == 4 and "smaller conflict may exist" in result.notes[-1]


def test_the_command_line_names_them(capfd):
    demands = [
        "node_budget(nodes=0)",
        *(f"min_recall(label='{c}', level=1)" for c in ("setosa", "virginica")),
    ]
    assert main(["fit", "iris", *(word for rule in demands for word in ("--rules", rule))]) == 3
    out, err = capfd.readouterr()
    assert (
        "conflict   No diagram meets node_budget(nodes=0), min_recall" in out and "together" in err
    )
