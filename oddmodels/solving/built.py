"""A built model as the steps use it: diagrams go in as points, and points come out as diagrams."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import psutil
import pyomo.environ as pyo

from formulations.block import hooks, origin
from formulations.building.compiled import Compiled, slot_of
from formulations.building.linear import collector_paused
from formulations.core import Diagram
from formulations.errors import InputError
from formulations.milp import Milp
from formulations.roles import ShapesSplits
from oddmodels.ledger import Ledger
from oddmodels.presolve.reduction import Reduction
from oddmodels.solvers import Job, get_solver
from oddmodels.solvers.session import Session
from oddmodels.solving.interruption import Tripped, tripwire
from warmstart.inject import Injection, inject

_SPARE_MEMORY = 300 * 2**20


def complete_with_highs(milp: Milp, deadline: float = math.inf) -> np.ndarray | None:
    """Values for the variables that a start leaves open."""
    with Session(get_solver("highs")) as session:
        return session.run(Job(milp, deadline=deadline)).x


@contextmanager
def in_time(ledger: Ledger, phase: str, grace: float = 0.0) -> Iterator[None]:
    """Run Pyomo code, which never looks at a clock. `Tripped` ends it if time or memory run out."""
    deadline = ledger.deadline

    def overdue() -> bool:
        short = psutil.virtual_memory().available < _SPARE_MEMORY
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
    A model with its arrays, for the ledger's problem by way of a reduction.

    `edited` says that the user has restricted it after it was built, and `opaque` that only the
    model itself knows what it allows.
    """

    edited = opaque = _has_double_arc = False
    _accepted: tuple[Diagram, np.ndarray] | None = None

    def __init__(self, model: pyo.ConcreteModel, reduction: Reduction, ledger: Ledger) -> None:
        self.model, self.reduction, self._ledger = model, reduction, ledger
        self.compiled = Compiled(model)
        ledger.figures.model_size = self.compiled.milp.size
        for note in origin(model).notes:
            ledger.note(note)

    @property
    def margin(self) -> float | None:
        """The margin that the model demands of splits."""
        margins = (margin() for _, margin in hooks(self.model, ShapesSplits.margin))
        return max(filter(None, margins), default=None)

    def inject(
        self, diagram: Diagram, numberings: int = 1, compiled: Compiled | None = None
    ) -> Injection:
        """Make the variables describe a diagram, in one of so many of its numberings."""
        try:
            reduced = self.reduction.reduce(diagram)
        except InputError as error:
            return Injection(None, "presolve", str(error))
        deadline = self._ledger.deadline
        complete = partial(
            complete_with_highs, deadline=deadline.within(deadline.remaining() / 4).at
        )
        found = inject(self.model, reduced, complete, compiled or self.compiled, numberings)
        if found.diagram is None or not (diagram.nodes or self._keeps_root(diagram, found.diagram)):
            return replace(found, diagram=found.diagram and diagram)
        return replace(found, diagram=self.reduction.restore(found.diagram))

    def _keeps_root(self, leaf: Diagram, held: Diagram) -> bool:
        """Whether a bare leaf counts with the root that the model added and judged."""
        problem = self._ledger.problem
        if not self._ledger.valued:
            return True
        is_free = self.opaque and problem.objective(held) <= problem.objective(leaf)
        return is_free and problem.meets_rules(held)

    def keep_non_negative(self, variables: Iterable[Any]) -> None:
        """Bound variables below by zero, for the solver and not in the user's model."""
        chosen = set(map(id, variables))
        self.compiled.milp.lower[[id(v) in chosen for v in self.compiled.variables]] = 0

    @cached_property
    def without_rules(self) -> Compiled:
        """For judging a bare leaf: the problem's rules speak of it, and not of an added root."""
        compiled, rows = copy.copy(self.compiled), self.compiled.milp.rows
        waived = [slot_of(constraint) == "rules" for constraint in compiled.constraints]
        rows = replace(rows, upper=np.where(waived, np.inf, rows.upper))
        compiled.milp = replace(compiled.milp, rows=rows)
        return compiled

    def decode(self, x: np.ndarray) -> Diagram | None:
        """The diagram at a point; None if the point breaks the model."""
        milp = self.compiled.milp
        if len(x) != len(milp.cost) or not milp.violation(x) <= 1e-3:
            return None
        self.compiled.load(np.where(milp.integer, np.round(x), x))
        source = origin(self.model)
        decoded = source.formulation.decode(self.model, source.problem)
        self._has_double_arc = any(n.negative == n.positive for n in decoded.nodes.values())
        return self.reduction.restore(decoded)

    def hand_in(self, diagram: Diagram, value: float) -> bool:
        """Give the ledger a diagram that the model holds at this value."""
        doubtful, self._has_double_arc = self._has_double_arc and self.opaque, False
        if doubtful:  # placing it has changed its arcs, so it is not what the model accepted
            if not (again := self.inject(diagram)) or again.objective is None:
                return False
            value = again.objective
        ledger = self._ledger
        problem = ledger.problem
        routing = problem.route(diagram)
        if not problem.rule_rows.hold(routing, problem):
            return False
        taken = ledger.accept(routing.diagram, problem.value(routing) if ledger.valued else value)
        if taken and self.edited:
            self._accepted = routing.diagram, self.compiled.values()
        return taken

    def describe(self, diagram: Diagram) -> str | None:
        """Leave the variables at the point that gave a diagram, or say why they cannot be."""
        if self._accepted and self._accepted[0] is diagram:
            self.compiled.load(self._accepted[1])
            return None
        if not (found := self.inject(diagram)) and not diagram.nodes:
            found = self.inject(diagram, compiled=self.without_rules)
        return found.reason
