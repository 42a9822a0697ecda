"""The search for regression trees as an engine: ever deeper, and what each depth proves."""

from __future__ import annotations

import contextlib
import itertools
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from formulations.core import Diagram, Leaf, Node, Problem, Target
from formulations.core.regression import RegressionProblem
from formulations.errors import InputError
from formulations.runtime.effort import Spend, unmetered
from oddmodels.exact.engine import SOURCE
from oddmodels.exact.squared.pairs import has_few_splits
from oddmodels.exact.squared.points import Points, Tree
from oddmodels.exact.squared.search import TIE, TreeSearch
from oddmodels.exact.squared.stumps import sweep_call
from oddmodels.ledger import Ledger
from warmstart.kernels import Call

#: Deeper trees take long, and say little about a diagram that has far fewer nodes than they.
_DEEPEST_RELAXATION = 3
_libraries = cache(ThreadpoolController)


def kernel_calls(problem: Problem) -> list[Call]:
    """The kernels that this problem needs, with example arguments."""
    return [] if has_few_splits(problem, unmetered) else [sweep_call()]


def prove(problem: RegressionProblem, ledger: Ledger, spend: Spend) -> None:
    """
    Find and prove the best axis-parallel tree, with no cap on values and no rule but a node budget.

    That bounds the problem with them too. A diagram with merged nodes unrolls to a tree of its
    depth, so it is bounded by the best such tree with free nodes. The leaves of the trees that it
    offers are only numbered.
    """
    skeleton, points = problem.skeleton, Points(problem, spend)
    is_tree = skeleton.is_tree or skeleton.widths in ((1,), (1, 2))
    price = float(problem.node_cost[-1]) if is_tree else 0.0
    search = TreeSearch(points, price, has_few_splits(problem, spend), spend)
    sizes = np.arange(len(skeleton.nodes) + 1)
    # What the objective adds to the search's cost, with one node or more.
    extra = points.forced + problem.node_cost[0] - price
    everyone, least = np.ones(len(points.weight), dtype=bool), np.inf
    last = min(skeleton.depth, ledger.most_nodes)

    with _libraries().limit(limits=ledger.threads, user_api="blas"):
        for depth in range(1, 1 + (last if is_tree else min(last, _DEEPEST_RELAXATION))):
            least = min(least, points.leaf(everyone).cost + price)

            def cutoff() -> float:
                return min(least, ledger.objective - extra)

            nodes = ledger.most_nodes if is_tree else 2**depth - 1
            for tree in search.improvements(everyone, depth, nodes, cutoff):
                least = tree.cost
                with contextlib.suppress(InputError):  # a layer may be too narrow for it
                    ledger.offer(_diagram(tree, points, problem))
            lower = points.forced + cutoff() - 2 * TIE - price * sizes
            lower[0] = 1.0
            ledger.claim_sizes(lower[: None if depth == last else depth + 1], SOURCE)
            ledger.report(SOURCE, f"the exact search went through the trees of depth {depth}")


def _diagram(tree: Tree, points: Points, problem: RegressionProblem) -> Diagram:
    nodes: dict[int, Node] = {}
    leaves = itertools.count()

    def add(part: Tree, u: int) -> Target:
        if not part.children:
            return Leaf(next(leaves))
        targets = [add(child, 2 * u + 1 + side) for side, child in enumerate(part.children)]
        nodes[u] = Node(points.split(part.feature, part.level), *targets)
        return u

    root = add(tree, 0)
    return problem.numbered(next(leaves)).diagram(nodes, root)
