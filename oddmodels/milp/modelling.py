"""Which model a solve has, and when it is built."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from formulations.building.assembly import assemble, restore_symmetry_breaking
from oddmodels.ledger import Ledger
from oddmodels.milp.built import Built, in_time
from oddmodels.milp.extension.extension import Extension, Treatment
from oddmodels.milp.extension.feasibility import FeasibilityCheck
from oddmodels.milp.extension.sketch import sketch
from oddmodels.milp.points import Points
from oddmodels.milp.sizing import too_large
from oddmodels.presolve.presolve import Presolve
from oddmodels.presolve.reduction import Reduction
from oddmodels.runtime.interruption import Tripped

if TYPE_CHECKING:
    from formulations.formulation import Formulation


class Modelling:
    """
    Stock blocks are built only when the solver's turn comes, and then for what presolve has left.

    Anything of the user's is built first, on the problem itself. `edited` is a model that the user
    built. Otherwise the model is, in meaning, what ``formulation.build(problem)`` gives.

    Attributes
    ----------
    is_stock
        Whether the engines know what the model means without building it.
    reducible
        The formulation to build on a reduced problem; None if only the whole model will do.
    """

    def __init__(
        self, formulation: Formulation, ledger: Ledger, is_stock: bool, edited: Any = None
    ) -> None:
        self.formulation, self._ledger, self._model = formulation, ledger, edited
        self.problem, self.is_edited = ledger.problem, edited is not None
        self.is_stock = is_stock
        self.reducible: Formulation | None = formulation if self.is_stock else None
        self.extension: Extension | None = None
        self.feasibility: FeasibilityCheck | None = None
        self._whole: Built | None = None

    @property
    def has_model(self) -> bool:
        """Whether the solver's model is built already."""
        return self.reducible is None and self._model is not None

    @property
    def is_declared(self) -> bool:
        """Whether the author vouches for the objective. An edit may have changed it since."""
        return self.formulation.minimises_problem and not self.is_edited

    def read(self, presolve: bool) -> Extension:
        """Find what is the user's. Raises `Tripped` if time or memory run out."""
        extension = None
        if presolve and not self.is_edited:
            with in_time(self._ledger, "build"):
                model = sketch(self.formulation, self.problem)
                extension = (
                    None if model is None else Extension(model, self.formulation, self.problem)
                )
        if extension is None or extension.treatment is not Treatment.SEARCHES:
            model = self._built_model()
            with in_time(self._ledger, "build"):
                extension = Extension(model, self.formulation, self.problem)
            self._settle_symmetry(extension)
        if presolve and not self.is_edited:
            self.reducible = extension.stock_formulation()
        self.extension = extension
        return extension

    def _settle_symmetry(self, extension: Extension) -> None:
        """Symmetry breaking that the model has is part of it. More is added where that is safe."""
        formulation, why = self.formulation, extension.asymmetry()
        if why and not extension.plain and (self.is_edited or extension.lifted):
            for slot in extension.symmetry_breaking:
                self._ledger.note(
                    f"The model breaks symmetry in {slot!r}, and {why}. To allow every numbering "
                    f"of the nodes, build it from a formulation after remove({slot!r})."
                )
        for slot in formulation.symmetry_breaking if not (why or self.is_edited) else ():
            needless = not formulation.why_left_out(slot, self.problem, wary=False)
            if needless and formulation.why_left_out(slot, self.problem):
                restore_symmetry_breaking(self._model, slot)

    def _built_model(self) -> Any:
        if self._model is None:
            formulation, remaining = self.formulation, self._ledger.deadline.remaining()
            if why := too_large(formulation.name, formulation.size(self.problem), remaining):
                raise Tripped(why)
            with in_time(self._ledger, "build"):
                self._model = assemble(formulation, self.problem)
            if self.extension is not None:
                self._settle_symmetry(self.extension)
        return self._model

    def points(self) -> Points:
        """The whole model, for a treatment in which only its points are solutions."""
        assert self.extension is not None
        with in_time(self._ledger, "build"):
            reduction, plain = Reduction(self.problem, self.formulation), bool(self.extension.plain)
            self._whole = points = Points(self._model, reduction, self._ledger, plain)
        points.edited = self.is_edited
        return points

    def whole(self) -> Built:
        """The model with all that is the user's in it, on the problem itself."""
        if self._whole is None:
            assert self.extension is not None
            model = self._built_model()
            with in_time(self._ledger, "build"):
                self._whole = Built(model, Reduction(self.problem, self.formulation), self._ledger)
            self._whole.compiled.express_in(self._ledger.units)
            self._whole.is_users = True
            self._whole.edited = self.is_edited and self.extension.restricts
        return self._whole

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
            built = Built(model, reduction, self._ledger)
        built.is_users = not self.is_stock or bool(self.problem.terms)
        return built
