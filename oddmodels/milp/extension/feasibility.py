"""Holding the searches' diagrams to what a user's model allows."""

from __future__ import annotations

import math

from oddmodels.core import Diagram, Leaf, Node
from oddmodels.core.diagram import Routing
from oddmodels.core.forms import Forms
from oddmodels.core.geometry.margin import leaves_margin, with_margin
from oddmodels.core.rule_rows import RuleRows
from oddmodels.ledger import Ledger
from oddmodels.milp.extension.extension import Extension


class FeasibilityCheck:
    """
    Stands before a ledger, and lets a diagram in if the model can hold it and the checks allow it.

    Each refusal by a check makes the ledger's problem tighter, for all engines.

    Attributes
    ----------
    no_goods
        How many rules the refusals have given.
    """

    def __init__(self, extension: Extension, ledger: Ledger) -> None:
        self._extension, self._ledger = extension, ledger
        self._margins = extension.margins
        self._refused_leaf, self._widening = math.inf, False
        self.no_goods = 0
        ledger.feasibility, ledger.after_proof = self, self._require_root

    def __call__(self, routing: Routing, objective: float) -> bool:
        """Whether a diagram may enter. One that the model lacks is offered in another form."""
        diagram, ledger = routing.diagram, self._ledger
        if isinstance(diagram.root, Leaf) and self._extension.is_rooted:
            self._refused_leaf = min(self._refused_leaf, objective)
            ledger.offer(self.as_modelled(diagram))
            return False
        if not leaves_margin(ledger.problem, routing, self._margins):
            self._offer_wider(diagram)
            return False
        allowed = self._passes_checks(routing)
        if allowed is None and not diagram.nodes:
            ledger.doubt_leaf(objective)
        return bool(allowed)

    def as_modelled(self, diagram: Diagram) -> Diagram:
        """A model that always has a root holds a bare leaf as a root that passes samples on."""
        if isinstance(diagram.root, Leaf) and self._extension.is_rooted:
            return diagram.with_nodes({0: Node.passing_to(diagram.root)})
        return diagram

    def _require_root(self) -> None:
        """After a proof: rule bare leaves out, if one that the model lacks holds the bound down."""
        ledger = self._ledger
        if self._refused_leaf < ledger.objective and not ledger.proven:
            self._refused_leaf = math.inf
            self._tighten(Forms.of([{None: 1.0, ("used", 0): -1.0}], ledger.problem), "the root")

    def _offer_wider(self, diagram: Diagram) -> None:
        if not self._widening:
            self._widening, margin = True, max(self._margins.values())
            try:
                self._ledger.offer(
                    with_margin(self._ledger.problem, diagram, margin, [*self._margins])
                )
            finally:
                self._widening = False

    def _passes_checks(self, routing: Routing) -> bool | None:
        if (check := self._extension.check) is None:
            return True
        allowed, cuts = check.judge(routing, self._ledger.deadline)
        if cuts is not None:
            self.no_goods += len(cuts)
            self._tighten(cuts, f"no-goods of {', '.join(map(repr, self._extension.checked))}")
        return allowed

    def _tighten(self, forms: Forms, name: str) -> None:
        self._ledger.tighten(self._ledger.problem.extended([RuleRows.at_most_zero(forms, name)]))
