"""What the searches find beside a model that only its own points can solve."""

from __future__ import annotations

import contextlib

from oddmodels.core import Diagram, Problem
from oddmodels.ledger import Ledger
from oddmodels.ledger.result import Progress
from oddmodels.milp.built import in_time
from oddmodels.milp.points import Point, Points
from oddmodels.runtime.deadline import Deadline
from oddmodels.runtime.effort import Spend
from oddmodels.runtime.interruption import Tripped
from warmstart.inject import Injection, takes_starts

#: A block may accept one numbering of a diagram and refuse another. So many are tried.
NUMBERINGS = 8


class Suggestions(Ledger):
    """
    The searches' own ledger, for the problem. Its diagrams wait to be tried in the model.

    Attributes
    ----------
    bounds_model
        Whether a bound on the problem is one on the model, and so goes to the `main` ledger.
    refused
        The diagrams that the model has refused, which are starts for a repair.
    """

    def __init__(self, problem: Problem, main: Ledger, points: Points, bounds_model: bool) -> None:
        super().__init__(problem, main.deadline, threads=main.threads)
        self.trace, self._main, self._points = main.trace, main, points
        for shared in ("notes", "presolve", "prices"):
            setattr(self.figures, shared, getattr(main.figures, shared))
        self.bounds_model, points.on_point = bounds_model, self._test_bounds
        self.refused: list[Diagram] = []
        self._waiting: list[tuple[float, Diagram]] = []
        self._last: Diagram | None = None
        self._sources: set[str] = set()

    @property
    def progress(self) -> Progress:
        """The state of the solve, which is that of the main ledger."""
        return self._main.progress

    def _record(self) -> None:
        diagram, points = self.diagram, self._points
        if diagram is not None and diagram is not self._last and takes_starts(points.model):
            self._last = diagram
            # Few authors of an `assign` think of a diagram without nodes.
            if diagram.nodes or not points.plain:
                self._waiting.append((self.objective, diagram))
        if self.bounds_model and (claim := self.best_claim) and (bound := self.bound) is not None:
            self._sources.add(claim.source)
            self._main.claim(self._in_model(bound), claim.source)

    def _in_model(self, value: float) -> float:
        """An objective or a bound in the units of the model, rounded down."""
        units = self._main.units
        return self.units.converted(value - self.units.rounding, units) - units.rounding

    def _test_bounds(self, point: Point) -> None:
        """They hold only if each point decodes to a diagram of the problem that costs no more."""
        if not self.bounds_model:
            return
        cost = self.problem.objective(point.diagram)
        if not self.problem.meets_rules(point.diagram):
            why = "a point of the model decodes to a diagram that breaks a rule."
        elif self._in_model(cost - 10 * self.tolerance) > point.value:
            said, true = self._main.units.stated(point.value), self.units.stated(cost)
            why = f"the model has the value {said:.6g} for a diagram that costs {true:.6g}."
        else:
            return
        self.bounds_model = False
        self.note(f"The model does not minimise the problem's objective: {why}")
        for source in self._sources:
            self._main.distrust(source, "it is a bound on the problem, and not on this model.")

    def has_work(self, effort: float = 0.0) -> bool:
        """Whether a diagram waits that could beat the incumbent."""
        if not self._waiting:
            return False
        return not self.bounds_model or self._in_model(self._waiting[-1][0]) < self._main.objective

    def work(self, spend: Spend) -> None:
        """As a step, which ends its turn whenever nothing waits."""
        while True:
            clock = Deadline()
            self.drain(1)
            spend(max(1e9 * clock.elapsed(), 1e6))

    def drain(self, most: int) -> None:
        """Try up to so many waiting diagrams now, the best first."""
        for _ in range(most):
            if self.has_work():
                self.admit(self._waiting.pop()[1], 1 if self._points.plain else NUMBERINGS)

    def admit(self, diagram: Diagram, numberings: int) -> Injection:
        """Try a diagram in the model."""
        found = Injection(None, "the model", "time ran out before it could be checked")
        with contextlib.suppress(Tripped), in_time(self._main, "check", grace=0.5):
            found = self._points.admit(diagram, numberings)
            if not found and diagram.nodes:
                self.refused.append(diagram)
        return found
