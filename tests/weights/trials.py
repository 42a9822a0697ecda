"""
Whole weights against repeated samples, on random tiny problems.

``python -m tests.weights.trials 20`` runs 20 seeds of every task, rule and objective.
"""

import math
import sys
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest

from oddmodels import InputError, Leaf, Node, Problem, RegressionProblem, objectives, rules, solve
from oddmodels.testing.brute_force import all_splits, brute_force
from tests.regression.enumeration import least_loss

RULES = {
    "banned_features": lambda rng: (["size"],),
    "conditional_parity": lambda rng: ("group", "stratum", rng.choice([0.1, 0.4]), "b"),
    "equal_opportunity": lambda rng: ("group", rng.choice([0.1, 0.4]), "b"),
    "equalised_odds": lambda rng: ("group", rng.choice([0.1, 0.4]), "b"),
    "feature_budget": lambda rng: (1,),
    "fixed_split": lambda rng: (0, "size", rng.choice([1.5, 3])),
    "max_errors": lambda rng: (rng.choice([4, 6]),),
    "max_merges": lambda rng: (0,),
    "max_share": lambda rng: ("b", rng.choice([0.2, 0.35])),
    "min_precision": lambda rng: ("b", rng.choice([0.7, 0.9])),
    "min_recall": lambda rng: ("b", rng.choice([0.7, 0.9])),
    "min_support": lambda rng: (rng.choice([0.6, 7]),),
    "monotone": lambda rng: ("size", rng.choice(["increasing", "decreasing"])),
    "node_budget": lambda rng: (1,),
    "ordered_features": lambda rng: (),
    "predictive_equality": lambda rng: ("group", rng.choice([0.1, 0.4]), "b"),
    "statistical_parity": lambda rng: ("group", rng.choice([0.05, 0.2]), "b"),
}
OBJECTIVES = {
    "f_score": lambda rng: ("b", rng.choice([0.5, 1, 2])),
    "feature_costs": lambda rng: ({"size": 0.1, "colour": 0.03},),
    "path_length": lambda rng: (0.07,),
    "split_size": lambda rng: (0.03,),
    "worst_class": lambda rng: (),
    "worst_group": lambda rng: ("group",),
}
_OF_SHAPE = ["banned_features", "feature_budget", "max_merges", "min_support", "node_budget"]
_OF_SHAPE += ["ordered_features"]
_OF_PREDICTIONS = [
    "conditional_parity",
    "max_share",
    "statistical_parity",
    "fixed_split",
    "monotone",
]
#: Each task with each rule and objective that it takes. "plain" is neither.
SETTINGS = [
    *(("classes", name) for name in ["plain", "balanced", "cost_matrix", *RULES, *OBJECTIVES]),
    *(("decisions", name) for name in ["plain", *_OF_SHAPE, *_OF_PREDICTIONS]),
    *(("decisions", name) for name in ["feature_costs", "path_length"]),
    *((loss, name) for loss in ("squared", "absolute") for name in ["plain", *_OF_SHAPE]),
]


def samples(rng):
    """Ten samples with weights from 0 to 3. Those of weight 0 hold values that no other has."""
    weights = rng.permutation([0, 0, 1, 1, 1, 1, 1, 2, 2, 3])
    present, absent = np.flatnonzero(weights), np.flatnonzero(weights == 0)
    table = pd.DataFrame(
        {
            "size": rng.choice([1, 2, 3, 4, 5, np.nan], 10),
            "colour": rng.choice(["red", "tan"], 10),
            "label": rng.choice(["a", "b"], 10),
            "group": rng.choice(["f", "m"], 10),
            "stratum": rng.choice([0, 1], 10),
            "a": rng.integers(-3, 4, 10) * 1.0,
            "b": rng.integers(-3, 4, 10) * 1.0,
        }
    )
    # Each group needs both classes, or its rates are undefined.
    table.loc[present[:4], ["label", "group"]] = [[k, g] for k in "ab" for g in "fm"]
    table.loc[absent[0], ["size", "colour", "label", "group", "b"]] = 2.5, "new", "A", "x", 1e9
    return table, weights


def stated(task, name, seed, table, weights=None):
    rng = np.random.default_rng([seed, 1])
    X, skeleton = table[["size", "colour"]], str(rng.choice(["1-2", "1-1-1"]))
    settings = {"sample_weight": weights, "attributes": table[["group", "stratum"]]}
    settings |= {"split_cost": 0.01}
    if name in RULES:
        settings["rules"] = [getattr(rules, name)(*RULES[name](rng))]
    elif name in OBJECTIVES:
        settings["objective"] = getattr(objectives, name)(*OBJECTIVES[name](rng))
    elif name == "balanced":
        settings["class_weight"] = "balanced"
    elif name == "cost_matrix":
        settings["cost_matrix"] = {("b", "a"): 2.5}
    if task == "classes":
        return Problem(X, table["label"], skeleton, **settings)
    if task == "decisions":
        return Problem.from_costs(X, table[["a", "b"]], skeleton, **settings)
    return RegressionProblem(X, table["b"], "1-2", loss=task, **settings)


def best_regression(problem):
    """The optimum on the skeleton 1-2, over all trees, with the best value at each exit."""
    y, weights, power = problem.target, problem.sample_weight, 1 + (problem.loss.name == "squared")
    constant, best = least_loss(y, weights, power), 1.0
    splits = [split for split in all_splits(problem) if len(set(split.is_positive(problem.X))) > 1]
    for root, *below in product(splits, [None, *splits], [None, *splits]):
        nodes = {v: Node(split, Leaf(0), Leaf(1)) for v, split in enumerate(below, 1) if split}
        nodes[0] = Node(root, *(v if v in nodes else Leaf(v - 1) for v in (1, 2)))
        routing = problem.route(diagram := problem.diagram(nodes))
        exits = [some for (u, side), some in routing.rows.items() if u or not below[side]]
        loss = sum(least_loss(y[some], weights[some], power) for some in exits)
        if (value := loss / constant + 0.01 * len(nodes)) < best and problem.meets_rules(diagram):
            best = value
    return best


def proven_optimum(problem):
    result = solve(problem, time_limit=600)
    assert result.status in ("optimal", "infeasible")
    return math.inf if result.diagram is None else result.objective


def trial(task, name, seed, **options):
    """Check one problem. Returns its outcome, and whether ignoring the weights would show."""
    table, weights = samples(np.random.default_rng(seed))
    copies = table.loc[table.index.repeat(weights)].reset_index(drop=True)
    weighted, repeated = stated(task, name, seed, table, weights), stated(task, name, seed, copies)
    assert weighted.schema == repeated.schema
    assert weighted.classes == repeated.classes or weighted.loss

    best = best_regression if weighted.loss else lambda problem: brute_force(problem)[0]
    if weighted.rule_rows.read_thresholds:  # tests/knowledge holds `solve` to its own brute force
        best = proven_optimum
    optimum = best(repeated)
    assert best(weighted) == pytest.approx(optimum, abs=1e-7)

    # For regression under most rules only a solver has a proof, and a slow one.
    is_provable = not weighted.loss or name in ("plain", "node_budget")
    search = {} if is_provable else {"solver": None, "iterations": 2000}
    result = solve(weighted, time_limit=600, **search, **options)
    if result.diagram is None:
        assert result.status == "infeasible" and optimum == math.inf
        return result.status, False
    assert result.status == "optimal" or not is_provable
    assert result.bound - 1e-7 <= optimum <= result.objective + 1e-7

    diagram = result.diagram
    assert repeated.objective(diagram) == pytest.approx(result.objective, abs=1e-7)
    assert repeated.slack(diagram) == pytest.approx(result.slack)
    assert repeated.with_counts(diagram).counts == diagram.counts
    assert (result.rows, result.errors) == (len(copies), repeated.errors(diagram))
    unweighted = stated(task, name, seed, table[weights > 0])
    differs = abs(unweighted.objective(diagram) - result.objective) > 1e-7
    outcome = result.status if result.objective < optimum + 1e-7 else "above the optimum, unproven"
    return outcome, differs or min(unweighted.slack(diagram).values(), default=0) < 0


if __name__ == "__main__":
    tally = Counter()
    for seed in range(int(sys.argv[1])):
        for task, name in SETTINGS:
            try:
                status, matters = trial(task, name, seed)
            except (AssertionError, InputError) as error:
                status, matters = "wrong", False
                print(task, name, seed, repr(error), flush=True)
            tally.update({status: 1, "of which weights matter": matters})
    print(dict(tally))
