"""The steps of a solve whose solutions are points of a user's model."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable

from oddmodels.core import Diagram
from oddmodels.ledger import Ledger
from oddmodels.milp.extension.feasibility import FeasibilityCheck
from oddmodels.milp.modelling import Modelling
from oddmodels.milp.neighbourhoods import Neighbourhoods
from oddmodels.milp.points import Points
from oddmodels.milp.suggestions import Suggestions
from oddmodels.runtime.deadline import Deadline
from oddmodels.runtime.effort import Spend
from oddmodels.solvers import Solver
from oddmodels.solvers.base import require_fit
from oddmodels.solving.options import Options
from oddmodels.solving.plan import Plan, Steps
from oddmodels.solving.progress import Display
from oddmodels.solving.step import Step
from warmstart.inject import takes_starts

#: How many numberings of a start that the user gave are tried.
_NUMBERINGS = 48
#: Beside a model that only adds: the weights of trying diagrams in it, and of neighbourhoods.
_CHECK, _REPAIR = (2.0, 2.0), (0.7, 2.0)
#: The effort before neighbourhoods are tried, and the nonzeros below which they wait longer.
_CHANCE, _SMALL = 3e8, 20_000
#: Beside a plain model: the effort that the solver, of weight 1, has to itself, and the weights of
#: each other step.
_SOLVER_FIRST, _MINOR = 5e8, (0.04, 0.1)
#: A plain model's solver starts again from a better point only within its first seconds.
_LAST_RESTART = 1.0


class PointPlan(Plan):
    """
    The solver works on the model, and a plan of the given `kind` on the problem beside it.

    That plan suggests diagrams, which count only as points of the model. Its bounds count if the
    user only added to the stock model, or has declared that theirs minimises the same objective.
    """

    def __init__(
        self,
        kind: type[Plan],
        ledger: Ledger,
        options: Options,
        display: Display,
        modelling: Modelling,
        plugin: Solver | None,
        points: Points,
    ) -> None:
        super().__init__(ledger, options, display, modelling, plugin)
        extension, plain = modelling.extension, points.plain
        assert extension is not None
        if plugin:
            require_fit(plugin, points.compiled.milp, points.compiled.first_not_linear())
        bounds_model = options.presolve and (not plain or modelling.is_declared)
        self.points = points
        self.suggestions = Suggestions(ledger.problem, ledger, points, bounds_model)
        if not takes_starts(points.model):
            self.heuristic = None
        # The searches get no start of the user's: only the model can say what that is worth.
        theirs = dataclasses.replace(
            options, start=self.heuristic, presolve=options.presolve or plain, solver="highs"
        )
        self.searches = kind(self.suggestions, theirs, display, None, plugin)
        self.searches.proves = bounds_model
        if plain:
            self.last_restart = _LAST_RESTART
        else:
            self.searches.feasibility = modelling.feasibility = FeasibilityCheck(
                extension, self.suggestions
            )

    def begin(self) -> None:
        """Nothing counts here before the model has accepted it."""

    def open(self) -> None:
        ledger = self.ledger
        if not takes_starts(self.points.model) and self.options.start is not None:
            ledger.note("No block has an `assign` method, so the solver runs without a start.")
        elif self.heuristic is None and self.options.start is not None:
            self.take_start()
        if self.heuristic or self.searches.proves:
            self.searches.begin()
            self.searches.open()
            self.presolve = self.searches.presolve
            self.suggestions.drain(1)
        if self.heuristic:
            self.note_start()

    def refusal(self, start: Diagram) -> str | None:
        found = self.suggestions.admit(start, _NUMBERINGS)
        if found:
            self.note_start(found.objective)
        return found.reason

    def steps(self) -> Steps:
        ledger, suggestions, theirs = self.ledger, self.suggestions, self.searches.steps()
        check = Step(ledger, "check", suggestions.work, _CHECK, suggestions.has_work, bool)
        repair = None
        if self.plugin and self.options.presolve and takes_starts(self.points.model):
            around = Neighbourhoods(
                self.points, suggestions, ledger, self.plugin, self.options.seed
            )
            repair = Step(ledger, "neighbourhoods", around.work, _REPAIR, self._is_stuck, bool)
        if theirs.search and self.plugin:
            theirs.search.essential = bool
        beside = list(filter(None, (check, theirs.bound, theirs.proof, theirs.search, repair)))
        for step in beside:
            step.ledger = ledger  # a step deserves more work if it narrows the model's gap
            if self.points.plain and self.plugin:
                _give_way(step)
        return Steps(theirs.bound, theirs.proof, theirs.search, 1.0, repair, check)

    def finish(self) -> None:
        ledger = self.ledger
        if not ledger.proven and not ledger.deadline.cancelled():
            self.suggestions.drain(1 if self.plugin else 20)
        ledger.figures.search_iterations = self.suggestions.figures.search_iterations
        ledger.figures.add_cuts(self.points.own_cuts)

    def _is_stuck(self, effort: float) -> bool:
        """Whether the searches have had their chance, and cannot see what the model wants."""
        small = self.points.compiled.milp.rows.matrix.nnz < _SMALL  # the solver may well finish it
        wanted = self.points.plain or bool(self.suggestions.refused)
        return wanted and effort > _CHANCE * (10 if small or self.points.plain else 1)


def _give_way(step: Step) -> None:
    """Make a step join late, and take only a small share of the wall time from the solver."""
    ready, step.weights = step.ready, _MINOR
    step.ready = lambda effort: effort > _SOLVER_FIRST and ready(effort)
    step.work, step.essential = _by_the_clock(step.work), bool


def _by_the_clock(work: Callable[[Spend], object]) -> Callable[[Spend], object]:
    def timed(spend: Spend) -> object:
        clock = Deadline()

        def metered(effort: float) -> None:
            nonlocal clock
            spend(1e9 * clock.elapsed())
            clock = Deadline()

        return work(metered)

    return timed
