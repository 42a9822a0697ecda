"""The public suites catch broken blocks, whatever those declare, and pass sound ones."""

import pyomo.environ as pyo
import pytest
from sklearn.metrics import f1_score

import oddmodels as om
from formulations.objective import total_cost
from formulations.odd import Flow
from formulations.soct import Score
from formulations.threshold import CapacityFlow, PathCuts, ThresholdSplits
from oddmodels import objectives
from oddmodels.testing import check_formulation, check_objective, tiny_problem


def forbids_merges(b, model, problem):
    skeleton, arc = problem.skeleton, model.topology.arc

    @b.Constraint(skeleton.nodes[1:])
    def one_parent(b, v):
        return sum(arc[u, side, v] for u, side in skeleton.parents(v)) <= 1


def has_no_merge(diagram, problem):
    inner = [v for node in diagram.nodes.values() for v in node.targets if isinstance(v, int)]
    return len(inner) == len(set(inner))


def forbids_passing(b, model, problem):
    t = om.terms(model)

    @b.Constraint(problem.skeleton.nodes[1:])
    def really_splits(b, v):
        return sum(t.tests[v, j] for j in problem.features) >= t.used[v]


def at_most_five_nodes(b, model, problem):
    b.row = pyo.Constraint(expr=sum(model.topology.used.values()) <= 5)


def charges_nodes_twice(b, model, problem):
    nodes = sum(cost * model.topology.used[v] for v, cost in enumerate(problem.node_cost))
    b.total = pyo.Objective(expr=total_cost(model, problem) + nodes)


def forgets_the_last_row(b, model, problem):
    t, last = om.terms(model), problem.rows[-1]
    own = sum(c * t.predicts[last, label] for c, label in zip(problem.cost[last], problem.classes))
    b.total = pyo.Objective(expr=total_cost(model, problem) - own)


def charges_features(b, model, problem):
    uses = sum(om.terms(model).uses[j] for j in problem.features)
    b.total = pyo.Objective(expr=total_cost(model, problem) + 0.1 * uses)


class DropsAConstraint(CapacityFlow):
    def build(self, b, model, problem):
        super().build(b, model, problem)
        next(iter(b.split_allows.values())).deactivate()


class Overeager(PathCuts):
    def separate(self, b, model, problem):
        for (i, _), claim in b.gets.items():
            if i == 0 and claim.value > 0.5:
                yield claim <= 0
        yield from super().separate(b, model, problem)


class TooStrong(PathCuts):
    """Silent on every real diagram, so only its cuts at other points show the fault."""

    def separate(self, b, model, problem):
        if cuts := list(super().separate(b, model, problem)):
            yield from [*cuts, sum(model.topology.used.values()) <= 3]


class Mirrored(Flow):
    def visits(self, b, model, problem):
        return lambda i, v: b.side[i, v, 0]


class Loose(Score):
    def build(self, b, model, problem):
        super().build(b, model, problem)
        for row in b.where_it_ends.values():
            row.set_value(row.expr.args[0] <= row.expr.args[1])


BROKEN = {
    "forbids merges": (om.odd_threshold(), "new", forbids_merges, "'new' refuses"),
    "forbids passing": (om.odd_threshold(), "new", forbids_passing, "'new' refuses"),
    "limits large diagrams": (om.odd_threshold(), "new", at_most_five_nodes, "'new' refuses"),
    "drops a data row": (om.odd_threshold(), "objective", forgets_the_last_row, "model values"),
    "drops a constraint": (om.odd_threshold(), "flow", DropsAConstraint, "model values"),
    "wrong objective": (om.odd_threshold(), "objective", charges_nodes_twice, "model values"),
    "invalid cut": (om.odd_benders(), "flow", Overeager, "cut of 'flow'"),
    "invalid cut elsewhere": (om.odd_benders(), "flow", TooStrong, "cut of 'flow' removes"),
    "wrong term": (om.odd(), "flow", Mirrored, r"term visits\[.*differs"),
    "term that is only a bound": (om.soct(), "score", Loose, "term predicts"),
}


@pytest.mark.parametrize(
    ("fault", "restricts"),
    [
        *((fault, restricts) for fault in list(BROKEN)[:-3] for restricts in (False, True)),
        *(pytest.param(fault, False, marks=pytest.mark.slow) for fault in list(BROKEN)[-3:]),
    ],
)
def test_a_broken_block_is_caught(fault, restricts, monkeypatch):
    base, slot, block, message = BROKEN[fault]
    monkeypatch.setattr(block, "restricts", restricts, raising=False)
    change = base.add if slot == "new" else base.replace
    with pytest.raises(AssertionError, match=message):
        check_formulation(
            change(**{slot: block() if isinstance(block, type) else block}), problems=2
        )


def test_a_block_without_assign_raises_no_alarm():
    class Silent(ThresholdSplits):
        assign = None

    check_formulation(om.odd_threshold().replace(splits=Silent()), problems=1)


def test_a_restriction_passes_with_its_own_predicate_alone():
    mine = om.odd_threshold().add(tree=forbids_merges)
    check_formulation(mine, problems=1, allows=has_no_merge)
    with pytest.raises(AssertionError, match="'tree' refuses"):
        check_formulation(mine, problems=1, allows=lambda diagram, _: True)
    with pytest.raises(AssertionError, match="holds the forbidden"):
        check_formulation(om.odd_threshold(), problems=1, allows=has_no_merge)


def test_an_objective_block_must_amount_to_the_stated_objective():
    mine, small = om.odd_threshold().replace(objective=charges_features), [tiny_problem(1, rows=5)]
    check_formulation(mine, problems=small, objective=objectives.feature_costs(0.1))
    with pytest.raises(AssertionError, match="model values"):
        check_formulation(mine, problems=small, objective=objectives.feature_costs(0.2))


def test_the_stock_objective_block_follows_the_problem():
    small = [tiny_problem(1, rows=5)]
    check_formulation(om.odd_threshold(), problems=small, objective=objectives.worst_class())


def test_an_objective_is_held_to_its_plain_statement():
    def value(diagram, problem, label="a"):
        wanted = problem.y == problem.class_index(label)
        return 1 - f1_score(wanted, diagram.predict(problem.X) == label)

    one = {"formulations": ["odd-threshold"], "problems": 1}
    check_objective(objectives.f_score("a"), value, **one)
    with pytest.raises(AssertionError, match="disagree"):
        check_objective(objectives.f_score("b"), value, **one)
    with pytest.raises(AssertionError, match="no problem"):
        check_objective(objectives.path_length(0), **one | {"problems": [tiny_problem(0)]})
