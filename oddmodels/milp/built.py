"""A built model as the steps use it: diagrams go in as points, and points come out as diagrams."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
import psutil
import pyomo.environ as pyo

from formulations.block import origin
from formulations.building.compiled import Compiled
from formulations.building.linear import collector_paused
from formulations.building.members import hooks
from formulations.milp import Milp
from oddmodels.core import Diagram
from oddmodels.errors import InputError
from oddmodels.ledger import Ledger
from oddmodels.milp.cuts.required import RequiredCuts
from oddmodels.milp.cuts.separation import Cuts
from oddmodels.presolve.reduction import Reduction
from oddmodels.runtime.interruption import Tripped, tripwire
from oddmodels.runtime.memory import SPARE, free_memory
from oddmodels.solvers import Job
from oddmodels.solvers.big_m import solve_exactly
from oddmodels.solvers.registry import solver_for
from oddmodels.solvers.session import Session
from warmstart.inject import Injection, Separate, inject

_SPARE_MEMORY = 300 * 2**20


def complete(milp: Milp, deadline: float = math.inf) -> np.ndarray | None:
    """Values for the variables that a start leaves open."""
    with Session(solver_for(milp)) as session:
        return solve_exactly(session, Job(milp, deadline=deadline)).x


@contextmanager
def in_time(ledger: Ledger, phase: str, grace: float = 0.0) -> Iterator[None]:
    """Run Pyomo code, which never looks at a clock. `Tripped` ends it if time or memory run out."""
    deadline = ledger.deadline

    def overdue() -> bool:
        short = psutil.virtual_memory().available < _SPARE_MEMORY or free_memory() < SPARE
        return short or bool(deadline.cancelled()) or deadline.elapsed() > limit

    limit = deadline.elapsed() + deadline.remaining() + grace
    ledger.enter(phase)
    try:
        with collector_paused(), tripwire(overdue):
            yield
    except MemoryError:
        raise Tripped from None


class Built:
    """
    A model that states the ledger's problem, by way of a reduction, with its arrays.

    Attributes
    ----------
    is_users
        Whether a user's code has had a part in it, which may have brought large big-M constants.
    edited
        Whether the user has restricted it after it was built.
    floor
        No point has a lower value, whatever margin the model demands.
    """

    is_users = edited = False

    def __init__(self, model: pyo.ConcreteModel, reduction: Reduction, ledger: Ledger) -> None:
        self.model, self.reduction, self._ledger = model, reduction, ledger
        self.compiled = Compiled(model)
        self.required = RequiredCuts(model, self.compiled)
        self.floor = ledger.granularity.floor
        ledger.figures.model_size = self.compiled.milp.size
        for note in origin(model).notes:
            ledger.note(note)

    @property
    def margin(self) -> float | None:
        """The margin that the model demands of splits."""
        margins = (margin() for _, margin in hooks(self.model, lambda block: block.margin))
        return max(filter(None, margins), default=None)

    def cuts(self) -> Cuts:
        """The model's cuts, for one call of a solver."""
        return Cuts(self.model, self.compiled, self.edited, required=self.required)

    def inject(self, diagram: Diagram, numberings: int = 1) -> Injection:
        """Make the variables describe a diagram, in one of so many of its numberings."""
        return self._inject(diagram, numberings, self._ledger.deadline.remaining() / 4)

    def _inject(
        self, diagram: Diagram, numberings: int, seconds: float, separate: Separate | None = None
    ) -> Injection:
        try:
            reduced = self.reduction.reduce(diagram)
        except InputError as error:
            return Injection(None, "presolve", str(error))
        in_seconds = partial(complete, deadline=self._ledger.deadline.within(seconds).at)
        found = inject(self.model, reduced, in_seconds, self.compiled, numberings, separate)
        return replace(found, diagram=found.diagram and self.reduction.restore(found.diagram))

    def decode(self, x: np.ndarray) -> Diagram | None:
        """The diagram at a point; None if the point breaks the model."""
        milp = self.compiled.milp
        if len(x) != len(milp.cost) or not milp.violation(x) <= 1e-3:
            return None
        self.compiled.load(milp.rounded(x))
        source = origin(self.model)
        return self.reduction.restore(source.formulation.decode(self.model, source.problem))

    def take(self, x: np.ndarray) -> Diagram | None:
        """Hand a solver's point to the ledger. Gives its diagram, or None if it is no solution."""
        if (diagram := self.decode(x)) is not None:
            self._ledger.offer(diagram)
        return diagram

    def offer(self, diagram: Diagram) -> bool:
        """Hand in a diagram that comes from no point. True if it is the new incumbent."""
        return self._ledger.offer(diagram)
