"""Which steps a solve has, and in what order they begin."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

from formulations.core import Diagram
from formulations.runtime.effort import Stopped, until
from oddmodels.ledger import Ledger
from oddmodels.presolve.presolve import Presolve
from oddmodels.solving.interruption import Tripped, tripwire
from oddmodels.solving.loading import Loading
from oddmodels.solving.options import Options
from oddmodels.solving.polish import polish
from oddmodels.solving.progress import Display
from oddmodels.solving.schedule import PlanStep, following, take_turns
from oddmodels.solving.search_step import search_once, search_work
from oddmodels.solving.starts import as_diagram, as_heuristic
from warmstart.driver import Driver
from warmstart.greedy import greedy
from warmstart.search import LocalSearch

if TYPE_CHECKING:
    from oddmodels.solvers import Solver
    from oddmodels.solving.modelling import Modelling

#: The most that a search which runs once, before a solver, takes of the time limit.
_SEARCH_SHARE = 0.3
#: The weight of each step when it has long left the gap as it was, and when it has just moved it.
#: A proof shows little until it ends, so its weight hardly falls.
_SEARCH, _PROOF, _CHECK, _AROUND = (0.15, 1.0), (0.9, 1.0), (2.0, 2.0), (0.7, 2.0)
_SOLVER, _SOLVER_BESIDE_PROOF = (1.0, 1.0), (0.3, 0.3)
#: The effort that the exact search has to itself: in general, and on trees of depth 4 at most.
_PROOF_FIRST = (2e8, 1e9)
#: Beyond this many values a proof takes long even to begin, and the search works on samples.
_LARGE, _SEARCH_ON_LARGE_DATA = 2_000_000, (1.5, 4.0)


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
        self._loading = Loading(ledger, display)

    def execute(self) -> None:
        """Run the solve."""
        ledger, modelling = self.ledger, self.modelling
        with self._loading:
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
        if modelling and self.plugin:
            self._take_turns(modelling, self.plugin)
        admission = modelling.admission if modelling else None
        if admission and not ledger.proven and not ledger.deadline.cancelled():
            admission.drain(1 if self.plugin else 20)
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
            if ledger.offer(problem.constant(k)) and not problem.pieces:
                break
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
        self._loading.begin(problem, proves, self.heuristic, self._search_takes_turns)

    @property
    def _search_takes_turns(self) -> bool:
        options = self.options
        alone = options.iterations or options.search_share or not options.presolve
        return isinstance(self.heuristic, Driver) and self.plugin is not None and not alone

    def _take_turns(self, modelling: Modelling, plugin: Solver) -> None:
        from oddmodels.solving.entry import SolverEntry
        from oddmodels.solving.neighbourhoods import Neighbourhoods
        from oddmodels.solving.solver_step import SolverStep

        ledger, options, admission = self.ledger, self.options, modelling.admission
        search = proof = check = around = None
        large = ledger.problem.X.size > _LARGE
        if self._search_takes_turns and isinstance(self.heuristic, Driver):
            work = search_work(self.heuristic, ledger, options, self._loading)
            search = PlanStep(
                "search",
                work,
                *(_SEARCH_ON_LARGE_DATA if large else _SEARCH),
                self._search_is_due,
                self._search_matters,
            )
        if self.presolve:
            proof = PlanStep("presolve", following(ledger, self.presolve.prove), *_PROOF)
        if admission and options.presolve:
            check = PlanStep("check", admission.work, *_CHECK, admission.has_work, bool)
            work = Neighbourhoods(modelling.whole(), admission, ledger, plugin, options.seed).work
            around = PlanStep("neighbourhoods", work, *_AROUND, admission.is_stuck, bool)
        entry = SolverEntry(ledger, options, modelling, self.presolve, search, proof)
        work = SolverStep(ledger, plugin, options, self.display, entry.model, self._start).work
        second = self.presolve and ledger.problem.splits == "axis" and not admission
        solver = PlanStep(
            "build", work, *(_SOLVER_BESIDE_PROOF if second else _SOLVER), entry.is_due
        )
        take_turns(list(filter(None, (check, proof, search, solver, around))), ledger, self._over)
        entry.explain()

    def _search_is_due(self, effort: float) -> bool:
        """Without rules the exact search finds its own diagrams, and often its proof, at once."""
        ledger, problem = self.ledger, self.ledger.problem
        plain = self.presolve and problem.splits == "axis" and not problem.terms
        plain = plain and problem.X.size <= _LARGE
        hurried = ledger.deadline.remaining() < 10 * effort / 1e9
        shallow = problem.skeleton.is_tree and problem.skeleton.depth <= 4
        return not plain or effort > _PROOF_FIRST[shallow] or hurried

    def _search_matters(self) -> bool:
        """Once a solver has ended without a proof, more search would only use up the time."""
        return self.ledger.figures.solver_status is None and self.ledger.valued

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
