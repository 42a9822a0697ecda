"""The heuristics under costs of either sign, objectives of one's own, and rules on any term."""

import math

import numpy as np
import pytest

from benchmarks.data import whole
from oddmodels import objectives
from oddmodels.core import Problem, Skeleton
from oddmodels.core.ranks import Ranks
from oddmodels.runtime.effort import unmetered
from tests.needs import need_shared
from tests.truth import as_drawing, as_problem, random_case, truth
from tests.warmstart.problems import noisy_problem, parity
from warmstart.budget import Budget
from warmstart.construction import Construction
from warmstart.greedy import greedy
from warmstart.oblique.scaling import Scaling
from warmstart.oblique.worker import ObliqueWorker
from warmstart.search import LocalSearch
from warmstart.search.annealer import Annealer, Tables

both = pytest.mark.parametrize("splits", ["axis", "oblique"])
SHAPES = {
    "axis": {"rows": (5, 7)},
    "oblique": {"oblique": True, "rows": (4, 5), "skeletons": ("1-1", "1-2", "1-1-1", 2)},
}
ITERATIONS = {"axis": 10_000, "oblique": 120}


@both
@pytest.mark.parametrize("kind", [{"objective": "costs"}, {"objective": True}, {"rules": 2}])
def test_nearly_all_tiny_problems_are_solved_and_none_is_misjudged(splits, kind):
    missed = 0
    for seed in range(12):
        case = random_case(seed, **SHAPES[splits], **kind)
        best = truth(case).optimum
        budget = Budget(iterations=ITERATIONS[splits], stagnation=False, target=best + 1e-9)
        if best < math.inf:
            found = LocalSearch().run(as_problem(case), budget)
            missed += found.objective > best + 1e-9
            if found.diagram:
                assert case.allows(drawing := as_drawing(case, found.diagram))
                assert case.value(drawing) == pytest.approx(found.objective)
    assert missed <= 2


def test_the_annealer_values_diagrams_as_the_definition_does():
    # `run` judges each diagram again, which would hide a fault here as a poorer result.
    checked = 0
    for seed in range(40):
        case = random_case(seed, rules=1, objective=True)
        problem = as_problem(case)
        annealer, seen = Annealer(Tables(problem, Ranks(problem.X), 8, unmetered), True, 0), None
        while not annealer.advance(5_000, 500, -math.inf):
            if annealer.best is not seen:
                seen, checked = annealer.best, checked + 1
                assert case.allows(drawing := as_drawing(case, seen.build()))
                assert case.value(drawing) == pytest.approx(seen.objective)
    assert checked > 40


def test_the_oblique_search_values_diagrams_as_the_definition_does():
    checked = 0
    for seed in range(20):
        case = random_case(seed, rules=1, objective=True, **SHAPES["oblique"])
        scaling = Scaling.fit(as_problem(case), unmetered)
        worker = ObliqueWorker(scaling, "0", False)
        for iterations in range(1, 6):
            worker.advance(1, iterations, -math.inf)
            working = worker._working
            working.adopt(working.nodes())
            found = scaling.read(working)
            assert (found is not None) == working.feasible
            if found:
                checked += 1
                value = case.value(as_drawing(case, found[0]))
                assert scaling.objective(working.score) == pytest.approx(value)
    assert checked > 20


@both
@pytest.mark.parametrize(
    "goal",
    [
        objectives.worst_class(),
        objectives.f_score(1, beta=3),
        objectives.feature_costs({2: 0.3}),
        objectives.path_length(0.15),
    ],
    ids=str,
)
def test_an_objective_steers_the_search_away_from_the_fewest_errors(splits, goal):
    data = noisy_problem(300, 5)
    y = data.y & (data.X[:, 3] > -0.5)
    plain = Problem(data.X, y, "1-2-2", splits=splits, alpha=0)
    problem, budget = plain.replace(objective=goal), Budget(iterations=ITERATIONS[splits])
    blind = LocalSearch().run(plain, budget).diagram
    assert LocalSearch().run(problem, budget).objective < problem.objective(blind) - 0.005


@pytest.mark.parametrize("build", [greedy, Construction()], ids=["greedy", "construction"])
def test_lowering_each_row_s_costs_alike_changes_no_construction(build):
    data = noisy_problem(200)
    costs = 1.0 - np.eye(2)[data.y]
    shift = np.random.default_rng(0).integers(9, size=(200, 1))
    plain, lowered = (Problem.from_costs(data.X, c, "1-2") for c in (costs, costs - shift))
    assert lowered.objective(build(lowered)) == pytest.approx(
        plain.objective(build(plain)) - shift.mean()
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_split_that_is_best_at_no_price_of_the_rule_is_found(seed):
    # The optimum, as proven by STreeD, gives 110 rows their minority label to stay within the rule.
    need_shared("data", "uci")
    X, y = whole("mammographic-mass")
    columns = [
        x > level
        for x in np.delete(X, 1, axis=1).T
        for level in np.unique(np.quantile(x, [0.25, 0.5, 0.75], method="lower"))
        if level < x.max()
    ]
    fair = [parity(X[:, 1] >= 55, 0.02)]
    problem = Problem(np.transpose(columns), y > y.min(), Skeleton.tree(2), alpha=0, rules=fair)
    budget = Budget(iterations=150_000, stagnation=False, target=386 / len(y))
    assert problem.errors(LocalSearch().run(problem, budget, seed=seed).diagram) == 386
