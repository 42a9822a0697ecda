"""The course that every solve takes. `class_plan` and `regression_plan` supply its engines."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from formulations.core import Diagram
from oddmodels.ledger import Ledger
from oddmodels.presolve.presolve import Presolve
from oddmodels.solving.interruption import Tripped, tripwire
from oddmodels.solving.loading import Loading
from oddmodels.solving.options import Options
from oddmodels.solving.progress import Display
from oddmodels.solving.schedule import PlanStep, take_turns
from oddmodels.solving.starts import as_diagram, as_heuristic

if TYPE_CHECKING:
    from oddmodels.solvers import Solver
    from oddmodels.solving.admission import Admission
    from oddmodels.solving.modelling import Modelling

#: The weight of checking diagrams against a user's blocks.
_CHECK = 2.0


@dataclass(frozen=True)
class Engines:
    """
    What takes turns in a solve. Among equals, the earlier field goes first.

    Attributes
    ----------
    bound, proof, search, repair
        A quick lower bound, the exact search, the local search, and a search inside the model.
    solver_weight
        The solver's claim on the time, or None if it is not worth a turn.
    """

    bound: PlanStep | None = None
    proof: PlanStep | None = None
    search: PlanStep | None = None
    solver_weight: float | None = None
    repair: PlanStep | None = None


class Plan(ABC):
    """
    First diagrams, then engines and the solver in turns, then the last touches.

    `modelling` and `plugin` are None for the search alone.
    """

    def __init__(
        self,
        ledger: Ledger,
        options: Options,
        display: Display,
        modelling: Modelling | None,
        plugin: Solver | None,
    ) -> None:
        self.ledger, self.options, self.display = ledger, options, display
        self.modelling, self.plugin = modelling, plugin
        self.heuristic = as_heuristic(options.start)
        self.presolve: Presolve | None = None
        self.loading = Loading(ledger, display)
        self._given: Diagram | None = None

    @abstractmethod
    def begin(self) -> None:
        """Offer the first diagrams, and do all that comes before the turns."""

    @abstractmethod
    def engines(self) -> Engines:
        """The steps that suit the problem and the options."""

    @abstractmethod
    def finish(self) -> None:
        """Tidy the best diagram, which no block of the user's has to approve."""

    def execute(self) -> None:
        """Run the solve."""
        ledger, modelling = self.ledger, self.modelling
        with self.loading:
            if len(ledger.problem.classes) == 1:
                ledger.offer(ledger.problem.constant(0))
                ledger.claim(ledger.objective, "having one class")
                if modelling and (own := modelling.formulation.own):
                    ledger.figures.blocks = dict.fromkeys(own, "not built")
                    ledger.note("With one class a bare leaf is the only diagram: no block is read.")
            elif modelling is None or modelling.is_stock:
                self._run()
            else:
                self._run_extended(modelling)
        self.loading.explain_late_start(self.options.time_limit)

    @property
    def admission(self) -> Admission | None:
        """The check that diagrams must pass, if the model has blocks that cannot be read."""
        return self.modelling.admission if self.modelling else None

    def show(self) -> None:
        """Update the live line."""
        self.display.follow(self.ledger)

    def over(self) -> bool:
        """Without presolve the solver is left to end by its own bound, as it is being studied."""
        self.show()
        ledger = self.ledger
        if ledger.figures.solver_stop == "interrupt":
            return True
        return ledger.over if self.options.presolve else bool(ledger.deadline.expired())

    def take_start(self) -> None:
        """Offer the user's own start, or say why not."""
        ledger, figures, modelling = self.ledger, self.ledger.figures, self.modelling
        problem = modelling.problem if modelling else ledger.problem
        try:
            with tripwire(lambda: bool(ledger.deadline.expired())):
                given = as_diagram(self.options.start, problem)
        except Tripped:
            ledger.note("The start function was stopped before it returned.")
            return
        if broken := [name for name, slack in problem.slack(given).items() if slack < 0]:
            figures.start = "rejected"
            ledger.note(f"The start breaks rule {broken[0]}, so the solve goes on cold.")
        elif modelling and modelling.extension and (why := modelling.refusal(given)):
            figures.start = "rejected"
            ledger.note(f"The model rejects the start, so the solve goes on cold: {why}.")
        else:
            ledger.offer(given, ties=True)
            self._given = given
            self.note_start(ledger.problem.objective(given))

    def note_start(self, objective: float | None = None) -> None:
        """Record the start's objective, which by default is the best so far."""
        figures, extended = self.ledger.figures, self.modelling and self.modelling.extension
        if objective is not None or self.ledger.diagram is not None:
            figures.start = "accepted" if extended else "unused"
            figures.start_objective = self.ledger.objective if objective is None else objective

    def _run_extended(self, modelling: Modelling) -> None:
        from oddmodels.solving.admission import OtherObjective

        with modelling.understood(self.options.presolve) as possible:
            if self.ledger.figures.solver_stop:
                self.plugin = None
            try:
                if modelling.admission and modelling.extension and modelling.extension.foreign:
                    modelling.admission.probe()
                if possible:
                    self._run()
            except OtherObjective:
                modelling.revalue()
                self._run()

    def _run(self) -> None:
        ledger = self.ledger
        self.begin()
        self._take_turns(self.engines())
        if self.admission and not ledger.proven and not ledger.deadline.cancelled():
            self.admission.drain(1 if self.plugin else 20)
        if self.presolve:
            self.presolve.report()
        if not self.admission:
            self.finish()

    def _take_turns(self, engines: Engines) -> None:
        ledger, options, admission = self.ledger, self.options, self.admission
        check = solver = entry = None
        if admission and (options.presolve or engines.search):
            check = PlanStep("check", admission.work, _CHECK, _CHECK, admission.has_work, bool)
        if self.modelling and self.plugin and (weight := engines.solver_weight):
            from oddmodels.solving.entry import SolverEntry
            from oddmodels.solving.solver_step import SolverStep

            entry = SolverEntry(
                ledger, options, self.modelling, self.presolve, engines.search, engines.proof
            )
            step = SolverStep(ledger, self.plugin, options, self.display, entry.model, self._start)
            solver = PlanStep("build", step.work, weight, weight, entry.is_due)
        steps = (check, engines.bound, engines.proof, engines.search, solver, engines.repair)
        take_turns(list(filter(None, steps)), ledger, self.over)
        if entry:
            entry.explain()

    def _start(self) -> Diagram | None:
        ledger = self.ledger
        if self._given is None and self.heuristic is None:
            return None
        if self.heuristic and ledger.diagram is None:
            ledger.note(
                "The search found no diagram that meets the rules, so the solver runs cold."
            )
        extended = self.modelling and self.modelling.extension
        return ledger.diagram if self.presolve or self.heuristic or extended else self._given
