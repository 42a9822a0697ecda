"""The order of the phases of a solve."""

from __future__ import annotations

import math
import time
from typing import TYPE_CHECKING, Any

from formulations.core import Diagram
from oddmodels.presolve.presolve import Presolve
from oddmodels.presolve.reduction import Reduction
from oddmodels.solving import schedule
from oddmodels.solving.interruption import Tripped, tripwire
from oddmodels.solving.polish import polish
from oddmodels.solving.run import Run
from oddmodels.solving.starts import as_diagram, as_heuristic
from warmstart.budget import Budget

if TYPE_CHECKING:
    from formulations.formulation import Formulation
    from oddmodels.solvers import Solver


class Pipeline:
    """
    Search, presolve, search again, and then the solver, until one of them ends the run.

    `formulation` and `plugin` are None for the search alone. `model` is one that the user built.
    """

    def __init__(
        self, run: Run, formulation: Formulation | None, plugin: Solver | None, model: Any = None
    ) -> None:
        self.run, self.formulation, self.plugin, self.model = run, formulation, plugin, model
        self.heuristic = as_heuristic(run.options.start)
        self.start: Diagram | None = None
        self.searches = 0
        limits = formulation.restricting if formulation else []
        #: Whether only the model can say which diagrams are allowed.
        self.restricted = bool(limits) or model is not None
        if self.restricted:
            what = (
                "the edited model" if model is not None else f"block {', '.join(map(repr, limits))}"
            )
            run.scope = f"the diagrams that {what} allows"
            if run.options.presolve:
                hint = (
                    "" if model is not None else " If it rules out none, set `restricts = False`."
                )
                run.note(f"Presolve is off: {what} may rule out diagrams or name rows.{hint}")
        self.presolve = Presolve(run) if run.options.presolve and not self.restricted else None

    @property
    def over(self) -> bool:
        """Whether nothing more needs to be done, or may be."""
        return self.run.within_gap or self.run.interrupted() or self.run.remaining() == 0

    def execute(self) -> None:
        """Run the phases."""
        run, problem = self.run, self.run.problem
        # With neither solver nor presolve, the user gets exactly what the heuristic returns.
        bare = self.plugin is None and self.presolve is None
        if not bare or len(problem.classes) == 1:
            for constant in map(problem.constant, range(len(problem.classes))):
                run.offer(constant)
        if len(problem.classes) == 1:
            run.claim(run.objective, "having one class")
            return
        self._load_kernels()
        if self.presolve:
            with run.phase("presolve"):
                self.presolve.count()

        self._find_start()
        if self.plugin and self.presolve and not self.over:
            self._presolve()
        if self.plugin and not self.over:
            self._solver()
        elif self.plugin and self.restricted:
            run.retract()
            run.note("The run ended before the model could check the start.")
        if (
            run.remaining() == 0
            and run.stop_reason == "finished"
            and not run.facts.get("solver_status")
        ):
            run.stop_reason = "time_limit"

        if self.presolve:
            run.facts["presolve"] = self.presolve.report()
        if not self.restricted and not bare:
            blocks = self.formulation.blocks.values() if self.formulation else ()
            with run.phase("verify"):
                polish(run, any(getattr(block, "full_margin", False) for block in blocks))

    def _load_kernels(self) -> None:
        """Compiling happens once per machine, so it does not count against the time limit."""
        run, since = self.run, time.monotonic()
        said: list[str] = []

        def announce(message: str) -> None:
            if not said:
                run.display.say(message)
            said.append(message)

        presolve = self.presolve if self.plugin else None
        if not (self.heuristic or presolve):
            return
        with run.phase("load"):
            from warmstart.kernels import together

            with together(announce):
                if self.heuristic:
                    self.heuristic.prepare(run.problem, announce)
                if presolve:
                    presolve.prepare(announce)
        if said:
            run.deadline += time.monotonic() - since
            run.note("Kernels were compiled for this machine, outside the time limit.")

    def _find_start(self) -> None:
        run, options = self.run, self.run.options
        if self.heuristic:
            share = options.search_share or schedule.FIRST_SEARCH
            if self.plugin is None or (options.iterations and not options.search_share):
                share = 1.0
            least = min(schedule.LEAST_SEARCH_SECONDS, share * options.time_limit)
            self._search(max(share * run.remaining(), least))
        elif options.start is not None:
            try:
                with (
                    run.phase("search"),
                    tripwire(lambda: run.interrupted() or not run.remaining()),
                ):
                    given = as_diagram(options.start, run.problem)
            except Tripped:
                run.note("The start function was stopped before it returned.")
                return
            broken = [name for name, slack in run.problem.slack(given).items() if slack < 0]
            if broken:
                run.facts["start"] = "rejected"
                run.note(f"The start breaks rule {broken[0]}, so the solve goes on cold.")
                return
            run.offer(given)
            self._set_start(given)

    def _set_start(self, diagram: Diagram) -> None:
        self.start = diagram
        self.run.facts.update(start="unused", start_objective=self.run.problem.objective(diagram))

    def _search(self, seconds: float, stagnation: bool = True) -> None:
        run, options = self.run, self.run.options
        assert self.heuristic is not None
        target = max(run.bound or 0.0, 0.0) / (1 - options.gap) + 1e-12
        budget = Budget(seconds, options.iterations, stagnation, target, run.poll)

        def offer(diagram: Diagram, _: float) -> None:
            run.offer(diagram)

        with run.phase("search"):
            found = self.heuristic.run(
                run.problem,
                budget,
                seed=options.seed + self.searches,
                threads=options.threads,
                starts=[run.diagram] if self.searches and run.diagram else [],
                on_improve=offer,
            )
        self.searches += 1
        run.facts["search_iterations"] = run.facts.get("search_iterations", 0) + found.iterations
        if found.diagram is not None:
            run.offer(found.diagram, ties=True)
        if found.stop == "time_limit" and self.plugin is None:
            run.stop_reason = "time_limit"
        if run.diagram is not None:
            self._set_start(run.diagram)

    @property
    def _may_search_again(self) -> bool:
        options = self.run.options
        return bool(self.heuristic) and not (
            options.iterations or options.search_share or self.over
        )

    def _presolve(self) -> None:
        assert self.presolve is not None
        run, near = self.run, self.presolve.proof_is_near()
        share = schedule.EXACT_SEARCH if near else schedule.EXACT_SEARCH_WHEN_PROOF_IS_FAR
        with run.phase("presolve"):
            self.presolve.bound_by_size(min(share * run.remaining(), 3600))

    def _reduction(self) -> Reduction:
        assert self.formulation is not None
        if self.presolve is None:
            return Reduction(self.run.problem, self.formulation)
        with self.run.phase("presolve"):
            return self.presolve.reduce(self.formulation)

    def _solver(self) -> None:
        from oddmodels.solving.milp_phase import MilpPhase

        run, reduction = self.run, self._reduction()
        assert self.plugin is not None
        if self.model is None and not self._worth_building(reduction):
            return
        if self._may_search_again:
            hopeful = (
                schedule.solver_has_a_chance(reduction.formulation, reduction.problem)
                or self.restricted
            )
            share = (
                schedule.SEARCH_BEFORE_SOLVER if hopeful else schedule.SEARCH_BEFORE_HOPELESS_SOLVER
            )
            spare = run.remaining() - 2 * schedule.build_seconds(
                reduction.formulation, reduction.problem
            )
            before = run.objective
            if spare > 0:
                self._search(share * spare)
            if run.within_gap or (run.interrupted() and not self.restricted):
                return
            reduction = reduction if run.objective == before else self._reduction()

        def build() -> Any:
            if self.model is not None:
                return self.model
            return reduction.formulation.build(reduction.problem)

        start = run.diagram if self.presolve and run.options.start is not None else self.start
        if start is not None and run.facts.get("start") != "rejected":
            self._set_start(start)
        if start is None and self.heuristic:
            run.note("The search found no diagram that meets the rules, so the solver runs cold.")
        phase = MilpPhase(run, self.plugin, reduction, self.restricted)
        if not phase.execute(build, self.start) and not run.interrupted():
            run.stop_reason = "too_large"
            run.note("The model could not be built in the time or memory left, so no solver ran.")

    def _worth_building(self, reduction: Reduction) -> bool:
        """If not, say why and give the time to the search."""
        run, options = self.run, self.run.options
        why = schedule.too_large(reduction.formulation, reduction.problem, run.remaining())
        automatic = options.formulation == "auto" and self._may_search_again and self.presolve
        automatic = automatic and run.diagram is not None and math.isfinite(options.time_limit)
        if automatic and not schedule.solver_has_a_chance(reduction.formulation, reduction.problem):
            why = "A solver has no real chance at this size; name a formulation to run one anyway."
        if why is None:
            return True
        run.stop_reason = "time_limit" if automatic else "too_large"
        if self._may_search_again and not self.restricted:
            self._search(run.remaining(), stagnation=math.isinf(options.time_limit))
            why += " The time went to the search."
        if not run.proven:
            run.note(f"No solver ran. {why}")
        if self.restricted:
            run.retract()
        return False
