"""A formulation: an immutable, ordered set of named blocks."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import pyomo.environ as pyo

from formulations.block import AnyBlock
from formulations.building.assembly import assemble
from formulations.building.contracts import check_contracts
from formulations.building.decoding import decode_blocks
from formulations.building.members import Members, members_of
from formulations.building.monotone_cuts import MonotoneCuts
from formulations.building.shared import base_term
from formulations.building.stock import is_stock
from formulations.rules.invariance import asymmetric_rule, one_sided_rule
from oddmodels.core import Diagram, Problem
from oddmodels.core.families import SOME_SUBSETS
from oddmodels.core.rule_rows import THRESHOLD_TERM
from oddmodels.core.subsets import partly_listed
from oddmodels.errors import FormulationError, unknown

_RESERVED = ("rules", "terms", "origin")
#: Marks a field that is no part of a run's fingerprint while it has its default.
_OPTIONAL = {"optional": True}


@dataclass(frozen=True, eq=False, repr=False)
class Formulation:
    """
    Named blocks, built in order, and a way to read a diagram from the solved model.

    Attributes
    ----------
    name
        Shown in results.
    blocks
        The block in each slot. A slot's name is its attribute on the built model.
    decode
        Reads a diagram from a model's variable values.
    value
        ``value(diagram, problem)`` gives the model's objective for a diagram, worked out without
        the model. Every result is checked against it.
    minimises_problem
        Your word that the model has the problem's objective: every point decodes to a diagram that
        meets the rules and costs no more than the point's value. The exact search may then bound
        a model of your own. Each point that is found tests the claim.
    """

    name: str
    blocks: Mapping[str, AnyBlock]
    decode: Callable[[pyo.ConcreteModel, Problem], Diagram] = decode_blocks
    value: Callable[[Diagram, Problem], float] | None = field(default=None, metadata=_OPTIONAL)
    minimises_problem: bool = field(default=False, metadata=_OPTIONAL)

    def __post_init__(self) -> None:
        if not isinstance(self.blocks, Mapping):
            raise FormulationError("Give the blocks by name, as in {'tree': my_function}.")
        object.__setattr__(self, "blocks", dict(self.blocks))
        for slot, block in self.blocks.items():
            if isinstance(block, type) or not callable(getattr(block, "build", block)):
                raise FormulationError(
                    f"Slot {slot!r} needs a function (b, model, problem), or an instance of a "
                    f"class with such a `build` method, not {block!r}."
                )
            if slot in _RESERVED or hasattr(pyo.ConcreteModel, slot) or not slot.isidentifier():
                raise FormulationError(f"{slot!r} cannot name a slot. Choose another identifier.")
        if not callable(self.decode):
            raise FormulationError("`decode` must be a function (model, problem) -> Diagram.")
        if self.value is not None and not callable(self.value):
            raise FormulationError("`value` must be a function (diagram, problem) -> number.")

    def add(self, **blocks: AnyBlock) -> Formulation:
        """A copy with new slots at the end."""
        for slot in blocks.keys() & self.blocks.keys():
            raise FormulationError(f"{self.name} has a slot {slot!r} already. Use replace().")
        return dataclasses.replace(self, blocks={**self.blocks, **blocks})

    def replace(self, **blocks: AnyBlock) -> Formulation:
        """A copy with other blocks in existing slots."""
        self._expect(blocks)
        return dataclasses.replace(self, blocks={**self.blocks, **blocks})

    def remove(self, *slots: str) -> Formulation:
        """A copy without these slots."""
        self._expect(slots)
        kept = {slot: block for slot, block in self.blocks.items() if slot not in slots}
        return dataclasses.replace(self, blocks=kept)

    def named(self, name: str) -> Formulation:
        """A copy under another name."""
        return dataclasses.replace(self, name=name)

    def valued_by(self, value: Callable[[Diagram, Problem], float]) -> Formulation:
        """A copy whose results are checked against ``value(diagram, problem)``."""
        return dataclasses.replace(self, value=value)

    def _expect(self, slots: Iterable[str]) -> None:
        for slot in slots:
            if slot not in self.blocks:
                raise FormulationError(unknown(f"slot of {self.name}", slot, self.blocks))

    @property
    def members(self) -> dict[str, Members]:
        """By slot, what its block has of the optional roles."""
        return {slot: members_of(block) for slot, block in self.blocks.items()}

    @property
    def restricting(self) -> list[str]:
        """The slots that may rule out diagrams which the problem allows."""
        return [slot for slot, block in self.members.items() if block.restricts]

    @property
    def own(self) -> list[str]:
        """The slots whose blocks are not the library's. A subclass is the user's own."""
        return [slot for slot, block in self.blocks.items() if not is_stock(block)]

    @property
    def symmetry_breaking(self) -> list[str]:
        """The slots that hold only while exchangeable nodes are treated alike."""
        return [slot for slot, block in self.members.items() if block.breaks_symmetry]

    def check(self, problem: Problem) -> None:
        """Raise `FormulationError` if the slots do not fit, or cannot express the problem."""
        problem.skeleton.require_depth(f"The formulation {self.name}")
        members = self.members
        if problem.family is SOME_SUBSETS and (column := partly_listed(problem.schema)):
            raise FormulationError(
                f"{self.name} cannot list all subsets of the {len(column.categories)} categories "
                f"of {column.name!r} for these samples, and nor can a proof. Group rare ones."
            )
        self._check_thresholds(problem)
        check_contracts(self)
        has_values = "loss" in members and members["loss"].read_values is not None
        if problem.loss and self.decode is decode_blocks and not has_values:
            raise FormulationError(
                f"{self.name} has no slot 'loss' with values for its leaves. For absolute loss "
                "use odd-absolute or odd-threshold-absolute, and for squared loss auto."
            )
        for block in members.values():
            try:
                if block.check:
                    block.check(problem)
            except FormulationError as error:
                raise FormulationError(
                    f"{self.name} cannot express this problem: {error}"
                ) from None
        for term in sorted(problem.terms):
            defined = any(base_term(term) in block.terms for block in members.values())
            if not defined or (base_term(term) == "tests" and not problem.family.tests_one_feature):
                users = [f"Rule {name}" for name in problem.rule_rows.using(term)]
                users += [f"Objective {problem.pieces.name}"] if problem.pieces else []
                raise FormulationError(f"{users[0]}: {self.lacks(term, problem)}")

    def _check_thresholds(self, problem: Problem) -> None:
        rows = problem.rule_rows
        if not rows.read_thresholds:
            return
        if problem.loss and rows.monotone:
            name = rows.names[rows.rule[rows.monotone[0][0]]]
            raise FormulationError(f"{self.name} cannot state rule {name} for free values.")
        if not any(THRESHOLD_TERM in block.terms for block in self.members.values()):
            raise FormulationError(
                f"{self.name} cannot state rule {rows.using(THRESHOLD_TERM)[0]}, which reads "
                "thresholds. Use odd-threshold, which can."
            )

    def for_problem(self, problem: Problem) -> Formulation:
        """The formulation with the blocks that the problem's rules call for."""
        has_cuts = any(isinstance(block, MonotoneCuts) for block in self.blocks.values())
        if has_cuts or not problem.rule_rows.monotone:
            return self
        return self.add(**{"monotone" + "_" * ("monotone" in self.blocks): MonotoneCuts()})

    def with_implied_rules(self, problem: Problem) -> Problem:
        """The problem with the rules that a block's options amount to, such as a cap on splits."""
        implied = [r for b in self.members.values() if b.implied_rules for r in b.implied_rules()]
        return problem.replace(rules=[*problem.rules, *implied]) if implied else problem

    def lacks(self, term: str, problem: Problem) -> str:
        """Say that a term is missing, and what has it."""
        if base_term(term) == "tests" and not problem.family.tests_one_feature:
            fix = "Use axis-parallel splits, or solver=None for the search alone."
            splits = f"{problem.splits} splits"
            return f"{self.name} does not define the term {term!r} for {splits}. {fix}"
        return f"{self.name} does not define the term {term!r}. Use odd, which does."

    def size(self, problem: Problem) -> tuple[int, int]:
        """An estimate of (constraints + variables, nonzeros), without building anything."""
        sizes = [block.size(problem) for block in self.members.values() if block.size]
        in_rules = sum(matrix.nnz for matrix in problem.rule_rows.matrices.values())
        return sum(size[0] for size in sizes), sum(size[1] for size in sizes) + 8 * in_rules

    def asymmetry(self, problem: Problem, blocks: bool = True) -> str | None:
        """What makes symmetry breaking invalid here, or None; among the `blocks` too, if asked."""
        for slot, block in self.members.items() if blocks else ():
            if not block.symmetric and not block.breaks_symmetry:
                return f"block {slot!r} does not declare `symmetric = True`"
        if rule := asymmetric_rule(problem):
            return f"rule {rule} tells nodes apart"
        rule = one_sided_rule(problem)
        return rule and f"rule {rule} tells a node's sides apart"

    def why_left_out(self, slot: str, problem: Problem, wary: bool = True) -> str | None:
        """Why a slot that breaks symmetry is not built, or None. Be `wary` of silent blocks."""
        breaking = self.symmetry_breaking
        if slot not in breaking:
            return None
        # Two orders may have no diagram in common, so a stock one gives way.
        rivals = [other for other in breaking if other in self.own] or breaking[:1]
        if slot not in rivals:
            return f"block {rivals[0]!r} breaks symmetry too"
        return self.asymmetry(problem, wary or slot in self.own)

    def build(self, problem: Problem, terms: Iterable[str] = ()) -> pyo.ConcreteModel:
        """
        State the problem as an ordinary Pyomo model, with one sub-block for each slot.

        `terms` names shared terms that you mean to use on the model afterwards.
        """
        return assemble(self.for_problem(problem), problem, terms)

    def __repr__(self) -> str:
        return f"<Formulation {self.name}: {', '.join(self.blocks)}>"
