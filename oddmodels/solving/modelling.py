"""Which model a solve has, and what users' parts of it mean for the ledger."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from formulations.building.assembly import assemble
from formulations.building.decoding import decode_blocks
from formulations.core import Diagram, Problem
from formulations.core.forms import Forms
from formulations.core.placement import renumberings
from formulations.core.rule_rows import RuleRows
from oddmodels.extension.extension import Extension
from oddmodels.extension.gate import Gate
from oddmodels.extension.sketch import sketch
from oddmodels.ledger import Ledger
from oddmodels.presolve.presolve import Presolve
from oddmodels.presolve.reduction import Reduction
from oddmodels.solving.admission import Admission
from oddmodels.solving.built import Built, in_time
from oddmodels.solving.interruption import Tripped
from oddmodels.solving.sizing import too_large
from warmstart.inject import describe

if TYPE_CHECKING:
    from formulations.formulation import Formulation

#: How many numberings of a start that the user gave are tried.
_NUMBERINGS = 48


class Modelling:
    """
    Stock blocks are built only when the solver's turn comes, and then for what presolve has left.

    Anything of the user's is built first, on the problem itself, and restates the ledger. `edited`
    is a model that the user built.

    Attributes
    ----------
    reducible
        The formulation to build on a reduced problem; None if only the whole model will do.
    admission
        Judges diagrams by the whole model; None if nothing needs that.
    """

    def __init__(self, formulation: Formulation, ledger: Ledger, edited: Any = None) -> None:
        self.formulation, self._ledger, self._edited = formulation, ledger, edited
        self.problem = ledger.problem
        self.reducible: Formulation | None = formulation
        self.extension: Extension | None = None
        self.admission: Admission | None = None
        self.gate: Gate | None = None
        self._model, self._trusting = edited, False
        self._whole: Built | None = None
        self._switched_off: list[Any] = []
        self._assumed = ""

    @property
    def is_stock(self) -> bool:
        """Whether the engines know what the model means without building it."""
        formulation = self.formulation
        return self._edited is None and not formulation.own and formulation.decode is decode_blocks

    @property
    def has_model(self) -> bool:
        """Whether the solver's model is built already."""
        return self.reducible is None and self._model is not None

    @contextlib.contextmanager
    def understood(self, presolve: bool) -> Iterator[bool]:
        """Read what is the user's. Gives False if time is too short to vouch for any diagram."""
        try:
            yield self.is_stock or self._understand(presolve)
            self._conclude()
        finally:
            for block in self._switched_off:
                block.activate()

    def _understand(self, presolve: bool) -> bool:
        ledger, formulation = self._ledger, self.formulation
        self.reducible, self._trusting = None, not presolve
        try:
            self.extension = extension = self._read(presolve)
            ledger.restate(extension.problem, extension.valued)
            ledger.gate = self.gate = Gate(extension, ledger)
            if extension.opaque:
                self.admission = Admission(self.gate, self.whole(), ledger)
        except Tripped as tripped:
            why = str(tripped) or "It could not be built in the time or memory left."
            return self._give_up("The build was stopped." if ledger.deadline.cancelled() else why)
        if presolve and self._edited is None:
            self.reducible = extension.stock_formulation()
        if extension.restricts:
            slots = ", ".join(map(repr, formulation.own))
            what = "the edited model" if self._edited is not None or not slots else f"block {slots}"
            ledger.figures.bound_covers = f"the diagrams that {what} allows"
        return True

    def _read(self, presolve: bool) -> Extension:
        ledger, formulation = self._ledger, self.formulation
        if self._edited is not None:
            self._switch_off([s for s in formulation.symmetry_breaking if s in formulation.own])
        elif presolve:
            with in_time(ledger, "build"):
                model = sketch(formulation, self.problem)
                extension = None if model is None else Extension(model, formulation, self.problem)
            if extension is not None and not extension.opaque:
                return extension
        model = self._built_model()
        with in_time(ledger, "build"):
            return Extension(model, formulation, self.problem)

    def _built_model(self) -> Any:
        if self._model is None:
            formulation, remaining = self.formulation, self._ledger.deadline.remaining()
            if why := too_large(formulation.name, formulation.size(self.problem), remaining):
                raise Tripped(why)
            with in_time(self._ledger, "build"):
                self._model = assemble(formulation, self.problem, wary=False)
        return self._model

    def _give_up(self, why: str) -> bool:
        ledger, formulation = self._ledger, self.formulation
        self.extension = self.gate = ledger.gate = None
        ledger.restate(self.problem)
        ledger.figures.solver_stop = "too_large"
        vouched = self._edited is None and bool(formulation.own) and not formulation.restricting
        ledger.figures.unchecked = vouched
        ledger.figures.blocks = dict.fromkeys(formulation.own, "not built")
        outcome = "Its blocks are taken at their word" if vouched else "No diagram could be checked"
        ledger.note(f"No solver ran. {why} {outcome}.")
        return vouched

    def whole(self, grace: float = 0.0) -> Built:
        """The model with all that is the user's in it, on the problem itself."""
        if self._whole is None:
            extension, formulation, model = self.extension, self.formulation, self._built_model()
            assert extension is not None
            uneven = self._settle_symmetry(extension)
            with in_time(self._ledger, "build", grace):
                reduction = Reduction(self.problem, formulation)
                self._whole = Built(model, reduction, self._ledger)
            if uneven:  # rows that tell sides apart are to speak of the diagram's sides
                self._whole.keep_non_negative(extension.mirror_weights(model))
            self._whole.opaque = bool(extension.opaque)
            self._whole.edited = self._edited is not None and extension.restricts
        return self._whole

    def _settle_symmetry(self, extension: Extension) -> bool:
        """
        Switch symmetry breaking off if it may not hold, and say whether that is so.

        For study, what blocks declare of their symmetry stands unless it can be seen to fail.
        """
        formulation, why = self.formulation, extension.asymmetry()
        stock = [slot for slot in formulation.symmetry_breaking if slot not in formulation.own]
        declared = self._trusting and self._edited is None and not extension.lifted
        if why and declared and formulation.asymmetry(self.problem) is None:
            self._assumed = ", if it treats nodes alike as it declares" if stock else ""
            return False
        self._switch_off(stock if why else [], why or "")
        return bool(why)

    def _switch_off(self, slots: list[str], why: str = "an edit may tell nodes apart") -> None:
        for slot in slots:
            if (b := self._model.component(slot)) is not None and b.active:
                b.deactivate()
                self._switched_off.append(b)
                self._ledger.note(f"Symmetry breaking ({slot!r}) is off: {why}.")

    def reduction(self, presolve: Presolve | None, has_start: bool) -> Reduction:
        """What the solver would get now."""
        if self.reducible is None:
            return Reduction(self.problem, self.formulation)
        if presolve is None:
            return Reduction(self._ledger.problem, self.reducible)
        return presolve.reduce(self.reducible, has_start)

    def build(self, reduction: Reduction) -> Built:
        """The solver's model. Raises `Tripped` if time or memory run out."""
        if self.reducible is None:
            return self.whole()
        with in_time(self._ledger, "build"):
            model = assemble(reduction.formulation, reduction.problem, editable=False)
            return Built(model, reduction, self._ledger)

    def foreseen(self) -> Problem:
        """The problem with a row like the no-goods to come, to tell which kernels they need."""
        problem, check = self._ledger.problem, self.extension and self.extension.check
        if not check or not len(check.reader):
            return problem
        total = check.reader.combined([[1.0] * len(check.reader)])  # type: ignore[arg-type]
        row = Forms(total.matrices, total.constant - 1)
        return problem.extended([RuleRows.at_most_zero(row, "no-goods")])

    def refusal(self, start: Diagram) -> str | None:
        """Offer the user's start in any numbering, and say why if none is allowed."""
        ledger = self._ledger
        if self.admission is not None:
            return self.admission.admit(start, _NUMBERINGS).reason
        for diagram in renumberings(start, ledger.problem.skeleton, _NUMBERINGS):
            if ledger.allows(diagram):
                ledger.offer(diagram, ties=True)
                return None
        return "it breaks " + ", ".join(
            map(repr, self.extension.treatments() if self.extension else ())
        )

    def revalue(self) -> None:
        """Go on under the model's own objective, which has turned out not to be the problem's."""
        assert self.extension is not None and self.admission is not None
        extension, best = self.extension, self._ledger.diagram
        extension.valued, extension.objective_slot = False, extension.opaque[0]
        self._ledger.restate(self._ledger.problem, valued=False)
        self._ledger.gate = self.gate = Gate(extension, self._ledger)
        self.admission = Admission(self.gate, self.whole(), self._ledger)
        if best is not None:
            self._ledger.offer(best)

    def _conclude(self) -> None:
        ledger, extension = self._ledger, self.extension
        if extension is None or self.gate is None:
            return
        ledger.figures.blocks = extension.treatments()
        ledger.figures.bound_covers += self._assumed if extension.restricts else ""
        if extension.checked:
            ledger.report("no-goods", f"checks gave {self.gate.no_goods} no-goods")
        if not extension.valued:
            ledger.note("The objective is the model's own, so only the solver can bound it.")
        if self._edited is not None and ledger.diagram is not None:
            why: str | None = "time ran out"
            with contextlib.suppress(Tripped), in_time(ledger, "verify", grace=1.0):
                if self._whole is None and extension.is_only_rules:  # spares compiling the model
                    self._settle_symmetry(extension)
                    describe(self._edited, ledger.diagram)
                    why = None
                else:
                    why = self.whole(grace=1.0).describe(ledger.diagram)
            if why:
                ledger.note(f"The model's variables do not describe the result: {why}.")
