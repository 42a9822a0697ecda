"""Each built-in rule against a plain recount, and against brute force in each formulation."""

import numpy as np
import pytest

from oddmodels import rules
from oddmodels.testing import check_rule
from tests.cases import PRESETS


def said(diagram, problem, label="b"):
    return diagram.predict(problem.X) == label


def truly(problem, label="b"):
    return problem.y == problem.classes.index(label)


def spread(diagram, problem, among=True):
    group, hits = problem.column("group"), said(diagram, problem)
    rates = [hits[rows].mean() for g in (0, 1) if (rows := (group == g) & among).any()]
    return max(rates, default=0) - min(rates, default=0) - 1e-9


def recall_and_false_alarm(diagram, problem):
    return spread(diagram, problem, truly(problem)), spread(diagram, problem, ~truly(problem))


def features(diagram):
    return {j for node in diagram.nodes.values() for j in node.split.features}


def supports(diagram, problem):
    routing = diagram.route(problem.X)
    return [len(routing.rows_at(v)) for v in diagram.nodes]


CASES = {
    "parity": (rules.statistical_parity("group", 0.1, "b"), lambda d, p: spread(d, p) <= 0.1),
    "conditional": (
        rules.conditional_parity("group", "stratum", 0.1, "b"),
        lambda d, p: all(spread(d, p, p.column("stratum") == s) <= 0.1 for s in (0, 1)),
    ),
    "opportunity": (
        rules.equal_opportunity("group", 0.1, "b"),
        lambda d, p: recall_and_false_alarm(d, p)[0] <= 0.1,
    ),
    "equality": (
        rules.predictive_equality("group", 0.1, "b"),
        lambda d, p: recall_and_false_alarm(d, p)[1] <= 0.1,
    ),
    "odds": (
        rules.equalised_odds("group", 0.1, "b"),
        lambda d, p: max(recall_and_false_alarm(d, p)) <= 0.1,
    ),
    "nodes": (rules.node_budget(1), lambda d, p: len(d.nodes) <= 1),
    "features": (rules.feature_budget(1), lambda d, p: len(features(d)) <= 1),
    "banned": (rules.banned_features(["x0"]), lambda d, p: 0 not in features(d)),
    "support": (rules.min_support(6), lambda d, p: min(supports(d, p), default=6) >= 6),
    "recall": (rules.min_recall("b", 1), lambda d, p: said(d, p)[truly(p)].all()),
    "precision": (rules.min_precision("b", 1), lambda d, p: np.all(truly(p)[said(d, p)])),
}


@pytest.mark.parametrize("name", CASES)
def test_rule(name):
    check_rule(*CASES[name], formulations=["odd-threshold", "soct"], problems=1)


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("formulation", PRESETS)
def test_rule_on_every_formulation_that_accepts_it(name, formulation):
    refuses = (name in ("features", "banned") and formulation in ("soct", "oct-h")) or (
        name == "support" and "benders" in formulation
    )
    if refuses:
        with pytest.raises(AssertionError, match="no problem"):
            check_rule(*CASES[name], formulations=[formulation], problems=1)
    else:
        check_rule(*CASES[name], formulations=[formulation], problems=2, seed=50)


def test_a_start_does_not_make_highs_lose_the_optimum():
    check_rule(*CASES["banned"], formulations=["odd-benders"], problems=2, seed=50)
