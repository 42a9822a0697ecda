"""The solver's step: build, inject, solve, decode and verify."""

from __future__ import annotations

import contextlib
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from formulations.milp import Milp
from oddmodels.core import Diagram
from oddmodels.core.geometry.margin import with_margin
from oddmodels.ledger import Ledger
from oddmodels.milp.built import Built, in_time
from oddmodels.milp.cuts.branch_and_cut import BranchAndCut
from oddmodels.milp.cuts.separation import VIOLATION
from oddmodels.runtime.deadline import Deadline
from oddmodels.runtime.effort import Spend, Stopped
from oddmodels.runtime.interruption import Tripped
from oddmodels.solvers import Job, Monitor, Outcome, Solver
from oddmodels.solvers.session import Session
from oddmodels.solving.options import Options
from oddmodels.solving.polish import relabelled
from oddmodels.solving.progress import Display


class SolverStep:
    """
    Takes a model through the solver, and starts again when another step finds a better diagram.

    Parameters
    ----------
    ready
        Gives the model for the ledger as it then stands, or None if none is worth having.
    start
        Gives the diagram to start from, or None.

    Attributes
    ----------
    last_restart
        After this many seconds of its own, it does not start again for a better start.
    """

    last_restart = math.inf

    def __init__(
        self,
        ledger: Ledger,
        plugin: Solver,
        options: Options,
        display: Display,
        ready: Callable[[], Built | None],
        start: Callable[[], Diagram | None],
    ) -> None:
        self.ledger, self.plugin, self.options, self._display = ledger, plugin, options, display
        self._ready, self._choose_start = ready, start
        self._seconds = self._repairing = 0.0
        self._start: np.ndarray | None = None
        self._injected: Diagram | None = None
        self._asked: str | None = None
        self._lags = False

    def work(self, spend: Spend) -> None:
        """As a step. Its effort is the wall time of its turns."""
        ledger = self.ledger
        self._spend, self._clock, self._ended = spend, Deadline(), False
        again = True
        while again and not self._ended:
            try:
                if (built := self._ready()) is None:
                    return
                self.built = built
                with in_time(ledger, "inject"):
                    self._inject(self._choose_start())
            except Tripped:
                if not ledger.deadline.cancelled() and ledger.figures.solver_status is None:
                    ledger.figures.solver_stop = "too_large"
                    ledger.note(
                        "The model could not be built in the time or memory left, so no solver ran."
                    )
                return
            ledger.enter("solve")
            again = self._solve()

    def job(self, start: np.ndarray | None, deadline: Deadline) -> Job:
        """The model with the user's options."""
        ledger, options = self.ledger, self.options
        return Job(
            self.built.compiled.milp,
            start,
            deadline=deadline.at,
            gap=options.gap,
            absolute_gap=ledger.granularity.safe_gap
            if ledger.valued
            else ledger.granularity.tolerance / 10,
            threads=options.threads,
            seed=options.seed % (2**31 - 200_000_000),  # within every solver's range
            log=bool(options.log),
            options=options.solver_options or {},
        )

    def _inject(self, start: Diagram | None) -> None:
        ledger, built, figures = self.ledger, self.built, self.ledger.figures
        self._start, self._injected = None, start
        if start is None:
            return
        is_best = start is ledger.diagram
        figures.start_objective = ledger.objective if is_best else ledger.problem.objective(start)
        if built.reduction.is_cutoff:
            figures.start = "cutoff"
            return
        injection, margin = built.inject(start), built.margin
        narrow = not injection and margin and injection.slot == "splits"
        if narrow and margin and not isinstance(self.options.start, Diagram):
            planes = getattr(built.model.splits, "offset", start.nodes)
            wider = with_margin(ledger.problem, start, margin, list(planes))
            if repaired := built.inject(wider):
                injection, figures.start_objective = repaired, ledger.problem.objective(wider)
        self._lags = not injection or figures.start_objective > ledger.objective + ledger.tolerance
        if not injection:
            figures.start = "rejected"
            why = f"a split of it leaves less than the margin of {margin}" if narrow else None
            ledger.note(
                f"The model rejects the start, so the solver has none: {why or injection.reason}."
            )
            return
        figures.start, self._start = "unused", built.compiled.values()

    def _solve(self) -> bool:
        """One call of the solver. True if it was stopped to start from a better diagram."""
        ledger, built, figures = self.ledger, self.built, self.ledger.figures
        name, margin, start = self.plugin.name, built.margin, self._start
        cuts = built.cuts()
        # The model may lack bare leaves and what presolve cut away, but none beats the incumbent.
        outside = min(built.reduction.outside, ledger.leaf_bound) if ledger.valued else math.inf
        rounding = built.compiled.units.rounding if ledger.valued else 0.0
        self._known, self._began, self._asked = ledger.objective, self._account(), None

        def claim(bound: float) -> None:
            if bound > -1e19:
                trivial = bound <= built.floor + 1e-9
                ledger.claim(min(bound - rounding, outside), name, None if trivial else margin)

        if self.options.threads > 1 and not self.plugin.capabilities.threads:
            ledger.note(f"{name} runs on one thread.")
        with Session(self.plugin) as session, self._log() as log:
            monitor = Monitor(
                self._take, claim, log, lambda: self._stopped(session, driver.has_cut)
            )
            driver: BranchAndCut = BranchAndCut(
                session,
                cuts,
                monitor,
                self._repair,
                self._best_start,
                self._propose,
                measures_root=True,
                exact=built.is_users,
            )
            for note in driver.notes():
                ledger.note(note)
            outcome = driver.solve(self.job(start, ledger.deadline))
        if outcome.stop == "infeasible":
            outcome = replace(outcome, bound=math.inf)
        if outcome.bound is not None and outcome.stop != "solver_error":
            claim(outcome.bound)

        figures.solver_status, figures.solver_nodes = outcome.status or outcome.stop, outcome.nodes
        figures.add_cuts(cuts)
        if driver.root_bound is not None and math.isfinite(driver.root_bound):
            figures.root_bound = driver.root_bound
        if start is not None and self.plugin.capabilities.start:
            figures.start = "accepted" if outcome.took_start else "unconfirmed"
        # Gurobi catches Ctrl-C itself, so an interrupt that nobody asked for is the user's.
        cut_short = outcome.stop == "interrupt" and self._asked is not None
        figures.solver_stop = None if cut_short else outcome.stop
        self._verify(outcome, start)
        return cut_short and self._asked == "again"

    def _account(self) -> float:
        """The seconds of this step's turns so far."""
        return self._seconds + self._clock.elapsed()

    def _stopped(self, session: Session, has_cuts: bool) -> bool:
        """Wait between turns, and say whether the solver is to stop."""
        ledger = self.ledger
        if not self._ended and (seconds := self._clock.elapsed()) > 1e-3:
            self._seconds += seconds
            clock = Deadline()
            try:
                with session.paused() if self.options.presolve else contextlib.nullcontext():
                    self._spend(1e9 * seconds)
            except Stopped:
                self._ended = True
                # One that was running at the deadline stops by itself, with its last bound.
                on_time = ledger.deadline.expired() == "time_limit" and clock.elapsed() < 0.05
                self._asked = self._asked if on_time else "stop"
            self._clock = Deadline()
        # A solver closes its own gap, unless it lacks constraints of the model or the best diagram.
        lags = self._lags or ledger.objective < self._known - ledger.tolerance
        if ledger.deadline.cancelled() or (ledger.within_gap and (has_cuts or lags)):
            self._asked = "stop"
        elif self._asked is None and self._is_outdated():
            self._asked = "again"
        return self._asked is not None

    def _is_outdated(self) -> bool:
        """Restarts come at doubling intervals, so they lose at most half of the solver's time."""
        ledger = self.ledger
        if self._ended or self.options.start is None or ledger.objective >= self._known - 1e-9:
            return False
        lost = self._seconds - self._began
        early = self._seconds < self.last_restart
        return early and self._began < lost < ledger.deadline.remaining() / 4

    def _verify(self, outcome: Outcome, start: np.ndarray | None) -> None:
        ledger, name, milp = self.ledger, self.plugin.name, self.built.compiled.milp
        if outcome.stop == "solver_error":
            ledger.note(f"{name} failed ({outcome.status}). What was found before that is kept.")
        diagram = None if outcome.x is None else self._hand_in(outcome.x)
        if outcome.x is not None and not _is_feasible(milp, outcome.x):
            ledger.note(f"{name} gave a point that breaks the model; it is not used.")

        tolerance = 10 * (ledger.granularity.tolerance if ledger.valued else ledger.tolerance)
        points = [x for x in (start, outcome.x) if x is not None and milp.violation(x) <= 1e-6]
        points = [x for x in points if not self.built.required.broken_by(x, 1e-6)]
        least = min(map(milp.objective, points), default=math.inf)
        if outcome.bound is not None and outcome.bound > least + tolerance:
            ledger.distrust(name, f"a point of its own model beats its {outcome.bound:.6g}.")
        if outcome.x is None or diagram is None or not ledger.valued:
            return
        said, true = milp.objective(outcome.x), ledger.problem.objective(diagram)
        if not ledger.problem.meets_rules(diagram):
            ledger.note(f"{name}'s solution breaks a rule on the raw data, and is not used.")
        elif true > said + tolerance + self.built.compiled.units.rounding:
            ledger.note(
                f"{name} values its solution at {said:.6g}, but on the raw data it costs "
                f"{true:.6g}. The model is too loose, or tolerances let samples be misrouted."
            )

    def _hand_in(self, x: np.ndarray) -> Diagram | None:
        before = self.ledger.objective
        diagram = self.built.take(x)
        if self.ledger.objective != before:
            self._known = self.ledger.objective
        return diagram

    def _take(self, x: np.ndarray) -> None:
        if self._start is None or not np.array_equal(x, self._start):
            self._hand_in(x)

    def _repair(self, x: np.ndarray) -> None:
        """Make a real diagram of a point that breaks a cut, in at most a tenth of the time."""
        ledger, clock = self.ledger, Deadline()
        if self._repairing <= 0.1 * self._account() and (diagram := self.built.decode(x)):
            if self.built.offer(relabelled(ledger.problem, diagram)) or self.built.offer(diagram):
                self._known = ledger.objective
            self._repairing += clock.elapsed()

    def _propose(self, diagram: Diagram) -> None:
        reduction = self.built.reduction
        if self.built.offer(reduction.restore(reduction.problem.place(diagram))):
            self._known = self.ledger.objective

    def _best_start(self) -> np.ndarray | None:
        best = self.ledger.diagram
        if best is not None and best is not self._injected:
            self._injected, self._known = best, self.ledger.objective
            if self.built.inject(best):
                self._start = self.built.compiled.values()
        if self._start is not None and self.built.required.broken_by(self._start, VIOLATION):
            self._start = None
        return self._start

    @contextlib.contextmanager
    def _log(self) -> Iterator[Callable[[str], None]]:
        target = self.options.log
        if isinstance(target, bool):

            def show(line: str) -> None:
                self._display.clear()
                print(line, file=sys.stderr)

            yield show
        else:
            with open(target, "a", encoding="utf-8", buffering=1) as file:
                yield lambda line: print(line, file=file)


def _is_feasible(milp: Milp, x: np.ndarray) -> bool:
    return len(x) == len(milp.cost) and milp.violation(x) <= 1e-3
