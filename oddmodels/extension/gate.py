"""Standing between the engines and the ledger, on behalf of users' blocks."""

from __future__ import annotations

import heapq
import itertools

from formulations.core import Diagram
from formulations.core.forms import Forms
from formulations.core.routing import Routing, route
from formulations.core.rule_rows import RuleRows
from oddmodels.extension.extension import Extension
from oddmodels.ledger import Ledger


class Gate:
    """
    Lets a diagram in at once if the checks allow it, or queues it for the whole model.

    Each refusal by a check makes the ledger's problem tighter, for all engines.

    Attributes
    ----------
    no_goods
        How many rows the refusals have given.
    """

    def __init__(self, extension: Extension, ledger: Ledger) -> None:
        self._extension, self._ledger = extension, ledger
        self._queue: list[tuple[float, int, Diagram]] = []
        self._seen: set[tuple[object, ...]] = set()
        self._order = itertools.count()
        self.no_goods = 0

    def __call__(self, routing: Routing, objective: float) -> bool:
        """See `Ledger.gate`."""
        diagram = routing.diagram
        allowed = self._passes(routing)
        if allowed and not diagram.nodes:
            allowed = self._holds_leaf(routing)
        if allowed is None and not diagram.nodes:
            self._ledger.doubt_leaf(objective)
        if not allowed:
            return False
        if not self._extension.opaque:
            return True
        if (key := (diagram.root, *diagram.nodes.items())) not in self._seen:
            self._seen.add(key)
            heapq.heappush(self._queue, (objective, next(self._order), diagram))
        return False

    def _passes(self, routing: Routing) -> bool | None:
        if (check := self._extension.check) is None:
            return True
        allowed, cuts = check.judge(routing, self._ledger.deadline)
        if cuts is not None:
            self.no_goods += len(cuts)
            self._tighten(cuts, ", ".join(map(repr, self._extension.checked)))
        return allowed

    def _holds_leaf(self, bare: Routing) -> bool | None:
        """A model that always uses its root must allow that form of a bare leaf too."""
        extension, problem = self._extension, self._ledger.problem
        routing = route(extension.as_modelled(bare.diagram), problem.X)
        allowed = extension.rows.hold(routing, problem) and self._passes(routing)
        if allowed is False:
            self.exclude(bare.diagram)
        return allowed

    def exclude(self, leaf: Diagram) -> None:
        """Rule out one bare leaf, so that bounds may rise above it."""
        problem = self._ledger.problem
        label = int(route(leaf, problem.X[:1]).predicted[0])
        row = Forms.of([{("predicts", label): 1.0, ("used", 0): -1.0}], problem)
        self._tighten(row, "the model's root")

    def _tighten(self, forms: Forms, name: str) -> None:
        rows = RuleRows.at_most_zero(forms, f"no-goods of {name}")
        self._ledger.tighten(self._ledger.problem.extended([rows]))

    def waiting(self) -> bool:
        """Whether a queued diagram could beat the incumbent."""
        ledger = self._ledger
        return bool(self._queue) and (not ledger.valued or self._queue[0][0] < ledger.objective)

    def next(self) -> Diagram:
        """Take the best diagram from the queue."""
        return heapq.heappop(self._queue)[2]
