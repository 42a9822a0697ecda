"""A model whose solutions are its own points, each at its own value."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyomo.environ as pyo

from formulations.block import origin
from formulations.building.decoding import decode_blocks
from oddmodels.core import Diagram
from oddmodels.errors import FormulationError, OddError
from oddmodels.ledger import Ledger
from oddmodels.milp.built import Built
from oddmodels.milp.cuts.separation import VIOLATION, Cuts
from oddmodels.presolve.reduction import Reduction
from oddmodels.solvers.big_m import feasible_point
from warmstart.inject import Injection

#: Completing a start may be as hard as the model. A plain one gets these seconds, and this share.
_COMPLETION = (0.25, 0.1)


@dataclass(frozen=True, eq=False)
class Point:
    """Feasible values of all the variables, with the objective there and their decoding."""

    x: np.ndarray
    value: float
    diagram: Diagram


class Points(Built):
    """
    The ledger gets only the decoding of a feasible point, at the model's objective for that point.

    Attributes
    ----------
    plain
        Whether the model may hold points that the stock blocks would not.
    on_point
        Called with every feasible point.
    unreadable
        The least value of a point that decodes to no diagram, and the reason.
    """

    is_users = True

    def __init__(
        self, model: pyo.ConcreteModel, reduction: Reduction, ledger: Ledger, plain: bool
    ) -> None:
        super().__init__(model, reduction, ledger)
        self.compiled.refuse_tiny_coefficients()
        self.compiled.express_in(self.compiled.ordinary_units())
        self.plain, self.floor = plain, -math.inf
        self.on_point: Callable[[Point], object] = bool
        self.unreadable = (math.inf, "")
        self._accepted: list[Point] = []
        self.required.on_growth = self._withdraw_cut_off
        self.own_cuts = self.cuts()

    @property
    def best(self) -> Point | None:
        """The incumbent."""
        return self._accepted[-1] if self._accepted else None

    def cuts(self) -> Cuts:
        return Cuts(self.model, self.compiled, self.edited, self.plain, self.required)

    def inject(self, diagram: Diagram, numberings: int = 1) -> Injection:
        if (best := self.best) and best.diagram is diagram:
            self.compiled.load(best.x)
            return Injection(best.value, diagram=diagram)
        deadline = self._ledger.deadline
        seconds = deadline.remaining() / 4
        if self.plain:
            seconds = min(seconds, _COMPLETION[0] + _COMPLETION[1] * deadline.elapsed())
        return self._inject(diagram, numberings, seconds, self.own_cuts.refusing)

    def admit(self, diagram: Diagram, numberings: int = 1) -> Injection:
        """Look for a point that describes a diagram, and take that point."""
        if (found := self.inject(diagram, numberings)) and not self.take(self.compiled.values()):
            return Injection(None, "the model", "its point breaks a cut, or decodes to no diagram")
        return found

    def offer(self, diagram: Diagram) -> bool:
        before = self.best
        self.admit(diagram)
        return self.best is not before

    def take(self, x: np.ndarray) -> Diagram | None:
        milp, ledger = self.compiled.milp, self._ledger
        whole = feasible_point(milp, x, ledger.deadline.with_grace().at)
        if whole is None or self.own_cuts.violated(whole):
            return None
        if self.required.broken_by(whole, VIOLATION) or (diagram := self.decode(whole)) is None:
            return None
        point = Point(whole, milp.objective(whole), diagram)
        self.on_point(point)
        if ledger.accept(diagram, point.value):
            self._accepted.append(point)
        return diagram

    def decode(self, x: np.ndarray) -> Diagram | None:
        milp, source = self.compiled.milp, origin(self.model)
        if len(x) != len(milp.cost) or not milp.violation(x) <= 1e-3:
            return None
        self.compiled.load(milp.rounded(x))
        if source.formulation.decode is not decode_blocks:
            return self._own_decoding()
        try:
            return source.problem.place(decode_blocks(self.model, source.problem))
        except OddError as error:  # a loosened model may have points that are no diagrams
            self.unreadable = min(self.unreadable, (milp.objective(x), str(error)))
            return None

    def _own_decoding(self) -> Diagram:
        """Just as the user's decoder gives it: placing would drop a split that changes no label."""
        source = origin(self.model)
        diagram = source.formulation.decode(self.model, source.problem)
        who = f"The decoder of {source.formulation.name}"
        if not isinstance(diagram, Diagram):
            raise FormulationError(f"{who} must return a Diagram, not {type(diagram).__name__}.")
        try:
            placed = source.problem.place(diagram)
        except OddError as error:
            raise FormulationError(f"{who} gave no diagram of the problem. {error}") from None
        alike = (diagram.schema, diagram.classes) == (placed.schema, placed.classes)
        return diagram if alike else placed

    def _withdraw_cut_off(self) -> None:
        """A block may give a cut later that an earlier incumbent breaks."""
        before = self.best
        while self._accepted and self.required.broken_by(self._accepted[-1].x, VIOLATION):
            self._accepted.pop()
        if (best := self.best) is not before:
            self._ledger.withdraw(*((best.diagram, best.value) if best else (None, math.inf)))
