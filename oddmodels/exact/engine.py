"""The exact search as an engine: which question to ask next, and what the answers prove."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from formulations.core import Diagram, Problem
from formulations.runtime.effort import Spend
from oddmodels.exact.layers import MOST_LAYERED_NODES
from oddmodels.exact.regrowing import regrown
from oddmodels.exact.search import ExactSearch
from oddmodels.ledger import Ledger

SOURCE = "exact search"
#: The effort of the first round, and the factor by which rounds grow.
FIRST_ROUND, _GROWTH = 1e8, 1.5
#: The factor by which each target should be harder than the one before.
_PACE = 2.5


@dataclass(frozen=True)
class _Stage:
    """A search of up to `nodes` nodes from `layer` down. It holds all diagrams of `sizes` nodes."""

    nodes: int
    layer: int
    sizes: range


def prove(
    problem: Problem,
    ledger: Ledger,
    spend: Spend,
    cost: np.ndarray | None = None,
    features: np.ndarray | None = None,
) -> None:
    """
    Find and prove the best diagram of a problem without its rules, smallest sizes first.

    Each round goes on with the proof, and then proves targets under the incumbent. Those are far
    easier, so the bound keeps rising where the proof is out of reach. `cost` and `features` are
    those of `ExactSearch`.
    """
    proof = _Proof(problem, ledger, spend, cost, features)
    climb, effort = _Climb(proof), FIRST_ROUND
    is_deep_tree = problem.skeleton.is_tree and problem.skeleton.depth > 4
    is_deep_tree = is_deep_tree and cost is None and features is None
    gardener, share = _Gardener(proof.search, ledger, spend), 1.0
    while not proof.reach(math.inf, effort * share):
        # With one stage left the proof may well end. With more, the climb will pass through them.
        share = 0.85 if len(proof.open_stages(math.inf)) == 1 else 0.12
        if is_deep_tree:
            gardener.go_on(effort)
        climb.go_on(effort * (1 - share))
        effort *= _GROWTH


class _Gardener:
    """Solves the incumbent tree's lowest layers again: three of them, and then ever more."""

    def __init__(self, search: ExactSearch, ledger: Ledger, spend: Spend) -> None:
        self._search, self._ledger, self._spend = search, ledger, spend
        self._tree: Diagram | None = None
        self._layers = 3

    def go_on(self, effort: float) -> None:
        """Spend up to this much on three layers, and a part of it on more."""
        search, ledger, start = self._search, self._ledger, self._search.effort
        while (tree := ledger.diagram) is not None:
            if tree is not self._tree:
                self._tree, self._layers = tree, 3
            left = start + effort * (1 if self._layers == 3 else 0.2) - search.effort
            if left <= 0 or self._layers >= search.problem.skeleton.depth - 1:
                return
            better, is_complete = regrown(search, tree, self._layers, self._spend, left)
            if ledger.offer(better):
                self._tree = ledger.diagram
            else:
                self._layers += is_complete


class _Climb:
    """Ever higher targets, spaced so that each takes a little longer than all before it."""

    def __init__(self, proof: _Proof) -> None:
        self._proof, self._step = proof, 0.0
        self._before, self._last, self._spent = FIRST_ROUND / 5, 1.0, 0.0

    def go_on(self, effort: float) -> None:
        """Spend this much, unless the proof ends first."""
        proof, search = self._proof, self._proof.search
        end = search.effort + effort
        while search.effort < end and proof.open_stages(math.inf):
            gap, start = proof.best - proof.bound, search.effort
            self._step = max(self._step or gap / 30, gap / 1000)
            target = proof.bound + self._step if gap > 2.5 * self._step else math.inf
            patience = 4 * self._before
            reached = proof.reach(target, min(end - start, patience - self._spent))
            self._spent += search.effort - start
            if reached or self._spent >= patience:
                growth = math.log(max(self._spent / self._last, 1.01), _PACE)
                is_cheap = self._spent < self._before / 8
                self._step *= (
                    min(max(1 / growth, 1.2 if is_cheap else 0.5), 1.7) if reached else 0.5
                )
                self._last = max(self._spent, 1.0) if reached else self._last
                self._before, self._spent = self._before + self._spent, 0.0


class _Proof:
    """For each number of nodes a bound on the objective, which is valid at every moment."""

    def __init__(
        self,
        problem: Problem,
        ledger: Ledger,
        spend: Spend,
        cost: np.ndarray | None,
        features: np.ndarray | None,
    ) -> None:
        skeleton, self._ledger = problem.skeleton, ledger
        self._prices = np.append(0.0, np.cumsum(problem.node_cost))
        most = min(ledger.most_nodes, len(skeleton.nodes))
        # A tree's parts are independent if each pays for its own nodes. Merged parts are not.
        self._price = float(problem.node_cost[-1]) if skeleton.is_tree else 0.0
        if skeleton.is_tree:
            last = min(skeleton.depth, most)
            self._stages = [
                _Stage(
                    most,
                    skeleton.depth - depth,
                    range(depth, 1 + (most if depth == last else depth)),
                )
                for depth in range(1, last + 1)
            ]
        else:
            sizes = range(1, min(most, MOST_LAYERED_NODES) + 1)
            self._stages = [_Stage(size, 0, range(size, size + 1)) for size in sizes]
        self.search = search = ExactSearch(
            problem, spend, cost, features, price=self._price, threads=ledger.threads
        )
        self._floor = search.forced + self._prices
        bounds = search.class_bounds()[: len(self._prices)]
        self._floor[: len(bounds)] += bounds - search.forced
        self._floor[0] = self._own = search.leaf[0]
        if self._own < ledger.objective:
            ledger.offer(problem.constant(search.leaf[1]))
        ledger.claim_sizes(self._floor - self._prices, SOURCE)

    @property
    def best(self) -> float:
        """The objective to beat."""
        return min(self._own, self._ledger.objective)

    @property
    def bound(self) -> float:
        """The least bound of the sizes that can be searched."""
        return float(self._floor[1 : self._stages[-1].sizes.stop].min())

    def open_stages(self, target: float) -> list[_Stage]:
        """The stages in which a diagram might beat both the target and the incumbent."""
        goal = min(target, self.best) - 4 * self.search.tie
        return [s for s in self._stages if self._floor[s.sizes.start : s.sizes.stop].min() < goal]

    def reach(self, target: float, effort: float) -> bool:
        """Prove that nothing beats the target, or find what does, unless the effort runs out."""
        end = self.search.effort + effort
        for stage in self._stages:
            if stage in self.open_stages(target) and not self._settle(stage, target, end):
                return False
        return True

    def _settle(self, stage: _Stage, target: float, end: float) -> bool:
        search, prices, first = self.search, self._prices, stage.sizes.start
        sizes = slice(1, stage.sizes.stop)
        # By size, what the objective adds to the search's cost.
        extra = prices - self._price * np.arange(len(prices))

        def take(cost: float, diagram: Diagram) -> None:
            self._own = min(self._own, cost + extra[len(diagram.nodes) or 1])
            self._ledger.offer(diagram)

        bound = search.search(
            stage.nodes,
            lambda: min(target, self.best) - extra[first],
            take,
            layer=stage.layer,
            enough=(self._floor - extra)[sizes].min(),
            effort=end - search.effort,
        )
        if bound is None:
            return False
        self._floor[sizes] = np.maximum(self._floor[sizes], bound + extra[sizes])
        self._ledger.claim_sizes(self._floor - prices, SOURCE)
        return True
