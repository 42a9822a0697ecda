"""The solver's part of a run: build, inject, solve, decode and verify."""

from __future__ import annotations

import contextlib
import math
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import psutil
import pyomo.environ as pyo

from formulations.block import hooks, origin
from formulations.building.compiled import Compiled
from formulations.building.linear import collector_paused
from formulations.core import Diagram
from formulations.errors import FormulationError, InputError
from formulations.milp import Milp
from formulations.objective import total_cost
from oddmodels.ledger.lattice import TOLERANCE
from oddmodels.presolve.reduction import Reduction
from oddmodels.solvers import Job, Monitor, Outcome, Solver, get_solver
from oddmodels.solvers.session import Session
from oddmodels.solving.cuts import Cuts
from oddmodels.solving.driver import CutDriver
from oddmodels.solving.interruption import Tripped, tripwire
from oddmodels.solving.polish import relabelled
from oddmodels.solving.run import Run
from warmstart.inject import Injection, inject

_SPARE_MEMORY = 300 * 2**20


def complete_with_highs(milp: Milp, deadline: float = math.inf) -> np.ndarray | None:
    """Values for the variables that a start leaves open."""
    with Session(get_solver("highs")) as session:
        return session.run(Job(milp, deadline=deadline)).x


class MilpPhase:
    """
    Takes one model through the solver, and reports to the run.

    `restricted` says that the model may rule out diagrams which the problem allows. A diagram then
    counts only once the model has accepted it.
    """

    def __init__(self, run: Run, plugin: Solver, reduction: Reduction, restricted: bool) -> None:
        self.run, self.plugin, self.reduction, self.restricted = run, plugin, reduction, restricted
        self.own_objective = False
        self._start: np.ndarray | None = None
        self._injected: Diagram | None = None
        self._outside = reduction.outside
        self._repairing = 0.0

    def execute(self, build: Callable[[], pyo.ConcreteModel], start: Diagram | None) -> bool:
        """Run the phase. False if the model could not be readied in the time or memory at hand."""
        run = self.run

        def overdue() -> bool:
            short = psutil.virtual_memory().available < _SPARE_MEMORY
            return short or run.interrupted() or run.remaining() == 0

        try:
            with collector_paused():
                with run.phase("build"), tripwire(overdue):
                    self.model = build()
                    self.compiled = Compiled(self.model)
                    self.own_objective = not self._has_problems_objective()
                run.facts["model_size"] = self.compiled.milp.size
                for note in origin(self.model).notes:
                    run.note(note)
                with run.phase("inject"), tripwire(overdue):
                    admitted = self._admit(start)
        except (Tripped, MemoryError):
            if self.restricted:
                run.retract()
            return False
        if self.restricted:
            run.retract()
            for diagram in admitted:
                run.offer(diagram)
        with run.phase("solve"):
            self._solve()
        return True

    def _has_problems_objective(self) -> bool:
        try:
            expected = total_cost(self.model, self.reduction.problem)
        except (FormulationError, AttributeError):
            return True  # a model of another make is judged by its values at the start and the end
        cost, offset = self.compiled.linear(expected)
        milp = self.compiled.milp
        return np.allclose(np.append(cost, offset), np.append(milp.cost, milp.offset), 1e-9, 1e-12)

    def _inject(self, diagram: Diagram) -> Injection:
        try:
            reduced = self.reduction.reduce(diagram)
        except InputError as error:
            return Injection(None, "presolve", str(error))
        until = time.monotonic() + self.run.remaining() / 4
        return inject(self.model, reduced, lambda m: complete_with_highs(m, until), self.compiled)

    def _admit(self, start: Diagram | None) -> list[Diagram]:
        """Inject the start, and return the diagrams known to be allowed."""
        run, problem = self.run, self.run.problem
        constants = sorted(
            map(problem.constant, range(len(problem.classes))), key=problem.objective
        )
        allowed = (
            constant
            for constant in constants
            if problem.meets_rules(constant) and (not self.restricted or self._inject(constant))
        )
        admitted = [constant] if (constant := next(allowed, None)) else []
        # ODD always uses its root, so its bound says nothing of a bare leaf.
        self._outside = min([self._outside, *map(problem.objective, admitted)])
        if start is None:
            return admitted
        if self.reduction.is_cutoff:
            run.facts["start"] = "cutoff"
            return admitted

        injection = self._inject(start)
        if not injection:
            run.facts["start"] = "rejected"
            why = injection.reason
            if self._margin and injection.slot == "splits":
                why = f"a split of it leaves less than the margin of {self._margin}"
            run.note(f"The model rejects the start, so the solver runs cold: {why}.")
            return admitted
        self._start, self._injected = self.compiled.values(), start
        assert injection.objective is not None
        if start.nodes and abs(injection.objective - problem.objective(start)) > TOLERANCE:
            self.own_objective = True
        return [*admitted, start]

    @property
    def _margin(self) -> float | None:
        return max(
            filter(None, (margin() for _, margin in hooks(self.model, "margin"))), default=None
        )

    def _solve(self) -> None:
        run, options, cuts = self.run, self.run.options, Cuts(self.model, self.compiled)
        name, margin, start = self.plugin.name, self._margin, self._start
        if self.own_objective:
            run.claims.clear()

        def claim(bound: float) -> None:
            if bound > -1e19 and not self.own_objective:
                # No cost is negative, so a bound of zero holds without the margin too.
                run.claim(min(bound, self._outside), name, margin if bound > 1e-9 else None)

        def stopped() -> bool:
            # Only the solver's own bound may end it early when presolve is off.
            return run.poll() or (run.within_gap and (options.presolve or bool(cuts)))

        job = Job(
            self.compiled.milp,
            start,
            deadline=run.deadline,
            gap=options.gap,
            absolute_gap=TOLERANCE / 10 if self.own_objective else run.lattice.safe_gap,
            threads=options.threads,
            seed=options.seed % (2**31 - 200_000_000),  # within every solver's range
            log=bool(options.log),
            options=options.solver_options or {},
        )
        if options.threads > 1 and not self.plugin.capabilities.threads:
            run.note(f"{name} runs on one thread.")
        with Session(self.plugin) as session, self._log() as log:
            monitor = Monitor(self._take, claim, log, stopped)
            outcome = CutDriver(session, cuts, monitor, self._repair, self._best_start).solve(job)
        if outcome.stop == "infeasible":
            outcome = replace(outcome, bound=math.inf)
        if outcome.bound is not None and outcome.stop != "solver_error":
            claim(outcome.bound)

        run.facts.update(solver_status=outcome.status or outcome.stop, solver_nodes=outcome.nodes)
        run.facts.update(
            cuts=dict(cuts.counts), cut_rounds=cuts.rounds, separation_seconds=cuts.seconds
        )
        if start is not None and self.plugin.capabilities.start:
            run.facts["start"] = "accepted" if outcome.took_start else "unconfirmed"
        self._verify(outcome, start)

    def _verify(self, outcome: Outcome, start: np.ndarray | None) -> None:
        run, name, milp = self.run, self.plugin.name, self.compiled.milp
        if outcome.stop == "interrupt" and not run.within_gap:
            run.interrupt.set()  # Gurobi catches Ctrl-C itself
        run.stop_reason = "finished" if outcome.stop == "infeasible" else outcome.stop
        if outcome.stop == "solver_error":
            run.note(f"{name} failed ({outcome.status}). What was found before that is kept.")

        diagram = None if outcome.x is None else self._decode(outcome.x)
        if self.own_objective:
            run.note("The model's objective is not the problem's, so no bound is reported.")
            if outcome.stop == "infeasible" and start is None:
                run.claim(math.inf, name, self._margin)
            elif diagram is not None and run.problem.meets_rules(diagram):
                run.retract()
        if diagram is not None:
            run.offer(diagram)
        if self.own_objective:
            return

        points = [x for x in (start, outcome.x) if x is not None and milp.violation(x) <= 1e-6]
        least = min(map(milp.objective, points), default=math.inf)
        if outcome.bound is not None and outcome.bound > least + 10 * TOLERANCE:
            run.distrust(name, f"a point of its own model beats its {outcome.bound:.6g}.")
        if outcome.x is not None and diagram is not None:
            said, true = milp.objective(outcome.x), run.problem.objective(diagram)
            if not run.problem.meets_rules(diagram):
                run.note(f"{name}'s solution breaks a rule on the raw data, and is not used.")
            elif true > said + 10 * TOLERANCE:
                run.note(
                    f"{name} values its solution at {said:.6g}, but on the raw data it costs "
                    f"{true:.6g}. The model is too loose, or tolerances let rows be misrouted."
                )
        if run.stop_reason == "finished" and run.options.gap and not run.proven:
            run.stop_reason = "gap_limit"

    def _decode(self, x: np.ndarray) -> Diagram | None:
        milp = self.compiled.milp
        if len(x) != len(milp.cost) or not milp.violation(x) <= 1e-3:
            self.run.note(f"{self.plugin.name} gave a point that breaks the model; it is not used.")
            return None
        self.compiled.load(np.where(milp.integer, np.round(x), x))
        source = origin(self.model)
        return self.reduction.restore(source.formulation.decode(self.model, source.problem))

    def _take(self, x: np.ndarray) -> None:
        is_start = self._start is not None and np.array_equal(x, self._start)
        if not is_start and (diagram := self._decode(x)):
            self.run.offer(diagram)

    def _repair(self, x: np.ndarray) -> None:
        """Make a real diagram of a point that breaks a cut, in at most a tenth of the time."""
        run, since = self.run, time.monotonic()
        if (
            self.restricted
            or self._repairing > 0.1 * run.elapsed()
            or self.compiled.milp.violation(x) > 1e-3
        ):
            return
        if (diagram := self._decode(x)) and not run.offer(relabelled(run.problem, diagram)):
            run.offer(diagram)
        self._repairing += time.monotonic() - since

    def _best_start(self) -> np.ndarray | None:
        best = self.run.diagram
        if best is not None and best is not self._injected and not self.own_objective:
            self._injected = best
            if self._inject(best):
                self._start = self.compiled.values()
        return self._start

    @contextlib.contextmanager
    def _log(self) -> Iterator[Callable[[str], None]]:
        target = self.run.options.log
        if isinstance(target, bool):

            def show(line: str) -> None:
                self.run.display.clear()
                print(line, file=sys.stderr)

            yield show
        else:
            with open(target, "a", encoding="utf-8", buffering=1) as file:
                yield lambda line: print(line, file=file)
