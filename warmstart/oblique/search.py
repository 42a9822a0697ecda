"""The heuristic for oblique problems."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from formulations.core import Diagram, Problem
from formulations.errors import InfeasibleError, InputError
from warmstart.budget import Budget, Found, OnImprove
from warmstart.construction import Construction
from warmstart.driver import Run

_AXIS = Construction(random_merges=True, feature_ratio=(0.2, 1.0))


@dataclass(frozen=True)
class ObliqueSearch:
    """
    Iterated local search over hyperplanes, arcs and the number of nodes.

    With the rest of a diagram fixed, a node decides the fate of only some rows, and each of those
    has a better side. Refitting the node is then a weighted linear classification. An iteration
    changes the diagram at random and refits nodes and arcs until none improves. Rules enter as
    penalties, and features that a hyperplane can do without are taken out at the end.
    """

    def prepare(self, problem: Problem, announce: Callable[[str], None]) -> None:
        """Load the kernels, calling `announce` once before any compilation."""
        from warmstart.kernels import together
        from warmstart.oblique.walker import load_kernels

        with together(announce):
            load_kernels(announce)
            _AXIS.prepare(problem, announce)

    def run(
        self,
        problem: Problem,
        budget: Budget,
        *,
        seed: int = 0,
        threads: int = 1,
        starts: Sequence[Diagram] = (),
        on_improve: OnImprove | None = None,
    ) -> Found:
        """Search within the budget. The outcome is no worse than any start that meets the rules."""
        from warmstart.oblique.background import Background
        from warmstart.oblique.units import Units

        if problem.splits != "oblique":
            raise InputError(
                "ObliqueSearch needs a problem with splits='oblique'. For axis-parallel splits, "
                "use LocalSearch."
            )
        self.prepare(problem, lambda _: None)
        deadline = time.perf_counter() + budget.seconds
        run = Run(problem, budget, threads, starts, on_improve)
        for k in range(len(problem.classes)):
            run.offer(problem.constant(k), float(problem.cost[:, k].sum()))
        if len(problem.classes) == 1 or run.on_target() or run.expired():
            return run.finish()

        restarts = max(1, min(50, 10**6 // problem.X.size))
        share = budget.seconds / 4 if budget.iterations is None else math.inf
        quick = Budget(share, restarts, False, budget.target, lambda: bool(run.expired()))
        axis = _AXIS.run(problem, quick, seed=seed)
        if axis.diagram is not None:
            run.offer(axis.diagram, problem.objective(axis.diagram))
        if run.on_target() or run.expired() or (units := Units.fit(problem, run.expired)) is None:
            return run.finish()

        # The search's own first descent comes before the axis-parallel diagram, as it is likelier
        # to be the better one when there is time for only one.
        seeds = [*run.starts, None, axis.diagram]
        walkers = [
            Background(units, budget, deadline, f"{seed} {k}", seeds, run.objective)
            for k in range(threads)
        ]
        try:
            return run.drive(walkers)
        finally:
            for walker in walkers:
                walker.wind_up()

    def __call__(self, problem: Problem) -> Diagram:
        """The diagram of a run that ends by stagnation, or after 2,000 iterations."""
        diagram = self.run(problem, Budget(iterations=2000)).diagram
        if diagram is None:
            raise InfeasibleError(
                "The search found no diagram that meets the rules. Loosen a rule, or use a larger "
                "skeleton."
            )
        return diagram
