"""What a formulation with users' blocks, or an edited model, asks of a diagram."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from typing import Any

import pyomo.environ as pyo
from pyomo.core.expr import identify_variables

from formulations import roles
from formulations.block import hooks, origin
from formulations.building.compiled import slot_of
from formulations.building.decoding import decode_blocks
from formulations.building.stock import stock_core
from formulations.core import Diagram, Problem
from formulations.core.forms import Forms
from formulations.core.rule_rows import RuleRows
from formulations.formulation import Formulation
from formulations.objective import Objective
from formulations.odd.topology import has_mirrored_splits
from formulations.rules.invariance import asymmetric_rule, one_sided_rule
from oddmodels.extension.additions import Additions, additions, tightened
from oddmodels.extension.check import Check
from oddmodels.extension.lifting import Lifter, Sum, Unliftable, is_over_terms, with_objective


class Extension:
    """
    The additions of a model, sorted by what can be done with them.

    `model` is built from `formulation` for `problem`, or is a sketch of that.

    Attributes
    ----------
    problem
        The model's problem with all that could be lifted: rows as rules, and the objective.
    rows, lifted
        The rows that became rules, and how many each slot gave.
    check, checked
        For the rows that have variables of their own but read only terms, and their slots.
    opaque
        The slots that only the whole model can answer for.
    objective_slot
        Where an objective other than the stock one is, if there is one.
    valued
        Whether `problem` has the model's objective. If not, only the model can value a diagram.
    foreign
        Whether the model's very structure is the user's, so that no variable is known to be a term.
    """

    def __init__(
        self, model: pyo.ConcreteModel, formulation: Formulation, problem: Problem
    ) -> None:
        self.model, self.formulation, self.problem = model, formulation, problem
        self.lifted: dict[str, int] = {}
        self.rows = RuleRows.stack([])
        self.check: Check | None = None
        self.checked: list[str] = []
        self.opaque: list[str] = []
        self.objective_slot: str | None = None
        self.valued = True

        self._found = found = additions(model)
        structural = [slot for slot in formulation.own if self._is_structural(slot)]
        self.foreign = found is None or bool(structural or found.rewritten)
        self.foreign |= formulation.decode is not decode_blocks
        if found is None or self.foreign:
            self._leave_whole(found, structural)
        else:
            self._lift(found)
        for slot, _ in hooks(model, roles.Separates.separate):
            block, core = formulation.blocks[slot], stock_core(formulation.blocks[slot])
            if core is None or _function(block, "separate") is not _function(core, "separate"):
                self.opaque.append(slot)
        self.opaque = list(dict.fromkeys(self.opaque))

    def _is_structural(self, slot: str) -> bool:
        """Whether stock blocks, the terms or the decoder rest on a block of the user's."""
        blocks, b = self.formulation.blocks, self.model.component(slot)
        if b is None:
            return False
        if (core := stock_core(blocks[slot])) is not None:
            vouched = {id(component) for component, _, _ in origin(self.model).record or ()}
            made = [b.component(name) for name in getattr(core, "provides", ())]
            made = [part for part in made if hasattr(part, "ctype")]
            if made and all(id(part) in vouched for part in made):
                return False
        defining = roles.members(
            roles.Decodes, roles.Estimates, roles.DefinesTerms, roles.ShapesSplits
        )
        needs = [need for block in blocks.values() for need in getattr(block, "needs", ())]
        return (
            any(callable(getattr(blocks[slot], name, None)) for name in defining)
            or b.component("mismatch") is not None
            or any(need.startswith(f"{slot}.") for need in needs)
        )

    def _leave_whole(self, found: Additions | None, structural: list[str]) -> None:
        others = [*found.rewritten, *(limit.slot for limit in found.limits)] if found else []
        self.opaque = [*structural, *others] or self.formulation.own or ["the model"]
        if found and found.objective is not None:
            self.objective_slot = slot_of(found.objective)
            # A formulation of another make presumably states the problem's, which is then tested.
            self.valued = bool(structural) and all(
                stock_core(block) is None for block in self.formulation.blocks.values()
            )
        if found and found.rewritten:
            self.valued = False
            self.objective_slot = self.objective_slot or min(found.rewritten)

    def _lift(self, found: Additions) -> None:
        lifter = Lifter(self.model, found.variables)
        limits = list(found.limits)
        for variable in found.variables.values():
            limits += tightened(variable, 0, 1) if lifter.key(variable) else []
        over_terms: dict[str, list[Sum]] = defaultdict(list)
        with_own: list[Sum] = []
        for limit in limits:
            try:
                rows = [] if limit.slot in self.opaque[-1:] else lifter.rows(limit)
            except Unliftable:
                self.opaque.append(limit.slot)
                continue
            for row in rows:
                (over_terms[limit.slot] if is_over_terms(row) else with_own).append(row)
                if not is_over_terms(row) and limit.slot not in self.checked:
                    self.checked.append(limit.slot)
        self.lifted = {slot: len(rows) for slot, rows in over_terms.items()}
        rules = [
            RuleRows.at_most_zero(Forms.of(rows, self.problem), f"block {slot!r}")
            for slot, rows in over_terms.items()
        ]
        self.rows, self.problem = RuleRows.stack(rules), self.problem.extended(rules)
        if with_own:
            self.check = Check(with_own, found.variables, self.problem)
        if found.objective is not None:
            self._lift_objective(found.objective, lifter)

    def _lift_objective(self, objective: Any, lifter: Lifter) -> None:
        self.objective_slot = slot = slot_of(objective)
        try:
            total = lifter.sum(objective.expr, 1.0 if objective.sense == pyo.minimize else -1.0)
        except Unliftable:
            total = None
        if total is not None and is_over_terms(total):
            self.problem = with_objective(self.problem, total, f"block {slot!r}")
        else:
            self.valued = False
            self.opaque.append(slot)

    @property
    def restricts(self) -> bool:
        """Whether the model may refuse diagrams of its problem, or value them otherwise."""
        return bool(self.lifted or self.checked or self.opaque or self.objective_slot)

    @property
    def is_only_rules(self) -> bool:
        """Whether the model accepts every diagram of `problem`, and needs no completion."""
        plain = self._found is not None and not self._found.variables and not self.opaque
        return plain and self.problem.splits == "axis"

    def asymmetry(self) -> str | None:
        """What may tell nodes or sides apart, as far as can be verified."""
        dominating = [slot for slot, _ in hooks(self.model, roles.Tightens.dominate)]
        own = [slot for slot in dominating if slot in self.formulation.own]
        if unknown := self.checked or self.opaque or own:
            return f"{unknown[0]!r} may tell nodes apart"
        rule = asymmetric_rule(self.problem) or one_sided_rule(self.problem)
        return rule and f"{rule} tells nodes apart"

    def mirror_weights(self, model: pyo.ConcreteModel) -> list[Any]:
        """
        The weights that must not be negative, for a side in the model to be that of the diagram.

        There are none if the model has no mirrored splits, or a row of the user's is about them.
        """
        weight, found = model.find_component("splits.weight"), self._found
        if weight is None or found is None or self.foreign:
            return []
        if not has_mirrored_splits(self.formulation, self.problem):
            return []
        return [] if _reads(found, weight) else list(weight.values())

    def stock_formulation(self) -> Formulation | None:
        """Stock blocks that state `problem` and leave nothing of the user's out, or None."""
        blocks, acting = self.formulation.blocks, roles.members(*roles.ACTING)
        cores = {slot: stock_core(block) for slot, block in blocks.items()}
        if self.checked or self.opaque or pyo.Suffix in self.model.collect_ctypes():
            return None
        for slot, block in blocks.items():
            if any(_function(block, name) is not _function(cores[slot], name) for name in acting):
                return None
        kept = {slot: core for slot, core in cores.items() if core is not None}
        if not any(isinstance(core, Objective) for core in kept.values()):
            kept["objective"] = Objective()
        return dataclasses.replace(self.formulation, blocks=kept)

    def as_modelled(self, leaf: Diagram) -> Diagram:
        """A bare leaf as the model holds it, which may be as a root that passes all rows on."""
        for _, canonical in hooks(self.model, roles.TakesStarts.canonical):
            leaf = canonical(leaf)
        return leaf

    def treatments(self) -> dict[str, str]:
        """For each block of the user's and each edited slot, what became of it."""
        words: dict[str, list[str]] = {slot: [] for slot in self.formulation.own}
        for slot, count in self.lifted.items():
            words.setdefault(slot, []).append(f"lifted: {count} row{'s' * (count > 1)} as a rule")
        for slot in self.checked:
            words.setdefault(slot, []).append("checked: solved alone, refusals become no-goods")
        if (own := self.objective_slot) and not self.valued:
            words.setdefault(own, []).append("solver: only it can bound this objective")
        elif own and not self.foreign:
            words.setdefault(own, []).append("lifted: as the objective")
        for slot in self.opaque:
            if self.valued or slot != own:
                words.setdefault(slot, []).append("solver: the whole model judges each diagram")
        return {slot: "; ".join(some) or "no rows of its own" for slot, some in words.items()}


def _function(block: Any, name: str) -> Any:
    method = getattr(block, name, None)
    return getattr(method, "__func__", method) if callable(method) else None


def _reads(found: Additions, variable: pyo.Var) -> bool:
    bodies = [limit.body for limit in found.limits]
    bodies += [] if found.objective is None else [found.objective.expr]
    return any(
        v.parent_component() is variable for body in bodies for v in identify_variables(body)
    )
