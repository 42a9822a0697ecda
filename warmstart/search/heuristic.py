"""The default heuristic."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

from oddmodels.core import Diagram, Problem
from oddmodels.core.families import OBLIQUE
from oddmodels.core.ranks import Ranks
from oddmodels.core.sink import Sink
from oddmodels.errors import InfeasibleError, InputError
from oddmodels.runtime.effort import Spend
from warmstart.budget import Budget
from warmstart.construction import Construction
from warmstart.construction.builder import Builder
from warmstart.construction.data import construction_data
from warmstart.driver import Driver, RunState
from warmstart.oblique import ObliqueSearch
from warmstart.search.annealer import Annealer, Tables
from warmstart.search.seeded import Seeded
from warmstart.worker import Worker


@dataclass(frozen=True)
class LocalSearch(Driver):
    """
    Simulated annealing over splits, arcs and node count, under the problem's objective and rules.

    An iteration is one move: a change of shape, after which the nodes concerned get their best
    splits given the rest. Oblique problems get an iterated local search over hyperplanes.

    Parameters
    ----------
    thresholds
        About how many thresholds of each feature are tabulated, at one bit per sample each. The
        one that wins is then refined, so every threshold can be reached.
    """

    thresholds: int = 48

    def __post_init__(self) -> None:
        if not isinstance(self.thresholds, Integral) or self.thresholds < 1:
            raise InputError(
                f"thresholds must be a whole number of at least 1, not {self.thresholds!r}."
            )

    def _search(self, problem: Problem, sink: Sink, spend: Spend, state: RunState) -> str:
        if problem.family is OBLIQUE:
            return ObliqueSearch()._search(problem, sink, spend, state)
        return super()._search(problem, sink, spend, state)

    def _workers(self, problem: Problem, state: RunState, spend: Spend) -> Sequence[Worker]:
        seed, threads, ranks = state.seed, state.threads, Ranks(problem.X, spend)
        tables = Tables(problem, ranks, self.thresholds, spend)
        annealers = [Annealer(tables, state.stagnation, seed, k) for k in range(threads)]
        if not _is_seeded(problem):
            return annealers
        data = construction_data(problem, ranks)
        builders = [
            Builder(Construction(), problem, data, False, seed, threads + k) for k in range(threads)
        ]
        return [Seeded(problem, *pair) for pair in zip(annealers, builders)]

    def __call__(self, problem: Problem) -> Diagram:
        """The best diagram after ten seconds, or sooner if the search stagnates."""
        diagram = self.run(problem, Budget(seconds=10)).diagram
        if diagram is None:
            raise InfeasibleError("The search found no diagram that meets the rules. Relax them.")
        return diagram


@dataclass(frozen=True)
class SearchFrom(LocalSearch):
    """The local search, in a solve whose first diagram is given."""

    first: Diagram | None = None


def _is_seeded(problem: Problem) -> bool:
    """Whether constructions pay as starts. They know nothing of rules."""
    return len(problem.skeleton.nodes) > 31 and not len(problem.rule_rows) and not problem.pieces
