"""The heuristic for oblique problems."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from oddmodels.core import Diagram, Problem
from oddmodels.core.families import OBLIQUE
from oddmodels.core.sink import Sink
from oddmodels.errors import InfeasibleError, InputError
from oddmodels.runtime.effort import Spend
from warmstart.budget import Budget
from warmstart.construction import Construction
from warmstart.driver import Driver, RunState, offer_constants
from warmstart.subsamples import subsample_sizes
from warmstart.worker import Worker

_AXIS = Construction(random_merges=True, feature_ratio=(0.2, 1.0))


@dataclass(frozen=True)
class ObliqueSearch(Driver):
    """
    Iterated local search over hyperplanes, arcs and the number of nodes.

    With the rest of a diagram fixed, a node decides the fate of only some samples, and each of
    those has a better side. Refitting the node is then a weighted linear classification. An
    iteration perturbs the diagram and refits nodes and arcs until none improves. Rules enter as
    penalties, and features that a hyperplane can do without are taken out.
    """

    def _search(self, problem: Problem, sink: Sink, spend: Spend, state: RunState) -> str:
        if problem.family is not OBLIQUE:
            raise InputError(
                "ObliqueSearch needs a problem with splits='oblique'. For axis-parallel splits, "
                "use LocalSearch."
            )
        offer_constants(problem, sink)
        if len(subsample_sizes(problem)) == 1:
            restarts = max(1, min(50, 10**6 // problem.X.size))
            _AXIS._run_pools(problem, sink, spend, RunState(state.seed, iterations=restarts))
        return self._run_pools(problem, sink, spend, state)

    def _workers(self, problem: Problem, state: RunState, spend: Spend) -> Sequence[Worker]:
        from warmstart.oblique.scaling import Scaling
        from warmstart.oblique.worker import ObliqueWorker

        scaling, threads = Scaling.fit(problem, spend), range(state.threads)
        return [ObliqueWorker(scaling, f"{state.seed} {k}", state.stagnation) for k in threads]

    def __call__(self, problem: Problem) -> Diagram:
        """The diagram of a run that ends by stagnation, or after 2,000 iterations."""
        diagram = self.run(problem, Budget(iterations=2000)).diagram
        if diagram is None:
            raise InfeasibleError(
                "The search found no diagram that meets the rules. Loosen a rule, or use a larger "
                "skeleton."
            )
        return diagram
