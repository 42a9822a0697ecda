"""The search against two enumerations that know nothing of its bounds."""

import math
from unittest import mock

import numpy as np
import pytest

from oddmodels.core import Leaf, Node, Problem, Skeleton, Split
from oddmodels.exact import ExactSearch, attempt, engine, memory, prove, table, worker
from oddmodels.exact.subtrees import reoptimised
from oddmodels.ledger import Ledger, run_alone
from oddmodels.runtime.effort import unmetered
from tests.exact.enumeration import least_by_size, random_problem
from tests.truth import as_problem, random_case, truth

NARROW = ["1", "1-1", "1-2", "1-3", "1-1-1", "1-2-1", "1-1-2", "1-1-1-1", 1, 2]
WIDE = [
    "1-2-4-4-4",
    "1-2-2",
    "1-2-1-2",
    "1-2-1-1-1",
    "1-1-2-2",
    "1-2-3",
    "1-2-2-1",
    "1-1-1-2",
    3,
    4,
]


def proof(problem, most_nodes, incumbent=math.inf, threads=1):
    ledger = Ledger(problem, threads=threads)
    ledger.most_nodes, ledger.objective = most_nodes, incumbent
    prove(problem, ledger, unmetered)
    return ledger


def both_methods():
    """Small data goes to the pairs. The second turn sends it to the sweep."""
    yield
    with mock.patch.object(table, "_FEW_SPLITS", -1):
        yield


def check_sizes(problem, largest, threads=1):
    largest = min(largest, len(problem.skeleton.nodes))
    least = np.array(least_by_size(problem, largest))
    for _ in both_methods():
        best = check_against(least, problem, threads)
    return best


def check_against(least, problem, threads):
    """Each size's least cost is found, and so is the optimum from any incumbent."""
    largest = len(least) - 1
    prices = np.append(0, np.cumsum(problem.node_cost))
    search = ExactSearch(problem, unmetered, threads=threads)
    for size, expected in enumerate(least):
        bound, nothing = search.least(size, 0.8 * expected)
        assert nothing is None
        assert 0.8 * expected <= bound <= expected + 1e-9
        cost, diagram = search.least(size)
        assert cost == pytest.approx(expected, abs=1e-9)
        assert problem.objective(diagram) - prices[len(diagram.nodes)] == pytest.approx(cost)
        assert problem.place(diagram) == diagram
        assert len(diagram.nodes) <= size

    optimum = min(least + prices[: largest + 1])
    for incumbent in (math.inf, optimum + 1e-7, optimum):
        ledger = proof(problem, largest, incumbent, threads)
        assert ledger.proven
        assert ledger.objective == pytest.approx(optimum, abs=1e-9)
        assert np.all(ledger.sizes[: largest + 1] <= least + 1e-9)
    return diagram


@pytest.mark.parametrize("costs", [False, "costs"])
def test_optimum_equals_brute_force(costs):
    for seed in range(15):
        case = random_case(seed, rules=0, objective=costs)
        ledgers = [run_alone(prove, as_problem(case)) for _ in both_methods()]
        expected = ("optimal", pytest.approx(truth(case).optimum, abs=1e-9))
        assert [(ledger.status, ledger.objective) for ledger in ledgers] == [expected] * 2, seed


@pytest.mark.parametrize("seeds", [range(10), pytest.param(range(10, 30), marks=pytest.mark.slow)])
def test_up_to_six_nodes(seeds):
    for seed in seeds:
        check_sizes(random_problem(seed, WIDE, (10, 18), (2, 3), (2, 3)), 6)


@pytest.mark.slow
def test_up_to_seven_nodes():
    for seed in range(1000, 1004):
        check_sizes(random_problem(seed, WIDE, (25, 50), (4, 4), (2, 2), alpha=0), 7)


def test_trees_that_pay_for_each_node():
    for seed in range(6):
        price = [0.002, 0.02, 0.05][seed % 3]
        check_sizes(random_problem(seed, [3], (30, 70), (3, 4), (2, 3), split_cost=price), 7)


@pytest.mark.parametrize("seeds", [range(2), pytest.param(range(2, 6), marks=pytest.mark.slow)])
def test_many_thresholds(seeds):
    """Enough thresholds to fill the lanes and to bisect, and rows for more than one word."""
    for seed in seeds:
        skeletons = ["1-2", 2, "1-1-1", "1-2-1", "1-1", 3]
        rows, features = ((70, 90), (4, 5)) if seed % 6 in (0, 1, 4) else ((18, 24), (2, 3))
        check_sizes(random_problem(seed, skeletons, rows, features, (6, 16), alpha=0), 4)


@pytest.mark.parametrize("threads", [1, 3])
def test_tight_memory_short_rounds_and_threads(threads, monkeypatch):
    """What otherwise happens only in long searches changes no answer."""
    for module, name, value in [
        (worker, "QUANTUM", 3000),
        (attempt, "PATIENCE", 1),
        (engine, "FIRST_ROUND", 5000),
        (memory, "FIRST_BUCKETS", 2),
        (memory, "MOST_BUCKETS", 16),
        (memory, "MOST_ENTRIES", 0),
        (memory, "PROBES", 1),
    ]:
        monkeypatch.setattr(module, name, value)
    for seed in range(threads, 10, 3):
        check_sizes(random_problem(seed, WIDE, (12, 18), (2, 3), (2, 3)), 5, threads)


@pytest.mark.parametrize("seeds", [range(4), pytest.param(range(4, 24), marks=pytest.mark.slow)])
def test_the_methods_agree_beyond_enumeration(seeds):
    """Several blocks of splits and words of rows, with rows that join from other parents."""
    for seed in seeds:
        problem = random_problem(seed, ["1-2-2", "1-2-1"], (70, 150), (5, 7), (6, 12))
        costs = []
        for _ in both_methods():
            cost, diagram = ExactSearch(problem, unmetered).least(5)
            nodes = problem.node_cost[list(diagram.nodes)].sum()
            assert problem.objective(diagram) - nodes == pytest.approx(cost), seed
            costs.append(cost)
        assert costs[0] == pytest.approx(costs[1], abs=1e-9), seed


def test_other_costs_and_fewer_features():
    for seed in range(10):
        problem = random_problem(seed, NARROW, (10, 16), (3, 3), (2, 4))
        rng = np.random.default_rng(seed)
        cost, usable = rng.normal(size=problem.cost.shape), rng.random(3) < 0.6
        same = Problem.from_costs(problem.X * usable, cost * len(cost), problem.skeleton)
        search = ExactSearch(problem, unmetered, cost, usable)
        for size, expected in enumerate(least_by_size(same, min(3, len(problem.skeleton.nodes)))):
            costs, diagrams = zip(*search.improvements(size, math.inf))
            assert np.all(np.diff(costs) < 0)
            assert costs[-1] == pytest.approx(expected)
            predicted = problem.route(diagrams[-1]).predicted
            assert cost[problem.rows, predicted].sum() == pytest.approx(expected)
            assert all(usable[j] for n in diagrams[-1].nodes.values() for j in n.split.features)


def planted(seed):
    """Noisy labels from a diagram whose arcs merge, so that trees are often not the best."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 3, (30, 3)) if seed % 2 else rng.integers(0, 2, (40, 5))
    a, b, c, d = ((X[:, j] > rng.integers(X.max())) ^ (rng.random() < 0.5) for j in (0, 1, 2, -2))
    y = [a ^ b ^ c, np.where(a, b, d) & c, np.where(a, b, c) ^ d, (a ^ b) * (1 + c)][seed // 2 % 4]
    y = np.where(rng.random(len(X)) < 0.08, rng.permutation(y), y.astype(int))
    weights = rng.exponential(size=len(X)) if seed % 3 == 0 else None
    skeleton = ["1-2-4-4-4", "1-2-2", "1-2-1-2", "1-1-2-1", "1-2-3-1"][seed % 5]
    return Problem(X, y, skeleton, alpha=0, sample_weight=weights)


@pytest.mark.slow
def test_merged_shapes():
    merged = 0
    for seed in range(8):
        best = check_sizes(planted(seed), 5)
        arcs = [v for node in best.nodes.values() for v in node.targets if isinstance(v, int)]
        merged += len(set(arcs)) < len(arcs)
    assert merged >= 2


def parity(bits):
    X = (np.arange(2**bits)[:, None] >> np.arange(bits)) & 1
    return X, X.sum(axis=1) % 2


@pytest.mark.parametrize("bits", [3, 4])
def test_parity_needs_merged_nodes(bits):
    problem = Problem(*parity(bits), "1-2-4-4-4", alpha=0.01)
    best = run_alone(prove, problem).diagram
    assert problem.errors(best) == 0
    assert len(best.nodes) == 2 * bits - 1
    tree = run_alone(prove, problem.replace(skeleton=Skeleton.tree(bits))).diagram
    assert len(tree.nodes) == 2**bits - 1


def test_root_passes_through_to_reach_a_wide_layer():
    problem = Problem(*parity(2), "1-1-2", alpha=0.01)
    best = run_alone(prove, problem).diagram
    assert problem.errors(best) == 0
    assert best.nodes[0].split.is_constant


@pytest.mark.parametrize("seed", range(4))
def test_reoptimised_subtrees_are_the_best_for_their_rows(seed):
    problem = random_problem(seed, [3], (40, 60), (3, 3), (3, 5), split_cost=0.005)
    search = ExactSearch(problem, unmetered, price=0.005)
    stump = problem.diagram({0: Node(Split.axis(0, 0.5), Leaf(0), Leaf(1))})
    tree, is_complete = reoptimised(search, stump, 2, unmetered)
    expected = 0.005
    for rows in problem.route(stump).rows.values():
        side = Problem.from_costs(problem.X[rows], problem.cost[rows] * len(rows), Skeleton.tree(2))
        expected += min(least_by_size(side, 3) + 0.005 * np.arange(4))
    assert is_complete
    assert problem.objective(tree) == pytest.approx(expected)


def test_a_tree_grows_deeper_than_the_proof_reaches(monkeypatch):
    rng = np.random.default_rng(0)
    problem = Problem(rng.random((400, 6)), rng.integers(2, size=400), Skeleton.tree(7), alpha=0)
    monkeypatch.setattr(engine, "FIRST_ROUND", 1e7)
    assert run_alone(prove, problem, effort=6e7).diagram.depth > 5


@pytest.mark.parametrize("skeleton", [Skeleton.tree(3), "1-2-4"])
def test_sizes_with_too_few_leaves_do_not_close_the_larger_ones(skeleton):
    ledger = run_alone(prove, Problem(parity(3)[0], range(8), skeleton, alpha=0.01))
    assert (ledger.status, ledger.objective) == ("optimal", pytest.approx(0.01))
