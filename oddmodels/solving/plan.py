"""The course that every solve takes: first diagrams, engines and the solver in turns, the end."""

from __future__ import annotations

import contextlib
import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from oddmodels.core import Diagram
from oddmodels.core.placement import renumberings
from oddmodels.errors import InputError
from oddmodels.ledger import Ledger
from oddmodels.presolve.presolve import Presolve
from oddmodels.runtime.effort import WORK_UNIT, Spend, Stopped
from oddmodels.runtime.interruption import Tripped, tripwire
from oddmodels.runtime.memory import set_aside
from oddmodels.runtime.scheduler import Scheduler, Slices
from oddmodels.solving.engines import Role, engine_for, run_engine
from oddmodels.solving.options import Options
from oddmodels.solving.out_of_memory import within_memory
from oddmodels.solving.progress import Display
from oddmodels.solving.starts import as_diagram, as_heuristic
from oddmodels.solving.step import Step
from warmstart.driver import Driver
from warmstart.search.heuristic import SearchFrom

if TYPE_CHECKING:
    from oddmodels.milp.extension.feasibility import FeasibilityCheck
    from oddmodels.milp.modelling import Modelling
    from oddmodels.solvers import Solver

#: How many numberings of a start that the user gave are tried.
_NUMBERINGS = 48
#: On up to so many values, the proof has this much work to itself before the first diagram.
_SMALL, _QUICK_PROOF = 1_000_000, 3e7


@dataclass(frozen=True)
class Steps:
    """
    What takes turns in a solve.

    Attributes
    ----------
    opening
        The first diagrams, if they have waited for a quick proof.
    bound, proof, search, repair
        A quick lower bound, the exact search, the local search, and a search inside the model.
    solver_weight
        The solver's claim on the time, or None if it is not worth a turn.
    check
        Tries the searches' diagrams in a user's model.
    """

    bound: Step | None = None
    proof: Step | None = None
    search: Step | None = None
    solver_weight: float | None = None
    repair: Step | None = None
    check: Step | None = None
    opening: Step | None = None


class Plan(ABC):
    """
    First diagrams, then engines and the solver in turns, then the last touches.

    `modelling` and `plugin` are None for the search alone.

    Attributes
    ----------
    proves
        Whether counting and the exact search run.
    feasibility
        What holds the ledger's diagrams to a user's blocks, if there are any.
    last_restart
        After this many seconds, the solver does not start again for the sake of a better start.
    """

    last_restart = math.inf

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
        if options.work_limit and self.heuristic and not isinstance(self.heuristic, Driver):
            raise InputError(
                "Only the built-in heuristics count their work. Give time_limit in place of "
                "work_limit, or give your heuristic's diagram as the start."
            )
        self.proves = options.presolve
        self.presolve: Presolve | None = None
        self.feasibility: FeasibilityCheck | None = None
        self._given: Diagram | None = None

    def begin(self) -> None:
        """Offer what takes no work: a first diagram that is given, and in a subclass the leaves."""
        if isinstance(self.heuristic, SearchFrom) and self.heuristic.first:
            self.ledger.offer(self.heuristic.first)

    @abstractmethod
    def open(self) -> None:
        """Offer a first diagram, and do all else that comes before the local search."""

    @abstractmethod
    def steps(self) -> Steps:
        """The steps that suit the problem and the options."""

    @abstractmethod
    def finish(self) -> None:
        """Tidy the best diagram."""

    def execute(self) -> None:
        """Run the solve."""
        ledger = self.ledger
        closing = 2**21 + 48 * len(ledger.problem.X)  # bytes to route the samples for the result
        with within_memory(ledger), set_aside(closing):
            if len(ledger.problem.classes) == 1:
                ledger.offer(ledger.problem.constant(0))
                ledger.claim(ledger.objective, "having one class")
            else:
                self.begin()
                self._open_and_take_turns()
                if self.presolve:
                    self.presolve.report()
                self.finish()
        self._explain_late_start()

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
        if why := self.refusal(given):
            figures.start = "rejected"
            ledger.note(f"The start is rejected, so the solver has no warm start: {why}.")
        else:
            self._given = given

    def refusal(self, start: Diagram) -> str | None:
        """Offer the user's start, and say why if it is not allowed."""
        ledger, feasibility = self.ledger, self.feasibility
        problem = self.modelling.problem if self.modelling else ledger.problem
        if broken := [name for name, slack in problem.slack(start).items() if slack < 0]:
            return f"it breaks rule {broken[0]}"
        forms = (
            renumberings(feasibility.as_modelled(start), problem.skeleton, _NUMBERINGS)
            if feasibility
            else [start]
        )
        for diagram in forms:
            if ledger.allows(diagram):
                ledger.offer(diagram, ties=True)
                self.note_start(ledger.problem.objective(diagram))
                return None
        return f"the model does not allow it; see {', '.join(map(repr, ledger.figures.blocks))}"

    def note_start(self, objective: float | None = None) -> None:
        """Record the start's objective, which by default is the best so far."""
        figures, extended = self.ledger.figures, self.modelling and self.modelling.extension
        if objective is not None or self.ledger.diagram is not None:
            figures.start = "accepted" if extended else "unused"
            figures.start_objective = self.ledger.objective if objective is None else objective

    def step(self, role: Role, proof: Step | None = None) -> Step | None:
        """The engine of a role, if the problem has one. It may wait for the `proof`."""
        ledger = self.ledger
        if (engine := engine_for(role, ledger.problem)) is None:
            return None
        arguments = (self.heuristic, self.options) if role == "search" else ()

        def is_due(effort: float) -> bool:
            deadline = ledger.deadline
            left = deadline.work_left if deadline.counts_work else WORK_UNIT * deadline.remaining()
            hurried = left < 10 * effort
            return proof is None or proof.done or effort >= engine.waits(ledger.problem) or hurried

        def work(spend: Spend) -> None:
            counted = self._for_all_threads(spend) if role == "search" else spend
            run_engine(role, ledger, counted, *arguments)

        phase = "presolve" if role == "bound" else role
        return Step(ledger, phase, work, engine.weights(ledger.problem), is_due)

    def _for_all_threads(self, spend: Spend) -> Spend:
        """A proof reports the effort of all threads. So must the others, to keep their shares."""
        return lambda effort: spend(self.ledger.threads * effort)

    def _open_and_take_turns(self) -> None:
        """Many proofs take less time than a greedy diagram does, so a small problem tries first."""
        ledger, options, problem = self.ledger, self.options, self.ledger.problem
        is_default = options.start == "search" and not (options.iterations or options.search_share)
        is_stock = self.modelling is None or self.modelling.is_stock
        is_plain = problem.family.has_complete_chains and problem.terms <= {"predicts"} and is_stock
        may_prove = self.proves and options.solver is not None and not ledger.deadline.expired()
        if not (is_default and is_plain and may_prove and problem.X.size <= _SMALL):
            self.open()
            self._take_turns(self.steps())
            return
        steps = self.steps()
        proof = steps.proof
        open_once = functools.cache(self.open)
        opening = Step(ledger, "search", lambda spend: open_once())
        opening.ready = lambda effort: effort >= _QUICK_PROOF or proof is None or proof.done
        self._take_turns(replace(steps, opening=opening), Slices(first=_QUICK_PROOF / 3))
        if not ledger.proven:
            open_once()

    def _take_turns(self, steps: Steps, slices: Slices | None = None) -> None:
        ledger, options = self.ledger, self.options
        solver = entry = None
        if self.modelling and self.plugin and (weight := steps.solver_weight):
            from oddmodels.solving.entry import SolverEntry
            from oddmodels.solving.solver_step import SolverStep

            entry = SolverEntry(
                ledger, options, self.modelling, self.presolve, steps.search, steps.proof
            )
            step = SolverStep(ledger, self.plugin, options, self.display, entry.model, self._start)
            step.last_restart = self.last_restart

            def work(spend: Spend) -> None:
                step.work(self._for_all_threads(spend))

            solver = Step(ledger, "build", work, (weight, weight), entry.is_due)
        order = (
            steps.check,
            steps.opening,
            steps.bound,
            steps.proof,
            steps.search,
            solver,
            steps.repair,
        )
        if ledger.deadline.counts_work:
            self._take_counted_turns(filter(None, order), slices)
        else:
            Scheduler(filter(None, order), is_over=self.over, slices=slices).run()
        if entry:
            entry.explain()

    def _take_counted_turns(self, steps: Iterable[Step], slices: Slices | None) -> None:
        """A step ends where it reports its work, and not where another thread happens to look."""
        ledger = self.ledger

        def count(effort: float) -> None:
            ledger.deadline.work_left -= effort
            if ledger.over:
                raise Stopped

        def is_cut_short() -> object:
            self.show()
            return ledger.deadline.cut_short()

        with contextlib.suppress(Stopped):
            count(0)
            Scheduler(steps, count, is_cut_short, slices).run()
        if self.options.solver is not None and not ledger.within_gap:
            ledger.note("No solver runs under a work limit. To seek a proof, give time_limit.")

    def _explain_late_start(self) -> None:
        """Say so if the time ran out, and most of it went on loading."""
        ledger, limit = self.ledger, self.options.time_limit
        left = limit - ledger.trace.times.get("load", 0.0)
        if ledger.stop_reason == "time_limit" and left < limit / 2:
            ledger.note(
                f"Start-up took {'most' if left > 0 else 'all'} of the time limit: the first solve "
                "of a process loads its libraries. Allow a few seconds more."
            )

    def _start(self) -> Diagram | None:
        ledger = self.ledger
        if self._given is None and self.heuristic is None:
            return None
        if self.heuristic and ledger.diagram is None:
            ledger.note("The search found no allowed diagram, so the solver has no warm start.")
        extended = self.modelling and self.modelling.extension
        return ledger.diagram if self.presolve or self.heuristic or extended else self._given
