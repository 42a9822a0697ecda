"""When the solver joins the other steps, with which model, and why it sometimes does not."""

from __future__ import annotations

import math
from functools import cached_property

from oddmodels.ledger import Ledger
from oddmodels.milp import sizing
from oddmodels.milp.built import Built
from oddmodels.milp.modelling import Modelling
from oddmodels.presolve.presolve import Presolve
from oddmodels.solving.options import Options
from oddmodels.solving.step import Step

#: The effort that passes before the solver's first turn: beside an exact search, and otherwise.
_HEAD_START = (1e9, 3e7)
#: The other steps also get this many times what it would take to build the model.
_PATIENCE = 3
_HOPELESS = (
    "On a problem of this size the searches do better, so they had all the time. "
    'To run a solver anyway, name a formulation, such as "odd".'
)


class SolverEntry:
    """Building cannot be paused, and is wasted if a proof is near, so the other steps go first."""

    def __init__(
        self,
        ledger: Ledger,
        options: Options,
        modelling: Modelling,
        presolve: Presolve | None,
        search: Step | None,
        proof: Step | None,
    ) -> None:
        self._ledger, self._options, self._modelling = ledger, options, modelling
        self._presolve, self._search, self._proof = presolve, search, proof
        self._excuse: str | None = None

    @cached_property
    def _size(self) -> tuple[int, int]:
        return self._modelling.formulation.size(self._modelling.problem)

    @property
    def _exact_search_goes_on(self) -> bool:
        proving = self._proof is not None and not self._proof.done
        return proving and self._ledger.problem.family.has_complete_chains

    @property
    def _is_optional(self) -> bool:
        """Whether the user has asked for no formulation, and a search can use the time."""
        options, searching = self._options, self._search is not None and not self._search.done
        searching = searching or self._exact_search_goes_on
        automatic = options.formulation == "auto" and self._modelling.is_stock
        finite = math.isfinite(options.time_limit)
        return automatic and searching and finite and self._ledger.diagram is not None

    @property
    def _is_hopeless(self) -> bool:
        presolve = self._presolve
        return self._is_optional and presolve is not None and presolve.cells > sizing.HOPEFUL_CELLS

    def is_due(self, effort: float) -> bool:
        """Whether the solver wants a turn, after this much effort of all the steps."""
        ledger, extension = self._ledger, self._modelling.extension
        if (extension and extension.plain) or (ledger.figures.model_size and ledger.valued):
            return True
        if effort < _HEAD_START[0 if self._exact_search_goes_on else 1]:
            return False
        if self._modelling.has_model:
            return True
        if self._is_hopeless:
            return False
        building = sizing.build_seconds(self._size)
        return min(effort / 1e9, ledger.deadline.elapsed()) > _PATIENCE * building or (
            _PATIENCE * building > ledger.deadline.remaining()  # now or never
        )

    def model(self) -> Built | None:
        """The model for the ledger as it stands, or None if none is worth building."""
        ledger, modelling = self._ledger, self._modelling
        if modelling.has_model:
            return modelling.whole()
        ledger.enter("presolve" if self._presolve else "build")
        reduction = modelling.reduction(self._presolve, self._options.start is not None)
        formulation, problem = reduction.formulation, reduction.problem
        if self._is_optional and not sizing.solver_has_a_chance(formulation, problem):
            self._excuse = _HOPELESS
        else:
            size = formulation.size(problem)
            self._excuse = sizing.too_large(formulation.name, size, ledger.deadline.remaining())
        return None if self._excuse else modelling.build(reduction)

    def explain(self) -> None:
        """At the end: if a solver was wanted and none ran, say why."""
        ledger, figures = self._ledger, self._ledger.figures
        if ledger.within_gap or figures.model_size or ledger.deadline.cancelled():
            return
        why = self._excuse or (_HOPELESS if self._is_hopeless else None)
        name, limit = self._modelling.formulation.name, self._options.time_limit
        if why := why or sizing.too_large(name, self._size, limit):
            ledger.note(f"No solver ran. {why}")
            figures.solver_stop = None if self._is_optional else "too_large"
