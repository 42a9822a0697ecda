"""Which steps a solve has, and in what order they begin."""

from __future__ import annotations

import contextlib
import math
from typing import TYPE_CHECKING

from formulations.core import Diagram
from formulations.runtime.effort import Stopped, until
from oddmodels.ledger import Ledger
from oddmodels.presolve.presolve import Presolve
from oddmodels.solving import sizing
from oddmodels.solving.interruption import Tripped, tripwire
from oddmodels.solving.loading import load_kernels
from oddmodels.solving.options import Options
from oddmodels.solving.polish import polish
from oddmodels.solving.progress import Display
from oddmodels.solving.schedule import Step, following, take_turns
from oddmodels.solving.search_step import search_once, search_work
from oddmodels.solving.starts import as_diagram, as_heuristic
from warmstart.driver import Driver
from warmstart.greedy import greedy
from warmstart.search import LocalSearch

if TYPE_CHECKING:
    from oddmodels.solvers import Solver
    from oddmodels.solving.built import Built
    from oddmodels.solving.modelling import Modelling

#: The most that a search which runs once, before a solver, takes of the time limit.
_SEARCH_SHARE = 0.3
#: The effort that passes before the solver's first turn, beside an exact search and without one.
_HEAD_START = (1e9, 3e7)


class Plan:
    """
    A greedy diagram and counting come first. Then the search, the proof and the solver take turns.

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
        self._given: Diagram | None = None
        self._excuse: str | None = None
        self._size: tuple[int, int] | None = None
        self._search: Step | None = None
        self._proof: Step | None = None

    def execute(self) -> None:
        """Run the solve."""
        ledger, modelling = self.ledger, self.modelling
        if len(ledger.problem.classes) == 1:
            ledger.offer(ledger.problem.constant(0))
            ledger.claim(ledger.objective, "having one class")
        elif modelling is None or modelling.is_stock:
            self._run()
        else:
            self._run_extended(modelling)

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
        ledger, options, modelling = self.ledger, self.options, self.modelling
        self.presolve = Presolve(ledger) if options.presolve and ledger.valued else None
        # With neither solver nor presolve, the user gets exactly what the heuristic returns.
        bare = self.plugin is None and not options.presolve
        self._begin(bare)
        if not self._over():
            self._load()
        if self.heuristic and not self._search_takes_turns and not self._over():
            whole = self.plugin is None or options.iterations
            share = options.search_share or (1.0 if whole else _SEARCH_SHARE)
            search_once(self.heuristic, ledger, options, share, self._show)
        if self.heuristic:
            self._note_start()
        if self.plugin is not None:
            take_turns(self._steps(), ledger, self._over)
        admission = modelling.admission if modelling else None
        if admission and not ledger.proven and not ledger.deadline.cancelled():
            admission.drain(1 if self.plugin else 20)
        if self._excuse and not ledger.within_gap and ledger.figures.solver_status is None:
            ledger.note(f"No solver ran. {self._excuse} The time went to the search.")
        if self.presolve:
            self.presolve.report()
        if not bare and not admission:
            ledger.enter("verify")
            blocks = modelling.formulation.blocks.values() if modelling else ()
            polish(ledger, any(getattr(block, "full_margin", False) for block in blocks))

    def _show(self) -> None:
        self.display.follow(self.ledger)

    def _over(self) -> bool:
        """Without presolve the solver is left to end by its own bound, as it is being studied."""
        self._show()
        ledger = self.ledger
        if ledger.figures.solver_stop == "interrupt":
            return True
        return ledger.over if self.options.presolve else bool(ledger.deadline.expired())

    def _begin(self, bare: bool) -> None:
        """What needs no compiled code: bare leaves, the first diagram, and counting."""
        ledger, options, problem = self.ledger, self.options, self.ledger.problem
        ledger.enter("search")
        for k in () if bare else problem.cost.sum(axis=0).argsort(kind="stable").tolist():
            ledger.offer(problem.constant(k))
            if self.modelling and self.modelling.admission:
                self.modelling.admission.drain(1)
        if isinstance(self.heuristic, LocalSearch):
            ledger.offer(greedy(ledger.problem, ledger.deadline))
            if ledger.deadline.expired() == "time_limit":
                ledger.note("Time ran out during the first, greedy diagram. Allow more.")
        elif self.heuristic is None and options.start is not None:
            self._take_start()
        self._show()
        if self.presolve:
            ledger.enter("presolve")
            with contextlib.suppress(Stopped):
                self.presolve.count(until(ledger.deadline))

    def _take_start(self) -> None:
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
            self._note_start(ledger.problem.objective(given))

    def _note_start(self, objective: float | None = None) -> None:
        figures, extended = self.ledger.figures, self.modelling and self.modelling.extension
        if objective is not None or self.ledger.diagram is not None:
            figures.start = "accepted" if extended else "unused"
            figures.start_objective = self.ledger.objective if objective is None else objective

    def _load(self) -> None:
        problem = self.modelling.foreseen() if self.modelling else self.ledger.problem
        proves = self.presolve is not None and self.plugin is not None
        load_kernels(problem, self.heuristic, proves, self.ledger, self.display)

    @property
    def _search_takes_turns(self) -> bool:
        options = self.options
        alone = options.iterations or options.search_share or not options.presolve
        return isinstance(self.heuristic, Driver) and self.plugin is not None and not alone

    def _steps(self) -> list[Step]:
        from oddmodels.solving.solver_step import SolverStep

        ledger, options, modelling, plugin = self.ledger, self.options, self.modelling, self.plugin
        assert modelling is not None and plugin is not None
        steps: list[Step] = []
        if self._search_takes_turns and isinstance(self.heuristic, Driver):
            self._search = Step(
                "search",
                search_work(self.heuristic, ledger, options),
                least=0.25,
                essential=lambda: ledger.figures.solver_status is None and ledger.valued,
            )
            steps.append(self._search)
        if self.presolve:
            self._proof = Step("presolve", following(ledger, self.presolve.prove), least=0.9)
            steps.append(self._proof)
        solver = SolverStep(ledger, plugin, options, self.display, self._model, self._start)
        beside_proof = ledger.problem.splits == "axis" and not modelling.admission
        weight = 0.3 if beside_proof else 1.0
        steps.append(Step("build", solver.work, weight, weight, ready=self._solver_is_due))
        if (admission := modelling.admission) and (gate := modelling.gate) and options.presolve:
            from oddmodels.solving.neighbourhoods import Neighbourhoods

            around = Neighbourhoods(modelling.whole(), admission, ledger, plugin, options.seed)

            def is_stuck(effort: float) -> bool:
                return (bool(admission.refused) or not ledger.valued) and effort > _HEAD_START[
                    0
                ] / 2

            steps.insert(0, Step("check", admission.work, 2, 2, lambda _: gate.waiting(), bool))
            steps.append(Step("neighbourhoods", around.work, 0.7, 2, is_stuck, bool))
        return steps

    def _solver_is_due(self, effort: float) -> bool:
        """The other steps get a head start, as building a model cannot be paused."""
        ledger, modelling = self.ledger, self.modelling
        assert modelling is not None
        proving = self._proof is not None and not self._proof.done
        if effort < _HEAD_START[0 if proving and ledger.problem.splits == "axis" else 1]:
            return False
        if self._may_skip_solver and self.presolve and self.presolve.cells > sizing.HOPEFUL_CELLS:
            self._excuse = _HOPELESS
            return False
        if modelling.admission:
            return True
        self._size = self._size or modelling.formulation.size(modelling.problem)
        building = sizing.build_seconds(self._size)
        # A model that presolve does not shrink is soon too large, which is better said early.
        return effort > 3e9 * building or 2 * building > ledger.deadline.remaining() - building

    @property
    def _may_skip_solver(self) -> bool:
        searching = self._search is not None and not self._search.done
        automatic = (
            self.options.formulation == "auto" and self.modelling and self.modelling.is_stock
        )
        finite = math.isfinite(self.options.time_limit)
        return bool(automatic) and searching and finite and self.ledger.diagram is not None

    def _model(self) -> Built | None:
        ledger, modelling = self.ledger, self.modelling
        assert modelling is not None
        if modelling.admission:
            modelling.admission.drain(3)
            return modelling.whole()
        ledger.enter("presolve" if self.presolve else "build")
        reduction = modelling.reduction(self.presolve, self.options.start is not None)
        formulation, problem = reduction.formulation, reduction.problem
        if self._may_skip_solver and not sizing.solver_has_a_chance(formulation, problem):
            self._excuse = _HOPELESS
            return None
        size, remaining = formulation.size(problem), ledger.deadline.remaining()
        if not modelling.has_model and (why := sizing.too_large(formulation.name, size, remaining)):
            self._excuse = why
            if not self._may_skip_solver and ledger.figures.solver_status is None:
                ledger.figures.solver_stop = "too_large"
            return None
        return modelling.build(reduction)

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


_HOPELESS = "A solver has no real chance at this size; name a formulation to run one anyway."
