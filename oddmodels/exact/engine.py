"""The exact search as an engine: which question to ask next, and what the answers prove."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from formulations.core import Diagram, Problem
from formulations.runtime.effort import Spend
from oddmodels.exact.memory import MOST_LAYERED_NODES
from oddmodels.exact.search import ExactSearch
from oddmodels.ledger import Ledger

SOURCE = "exact search"
#: The effort of the first round, and the factor by which rounds grow.
FIRST_ROUND, _GROWTH = 100_000_000, 1.5


@dataclass(frozen=True)
class _Stage:
    """A search within `nodes` nodes and `depth` layers. It holds all diagrams of `sizes` nodes."""

    nodes: int
    depth: int | None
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
    effort, step = FIRST_ROUND, 0.0
    while not proof.reach(math.inf, effort * proof.share):
        end = proof.search.effort + effort * (1 - proof.share)
        while (left := end - proof.search.effort) > 0 and (gap := proof.best - proof.bound) > 0:
            step = max(step or gap / 16, gap / 1000)
            before = proof.search.effort
            if not proof.reach(proof.bound + step, left):
                step /= 2 if left > effort * (1 - proof.share) / 2 else 1
                break
            if not proof.open_stages(math.inf):
                return
            step *= 1.5 if proof.search.effort - before < effort / 16 else 1
        effort *= _GROWTH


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
                _Stage(most, depth, range(depth, 1 + (most if depth == last else depth)))
                for depth in range(1, last + 1)
            ]
        else:
            sizes = range(1, min(most, MOST_LAYERED_NODES) + 1)
            self._stages = [_Stage(size, None, range(size, size + 1)) for size in sizes]
        self.search = search = ExactSearch(
            problem, spend, cost, features, price=self._price, threads=ledger.threads
        )
        self._floor = search.forced + self._prices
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

    @property
    def share(self) -> float:
        """The part of a round that goes to the proof: more if its end is near."""
        return 0.8 if len(self.open_stages(math.inf)) <= 2 else 0.3

    def open_stages(self, target: float) -> list[_Stage]:
        """The stages in which a diagram might beat both the target and the incumbent."""
        goal = min(target, self.best) - 4 * self.search.tie
        return [s for s in self._stages if self._floor[s.sizes.start] < goal]

    def reach(self, target: float, effort: float) -> bool:
        """Prove that nothing beats the target, or find what does, unless the effort runs out."""
        end = self.search.effort + effort
        for stage in self._stages:
            if stage in self.open_stages(target) and not self._settle(stage, target, end):
                return False
        return True

    def _settle(self, stage: _Stage, target: float, end: float) -> bool:
        search, prices, first = self.search, self._prices, stage.sizes.start
        # By size, what the objective adds to the search's cost.
        extra = prices - self._price * np.arange(len(prices))

        def take(cost: float, diagram: Diagram) -> None:
            self._own = min(self._own, cost + extra[len(diagram.nodes) or 1])
            self._ledger.offer(diagram)

        bound = search.search(
            stage.nodes,
            lambda: min(target, self.best) - extra[first],
            take,
            depth=stage.depth,
            enough=self._floor[1 : stage.sizes.stop].min() - extra[first]
            if stage.depth
            else self._floor[first] - extra[first],
            effort=end - search.effort,
        )
        if bound is None:
            return False
        sizes = slice(1, stage.sizes.stop)
        self._floor[sizes] = np.maximum(self._floor[sizes], bound + extra[sizes])
        self._ledger.claim_sizes(self._floor - prices, SOURCE)
        return True
