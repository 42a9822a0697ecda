"""The local search for the fewest nodes within a limit on the cost. It puts a price on nodes."""

from __future__ import annotations

import contextlib
import copy
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from oddmodels.core import Diagram, Leaf, Node, Problem, Target
from oddmodels.core.ranks import Ranks
from oddmodels.core.rule_rows import RuleRows
from oddmodels.core.sink import Incumbent
from oddmodels.errors import InputError
from oddmodels.exact.fewest_nodes import CostLimit
from oddmodels.ledger import Ledger
from oddmodels.runtime.effort import Spend, Stopped
from oddmodels.runtime.memory import require_libraries
from warmstart.greedy import greedy

#: The price of a node in the first round, in errors, and the factors by which it rises and falls.
_FIRST_PRICE, _RISE, _FALL = 0.3, 1.4, 0.6
#: The work of the first round, and the factor by which each is longer than the one before.
_FIRST_WORK, _GROWTH = 3e7, 1.3


class _RoundOver(Stopped):
    """Ends the search at one price."""


def search_by_prices(
    problem: Problem, ledger: Ledger, spend: Spend, search: Callable[..., Any], seed: int
) -> None:
    """
    Minimise the cost plus a price for each node. `search` is the heuristic's, as an engine.

    The price rises after a round that ends within the limit, and falls after any other.
    """
    cost, most = CostLimit.of(problem)
    spread = np.ptp(cost, axis=1)
    if not spread.any():
        return
    price, best = _FIRST_PRICE * spread[spread > 0].mean() / spread.sum(), None

    def priced_at(price: float) -> Problem:
        priced = copy.copy(problem)
        priced.rules, priced.rule_rows = (), RuleRows.stack([])
        priced.cost, priced.node_cost = cost / spread.sum(), np.full(len(problem.node_cost), price)
        return priced

    def offer(diagram: Diagram, _: float) -> None:
        ledger.offer(diagram)

    ledger.offer(greedy(priced_at(price / 1000), ledger.deadline))
    if ledger.diagram is None and problem.skeleton.is_unlimited:
        _offer_full_tree(problem, cost, ledger)
    for number in itertools.count():
        priced = priced_at(price)
        found, left = Incumbent(priced, on_improve=offer), _FIRST_WORK * _GROWTH ** min(number, 15)

        def metered(effort: float) -> None:
            nonlocal left
            spend(effort)
            if (left := left - effort) < 0:
                raise _RoundOver

        for start in filter(None, (best or greedy(priced, ledger.deadline), ledger.diagram)):
            found.offer(start)
        with contextlib.suppress(_RoundOver):
            search(priced, found, metered, seed=seed + number)
        best = found.diagram
        assert best is not None
        paid = cost[np.arange(len(cost)), priced.route(best).predicted].sum()
        price *= _RISE if paid <= most else _FALL
        spend(1e6)


def _offer_full_tree(problem: Problem, cost: np.ndarray, ledger: Ledger) -> None:
    """CART without a depth limit. Noisy data needs more layers than the local search has."""
    require_libraries("scipy.linalg", "sklearn.tree")
    from sklearn.tree import DecisionTreeClassifier

    ranks = Ranks(problem.X)  # as scikit-learn would round the features to float32
    model = DecisionTreeClassifier(random_state=0)
    tree = model.fit(ranks.rank, cost.argmin(axis=1), np.ptp(cost, axis=1)).tree_
    children = np.column_stack([tree.children_left, tree.children_right]).tolist()

    def target(v: int) -> Target:
        return v if children[v][0] > 0 else Leaf(int(model.classes_[tree.value[v].argmax()]))

    nodes = {
        v: Node(ranks.split(int(tree.feature[v]), int(tree.threshold[v]) + 1), *map(target, both))
        for v, both in enumerate(children)
        if both[0] > 0
    }
    with contextlib.suppress(InputError):  # it may have too many nodes
        ledger.offer(problem.diagram(nodes, target(0)))
