"""Choosing the treatment of a formulation with users' blocks, or of an edited model."""

from __future__ import annotations

from collections import defaultdict
from enum import Enum

import pyomo.environ as pyo
from pyomo.core.expr import polynomial_degree

from formulations.block import AnyBlock, origin
from formulations.building.compiled import slot_of
from formulations.building.members import function_of, hooks, members_of
from formulations.formulation import Formulation
from formulations.milp import NEGLIGIBLE
from formulations.odd.topology import Topology, has_mirrored_splits
from formulations.rules.invariance import asymmetric_rule, one_sided_rule, side_exchanges
from oddmodels.core import Problem
from oddmodels.core.forms import Forms
from oddmodels.core.rule_rows import RuleRows
from oddmodels.milp.extension.check import Check
from oddmodels.milp.extension.edits import Limit, find_edits, is_loosened, tightened
from oddmodels.milp.extension.extraction import (
    OWN,
    Extractor,
    NotExtractable,
    Sum,
    is_invariant,
    is_over_terms,
    with_objective,
)
from oddmodels.milp.extension.stock_part import (
    departures,
    margins,
    stock_blocks,
    with_objective_block,
)


class Treatment(Enum):
    """How a model is solved, by what is established of it."""

    #: The user only added, and all of it is understood. The searches solve the same problem.
    SEARCHES = "searches"
    #: The user only added. The searches bound the model, but only it can judge a diagram.
    JUDGED = "judged"
    #: Nothing is established. The solver gets the model, and the searches only suggest starts.
    PLAIN = "plain"


class Extension:
    """
    What is the user's in a model, sorted by what can be done with it.

    `model` is built from `formulation` for `problem`, or is a sketch of that.

    Attributes
    ----------
    problem
        The model's problem with all that could be lifted: constraints as rules, and the objective.
    stock, edits
        The stock blocks that are in force, and how the model differs from what they built.
    limits, lifted
        The new constraints and bounds, and how many of each slot became rules.
    check, checked
        For the constraints that have variables of their own but read only terms, and their slots.
    judged, plain
        By slot, why the model gets that treatment.
    """

    def __init__(
        self, model: pyo.ConcreteModel, formulation: Formulation, problem: Problem
    ) -> None:
        self.model, self.formulation, self.problem = model, formulation, problem
        self.limits: list[Limit] = []
        self.lifted: dict[str, int] = {}
        self.check: Check | None = None
        self.checked: list[str] = []
        self.judged: dict[str, str] = {}

        self.stock = stock_blocks(model, formulation)
        self.edits = edits = find_edits(model, formulation.blocks.keys() - self.stock.keys())
        self.plain = departures(model, formulation, self.stock, problem) | edits.changes
        if not self.plain:
            # Only stock blocks are known to state the rules that their options amount to.
            self._given = Formulation("stock", self.stock).with_implied_rules(problem)
            self._lift(mirrored=False)
            if self._arcs_may_be_mirrored() and self._tells_sides_apart():
                self._lift(mirrored=True)
        if self.plain:
            self.problem, self.lifted, self.check, self.checked = problem, {}, None, []
            return
        self.judged |= edits.restrictions
        for slot, _ in hooks(model, lambda block: block.separate):
            if slot not in self.stock or not members_of(self.stock[slot]).separate:
                self.judged[slot] = "it gives required cuts"
        why = not self.judged and self.asymmetry(dominance=False)
        for slot in self.symmetry_breaking if why else ():
            self.judged[slot] = f"it allows one numbering of a diagram's nodes, and {why}"

    @property
    def symmetry_breaking(self) -> list[str]:
        """The stock slots with constraints that break symmetry. In a tree they have none."""
        cores = {} if self.problem.skeleton.is_tree else self.stock
        return Formulation("stock", cores).symmetry_breaking

    @property
    def treatment(self) -> Treatment:
        """The most that is established."""
        if self.plain:
            return Treatment.PLAIN
        return Treatment.JUDGED if self.judged else Treatment.SEARCHES

    @property
    def is_rooted(self) -> bool:
        """Whether the model always uses its root, and so holds no bare leaf."""
        return isinstance(self.stock.get("topology"), Topology)

    @property
    def margins(self) -> dict[int, float]:
        """The margin that the model demands of the oblique split at each node that has one."""
        return margins(self.stock, self.problem)

    @property
    def restricts(self) -> bool:
        """Whether the model may refuse diagrams of its problem, or value them otherwise."""
        edited = self.lifted or self.checked or self.edits.objective is not None
        return bool(edited or self.judged or self.plain)

    def _lift(self, mirrored: bool) -> None:
        extractor = Extractor(self.model, self.edits.variables, self._exact_arcs(mirrored))
        self.problem, self.check, self.checked = self._given, None, []
        self._with_own: list[Sum] = []
        over_terms: dict[str, list[Sum]] = defaultdict(list)
        self.limits = self._limits(extractor)
        for limit in self.limits:
            for row in self._rows(limit, extractor):
                (over_terms[limit.slot] if is_over_terms(row) else self._with_own).append(row)
                if not is_over_terms(row) and limit.slot not in self.checked:
                    self.checked.append(limit.slot)
        self.lifted = {slot: len(rows) for slot, rows in over_terms.items()}
        self.problem = self.problem.extended(
            RuleRows.at_most_zero(Forms.of(rows, self.problem), f"block {slot!r}")
            for slot, rows in over_terms.items()
        )
        if self._with_own:
            self.check = Check(self._with_own, self.edits.variables, self.problem)
        if self.edits.objective is not None:
            self._lift_objective(extractor)

    def _limits(self, extractor: Extractor) -> list[Limit]:
        """The model's new limits. In a sketch, the terms are variables that a block may bound."""
        limits = list(self.edits.limits)
        for variable in filter(extractor.is_term, self.edits.variables.values()):
            limits += tightened(variable, 0, 1)
            if is_loosened(variable, 0, 1, integer=True):
                self.plain[slot_of(variable)] = f"{variable.name} was loosened"
        return limits

    def _rows(self, limit: Limit, extractor: Extractor) -> list[Sum]:
        """A limit over the terms and own variables; nothing if it cannot be read so."""
        try:
            if limit.slot not in self.judged:
                return _without_tiny_weights(extractor.rows(limit))
        except NotExtractable as error:
            self.judged[limit.slot] = f"{limit.part.name} {error}"
        if polynomial_degree(limit.body) not in (0, 1):
            self.plain.setdefault(limit.slot, f"{limit.part.name} is not linear")
        return []

    def _lift_objective(self, extractor: Extractor) -> None:
        objective = self.edits.objective
        slot, why = slot_of(objective), "reads a variable of your own"
        try:
            if self.problem.loss:
                raise NotExtractable(
                    "is not the loss, which is all that regression searches minimise"
                )
            total = extractor.sum(objective.expr, 1.0 if objective.sense == pyo.minimize else -1.0)
            if is_over_terms(total):
                self.problem = with_objective(self.problem, total, f"block {slot!r}")
                return
        except NotExtractable as error:
            why = str(error)
        self.plain[slot] = f"the objective {objective.name} {why}"

    def _asked(self, *terms: str) -> bool:
        source = origin(self.model)
        return not (source.asked | source.terms).isdisjoint(terms)

    def _exact_arcs(self, mirrored: bool) -> set[str]:
        """The ends, "node" or "leaf", of the arcs whose variables are equal to the term."""
        doubles = getattr(self.stock["topology"], "double_arcs", False)
        if mirrored:
            return set()
        # A regression model may number leaves of one value in any way, and a diagram may not.
        if self.problem.loss or (doubles and not self._asked("arc", "tests")):
            return {"node"}
        return {"node", "leaf"}

    def _arcs_may_be_mirrored(self) -> bool:
        """Whether a side in the model may decode as the other side of the diagram."""
        return has_mirrored_splits(self.formulation, self.problem) and not self._asked("arc")

    def _tells_sides_apart(self) -> bool:
        exchanges = side_exchanges(self.problem.skeleton)
        alike = is_invariant(self._with_own, exchanges, self.problem)
        return not alike or one_sided_rule(self.problem) is not None

    def asymmetry(self, dominance: bool = True) -> str | None:
        """What may tell nodes or sides apart, as far as can be verified."""
        dominating = [slot for slot, _ in hooks(self.model, lambda block: block.dominate)]
        own = [slot for slot in dominating if dominance and slot in self.formulation.own]
        if unknown := [*self.plain, *self.checked, *self.judged, *own]:
            return f"{unknown[0]!r} may tell nodes apart"
        rule = asymmetric_rule(self.problem) or one_sided_rule(self.problem)
        return rule and f"{rule} tells nodes apart"

    def stock_formulation(self) -> Formulation | None:
        """Stock blocks that state `problem` and leave nothing of the user's out, or None."""
        if self.checked or self.treatment is not Treatment.SEARCHES:
            return None
        if pyo.Suffix in self.model.collect_ctypes():
            return None
        stock: dict[str, AnyBlock] = {}
        for slot, block in self.formulation.blocks.items():
            core = self.stock.get(slot, None if slot in self.formulation.own else block)
            if not _acts_alike(block, core):
                return None
            stock |= {} if core is None else {slot: core}
        return with_objective_block(self.formulation, stock)

    def treatments(self) -> dict[str, str]:
        """For each block of the user's and each edited slot, what became of it and why."""
        if self.plain:
            cause, outcome = next(iter(self.plain)), "so the solver gets the model as it stands"
            others = [*self.formulation.own, *(limit.slot for limit in self.edits.limits)]
            reasons = (
                dict.fromkeys(others, f"the same model has a change in {cause!r}") | self.plain
            )
            return {slot: f"plain: {reason}, {outcome}" for slot, reason in reasons.items()}
        words: dict[str, list[str]] = defaultdict(list, {s: [] for s in self.formulation.own})
        for slot, why in self.judged.items():
            words[slot].append(f"solver: {why}, so the whole model judges each diagram")
        for slot in self.checked:
            words[slot].append(
                "checked: it has variables of its own, so it is solved alone for each diagram"
            )
        for slot, count in self.lifted.items():
            what = "1 constraint reads" if count == 1 else f"{count} constraints read"
            words[slot].append(f"lifted: {what} only terms, so the searches obey it as a rule")
        if self.edits.objective is not None:
            words[slot_of(self.edits.objective)].append(
                "lifted: the objective is linear in the terms, so the searches minimise it"
            )
        return {slot: "; ".join(some) or "it adds no constraint" for slot, some in words.items()}


def _without_tiny_weights(rows: list[Sum]) -> list[Sum]:
    for row in rows:
        if any(key and key[0] == OWN and abs(w) <= NEGLIGIBLE for key, w in row.items()):
            raise NotExtractable("has a coefficient that a solver takes for 0")
    return rows


def _acts_alike(block: AnyBlock, core: AnyBlock | None) -> bool:
    """Whether a solve runs the same code for a block as for its stock core, or for no block."""
    acting = members_of(block).acting
    if core is None:
        return not any(acting)
    return all(function_of(a) is function_of(b) for a, b in zip(acting, members_of(core).acting))
