"""The local search for the fewest nodes within a limit on the cost. It puts a price on nodes."""

from __future__ import annotations

import contextlib
import copy
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from oddmodels.core import Diagram, Problem
from oddmodels.core.rule_rows import RuleRows
from oddmodels.core.sink import Incumbent
from oddmodels.exact.fewest_nodes import CostLimit
from oddmodels.ledger import Ledger
from oddmodels.runtime.effort import Spend, Stopped
from oddmodels.solving.any_depth import offer_deep_tree
from warmstart.greedy import greedy

#: The price of a node in the first round, in errors, and the factors by which it rises and falls.
_FIRST_PRICE, _RISE, _FALL = 0.3, 1.4, 0.6
#: The work of the first round, and the factor by which each is longer than the one before.
_FIRST_WORK, _GROWTH = 3e7, 1.3


class _RoundOver(Stopped):
    """Ends the search at one price."""


def offer_first_fit(ledger: Ledger) -> None:
    """A greedy diagram whose nodes are all but free, or else a deeper one."""
    problem = ledger.problem
    cost = CostLimit.of(problem).cost
    if np.ptp(cost, axis=1).any():
        ledger.offer(greedy(_priced(problem, cost, _first_price(cost) / 1000), ledger.deadline))
        if ledger.diagram is None and problem.skeleton.is_unlimited:
            offer_deep_tree(ledger, cost)


def search_by_prices(
    problem: Problem, ledger: Ledger, spend: Spend, search: Callable[..., Any], seed: int
) -> None:
    """
    Minimise the cost plus a price for each node. `search` is the heuristic's, as an engine.

    The price rises after a round that ends within the limit, and falls after any other.
    """
    cost, most = CostLimit.of(problem)
    if not np.ptp(cost, axis=1).any():
        return
    price, best = _first_price(cost), None

    def offer(diagram: Diagram, _: float) -> None:
        ledger.offer(diagram)

    for number in itertools.count():
        priced = _priced(problem, cost, price)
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


def _first_price(cost: np.ndarray) -> float:
    spread = np.ptp(cost, axis=1)
    return float(_FIRST_PRICE * spread[spread > 0].mean() / spread.sum())


def _priced(problem: Problem, cost: np.ndarray, price: float) -> Problem:
    """The problem without its rule. The cost is a share of the worst, and each node has a price."""
    priced = copy.copy(problem)
    priced.rules, priced.rule_rows = (), RuleRows.stack([])
    priced.cost = cost / np.ptp(cost, axis=1).sum()
    priced.node_cost = np.full(len(problem.node_cost), price)
    return priced
