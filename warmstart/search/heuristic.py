"""The default heuristic."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral

from formulations.core import Diagram, Problem
from formulations.errors import InfeasibleError, InputError
from warmstart.budget import Budget, Found, Heuristic, OnImprove
from warmstart.construction.heuristic import Construction, kernel_calls
from warmstart.driver import Run
from warmstart.ranking import rank


@dataclass(frozen=True)
class LocalSearch:
    """
    Simulated annealing over splits, arcs and node count, under the problem's costs and rules.

    An iteration is one move: a change of shape, after which the nodes concerned get their best
    splits given the rest. Oblique problems get an iterated local search over hyperplanes.

    Parameters
    ----------
    thresholds
        About how many thresholds of each feature are tabulated, at one bit per row each. The one
        that wins is then refined, so every threshold can be reached.
    """

    thresholds: int = 48

    def __post_init__(self) -> None:
        if not isinstance(self.thresholds, Integral) or self.thresholds < 1:
            raise InputError(
                f"thresholds must be a whole number of at least 1, not {self.thresholds!r}."
            )

    def prepare(self, problem: Problem, announce: Callable[[str], None]) -> None:
        """Load the kernels that this problem needs, calling `announce` before any compilation."""
        if problem.splits == "oblique":
            _oblique().prepare(problem, announce)
            return
        from warmstart import kernels
        from warmstart.search.anneal import anneal
        from warmstart.search.refit import refit
        from warmstart.search.rules import Rules
        from warmstart.search.state import State
        from warmstart.search.table import tabulate

        rules = Rules() if problem.rule_rows.matrices else None
        calls = [(tabulate, (State(), 0, 0)), (anneal, (State(), rules, 0, 0))]
        calls += kernel_calls() if _is_seeded(problem) else []
        kernels.prepare(calls, announce, callees=[(refit, (State(), 0))])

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
        if problem.splits == "oblique":
            return _oblique().run(
                problem, budget, seed=seed, threads=threads, starts=starts, on_improve=on_improve
            )
        run = Run(problem, budget, threads, starts, on_improve)
        from warmstart.construction.builder import Builder
        from warmstart.search.arrays import make_states
        from warmstart.search.rule_arrays import make_rules, usable_features
        from warmstart.search.seeded import Seeded
        from warmstart.search.walker import Annealer

        run.offer_constants()
        if len(problem.classes) == 1 or run.on_target():
            return run.finish()
        ranking = rank(problem.X, run.expired)
        if ranking is None or run.expired():
            return run.finish()
        usable = usable_features(problem)
        states = make_states(problem, ranking, usable, self.thresholds, seed, threads, run.expired)
        if not states:
            return run.finish()
        ruled = problem.rule_rows.matrices
        rules = make_rules(problem, states) if ruled else [None] * threads
        walkers = [Annealer(problem, *pair, budget, run.starts) for pair in zip(states, rules)]
        if not _is_seeded(problem):
            return run.drive(walkers)
        endless = Budget(stagnation=False)
        builders = [
            Builder(Construction(), problem, ranking, endless, seed, threads + k)
            for k in range(threads)
        ]
        return run.drive([Seeded(problem, *pair) for pair in zip(walkers, builders)])

    def __call__(self, problem: Problem) -> Diagram:
        """The best diagram after ten seconds, or sooner if the search stagnates."""
        self.prepare(problem, lambda message: None)
        diagram = self.run(problem, Budget(seconds=10)).diagram
        if diagram is None:
            raise InfeasibleError("The search found no diagram that meets the rules. Relax them.")
        return diagram


def _is_seeded(problem: Problem) -> bool:
    """Whether constructions pay as starts. They know nothing of rules."""
    return len(problem.skeleton.nodes) > 31 and not problem.rules


def _oblique() -> Heuristic:
    from warmstart.oblique import ObliqueSearch

    return ObliqueSearch()
