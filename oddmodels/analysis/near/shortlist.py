"""The cheapest diagrams so far, one for each way to predict the training samples."""

from __future__ import annotations

import hashlib
from bisect import insort
from dataclasses import dataclass, field

import numpy as np

from oddmodels.core import Diagram, Problem
from oddmodels.ledger.granularity import Granularity


@dataclass(frozen=True, order=True)
class Member:
    """A listed diagram. `rank` is its objective in whole ties, so that noise decides no order."""

    rank: float
    nodes: int
    key: bytes
    objective: float = field(compare=False)
    diagram: Diagram = field(compare=False)


class Shortlist:
    """
    The `SolutionPool` that `near_optimal` gives the search under rules.

    It keeps one member more than `most`, which shows that the list was cut.
    """

    margin = 0.0

    def __init__(self, problem: Problem, within: float, most: int) -> None:
        self._problem, self._within, self._most = problem, within, most
        granularity = Granularity(problem)
        self._node_costs = granularity.node_costs
        self._tie = max(granularity.tolerance / 1000, 1e-12 * np.abs(problem.cost).sum())
        self._reads_structure = bool(problem.pieces and problem.pieces.terms - {"predicts"})
        self._by_key: dict[bytes, Member] = {}
        self._members: list[Member] = []
        self._window = self.limit = np.inf

    @property
    def members(self) -> list[Member]:
        """Those within reach of the best, best first."""
        return [member for member in self._members if member.objective <= self._window]

    def knows(self, predicted: np.ndarray, nodes: int, value: float) -> bool:
        """Whether a member makes these predictions at no more cost."""
        known = self._by_key.get(_key(predicted))
        if known is None or not self._reads_structure:
            return known is not None and known.nodes <= nodes
        return known.objective <= value + self._node_costs[nodes] + self._tie

    def offer(self, diagram: Diagram) -> None:
        """List a diagram if it meets the rules and is good enough."""
        problem = self._problem
        routing = problem.route(diagram)
        objective, key = problem.value(routing), _key(routing.predicted)
        member = Member(round(objective / self._tie), len(diagram.nodes), key, objective, diagram)
        known = self._by_key.get(key)
        if objective > self._window or (known is not None and known <= member):
            return
        if not problem.rule_rows.hold(routing, problem):
            return
        if known is not None:
            self._members.remove(known)
        self._by_key[key] = member
        insort(self._members, member)
        if len(self._members) > self._most + 1:
            del self._by_key[self._members.pop().key]
        self._window = min(self._window, objective + self._within + self._tie)
        self.limit = min(self.limit, self._window)
        last = self._members[-1].objective
        if len(self._members) > self._most and last <= self._window:
            self.limit = min(self.limit, last - self._tie / 2)


def _key(predicted: np.ndarray) -> bytes:
    return hashlib.blake2b(predicted.astype(np.int32).tobytes(), digest_size=16).digest()
