"""What `solve` reports under rules and objectives."""

import numpy as np
import pytest

import oddmodels as om
from oddmodels import exact, objectives, rules
from oddmodels.exact.ruled import enumeration, prove
from oddmodels.exact.ruled.search import LAGRANGIAN, LAGRANGIAN_BY_SAMPLE
from oddmodels.ledger import run_alone
from tests.cases import bundled, noise
from tests.needs import need_shared


def biased(skeleton, limit, samples=200):
    """The class follows the first feature, and so does the group."""
    random = np.random.default_rng(0)
    X = random.integers(8, size=(samples, 3))
    y, group = (X[:, 0] + random.normal(size=(2, samples)) > 3.5).astype(int)
    return om.Problem(X, y, skeleton, rules=[rules.statistical_parity(group, limit)])


def effort_of(engine, problem):
    efforts = []
    ledger = run_alone(lambda problem, ledger, _: engine(problem, ledger, efforts.append), problem)
    assert ledger.proven
    return sum(efforts)


@pytest.mark.parametrize(
    ("name", "depth", "errors"), [("mammographic-mass", 2, 386), ("pima-indians-diabetes", 3, 210)]
)
def test_published_fair_trees_are_proven(name, depth, errors):
    need_shared("data", "uci")
    from benchmarks.data import grouped

    X, y, group = grouped(name)
    parity = rules.statistical_parity(group, 0.02)
    ledger = run_alone(prove, om.Problem(X, y, om.Skeleton.tree(depth), alpha=0, rules=[parity]))
    assert ledger.proven
    assert ledger.objective == pytest.approx(errors / len(y))


def test_a_price_is_the_slope_of_the_optimum_and_only_a_binding_rule_has_one():
    tight, loose, free = (om.solve(biased("1-2", v), time_limit=600) for v in (0.1, 0.4, 1))
    assert tight.status == loose.status == free.status == "optimal"
    (price,) = tight.prices.values()
    assert price == pytest.approx((tight.objective - loose.objective) / 0.3, rel=0.5)
    assert not free.prices


def test_where_no_proof_is_in_reach_the_bound_is_priced_and_says_so():
    problem = biased("1-2-4-4-4", 0.02, 400).replace(alpha=0.001)
    ours, plain = (run_alone(engine, problem, effort=1e8) for engine in (prove, exact.prove))
    assert not ours.proven
    assert ours.best_claim.source in (LAGRANGIAN, LAGRANGIAN_BY_SAMPLE)
    assert plain.bound + 0.1 < ours.bound < ours.objective


def test_rules_that_only_ban_and_cap_cost_no_more_than_the_plain_search():
    problem = noise(60, "1-2-2", alpha=0.01)
    limited = problem.replace(rules=[rules.banned_features([0]), rules.node_budget(5)])
    assert effort_of(prove, limited) <= effort_of(exact.prove, problem)


def test_infeasibility_is_proven_where_single_samples_could_meet_the_rules():
    floors = [rules.min_recall(label, 0.95) for label in (0, 1)]
    assert run_alone(prove, noise(40, "1-2-2", rules=floors)).status == "infeasible"


def test_a_refused_diagram_still_ends_the_search():
    def engine(problem, ledger, spend):
        ledger.feasibility = lambda routing, objective: False
        prove(problem, ledger, spend)

    problem = biased("1-2", 0.1)
    refusing = run_alone(engine, problem)
    assert refusing.diagram is None
    assert refusing.bound == pytest.approx(run_alone(prove, problem).objective)


def test_threads_give_the_same_proof():
    problem = bundled("iris", "1-2-2", 2, objective=objectives.worst_class())
    one, two = (run_alone(prove, problem, threads=threads) for threads in (1, 2))
    assert two.proven
    assert two.objective == pytest.approx(one.objective)


def test_an_enumeration_that_would_not_fit_is_not_begun(monkeypatch):
    problem = om.Problem(np.eye(4), [0, 1, 1, 0], "1-2", alpha=0, rules=[rules.feature_budget(1)])
    optimum = run_alone(prove, problem).objective
    monkeypatch.setattr(enumeration, "MOST_BYTES", 0)
    ledger = run_alone(prove, problem)
    assert ledger.bound < optimum - 1e-3
    assert "too large to enumerate" in ledger.figures.notes[0]
