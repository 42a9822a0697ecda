"""The constructive heuristic of the thesis's chapter 3, with each part switchable."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar, cast

from oddmodels.core import Diagram, Problem
from oddmodels.core.ranks import Ranks
from oddmodels.core.sink import Sink
from oddmodels.errors import InfeasibleError, InputError
from oddmodels.runtime.effort import Spend
from warmstart.budget import Budget
from warmstart.construction.builder import Builder
from warmstart.construction.data import construction_data
from warmstart.construction.steps import Recording, Step
from warmstart.driver import Driver, RunState, offer_constants
from warmstart.worker import Worker


@dataclass(frozen=True)
class Construction(Driver):
    """
    Top-down construction by entropy, with greedy merges (Martins 2023, chapter 3).

    An iteration is one construction. A version with nothing random runs once, whatever the budget.
    Splits are axis-parallel. Rules do not steer it: diagrams that break them are passed over.

    Parameters
    ----------
    pure_flow
        End an arc at a leaf as soon as the share `purity` of its samples has that leaf's class.
    purity
        The thesis's gamma.
    bottom_up
        Remove nodes next to leaves that save no more than they cost (Algorithm 2). The root stays.
    random_splits
        Let each node choose among a random share of the features, and keep the best of many runs.
    random_merges
        Let each merge choose among a random share of the arcs.
    feature_ratio
        The range from which each run draws its share. Merges use half of that share.
    repair
        Turn a node whose two arcs have one target into a pass-through node, as the MILP demands.
    """

    pure_flow: bool = True
    purity: float = 1.0
    bottom_up: bool = True
    random_splits: bool = True
    random_merges: bool = False
    feature_ratio: tuple[float, float] = (0.5, 1.0)
    repair: bool = True
    _uses_subsamples: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not isinstance(self.purity, Real) or not 0 < self.purity <= 1:
            raise InputError(f"purity must be above 0 and at most 1, not {self.purity!r}.")
        ratio = self.feature_ratio
        numbers = isinstance(ratio, tuple | list) and all(isinstance(r, Real) for r in ratio)
        if not numbers or len(ratio) != 2 or not 0 < ratio[0] <= ratio[1] <= 1:
            raise InputError(
                f"feature_ratio must be a pair with 0 < least <= most <= 1, not {ratio!r}."
            )
        object.__setattr__(self, "feature_ratio", tuple(ratio))

    @property
    def is_random(self) -> bool:
        """Whether two constructions can differ."""
        return self.random_splits or self.random_merges

    def record(self, problem: Problem, budget: Budget, seed: int = 0) -> Recording:
        """Run, and return the steps of the construction that won."""
        state = RunState(seed, 1, budget.stagnation, budget.iterations)
        found = self._run(problem, budget, state, None)
        if found.diagram is None:
            return Recording(None, ())
        if found.diagram.nodes:
            builder = cast(Builder, state.pools[len(problem.X)].workers[0])
            return builder.recording()
        text, figures = (
            "No node is built: one leaf takes all samples.",
            {"objective": found.objective},
        )
        return Recording(found.diagram, (Step("leaf", text, found.diagram, (), figures),))

    def __call__(self, problem: Problem) -> Diagram:
        """The best of 100 constructions."""
        diagram = self.run(problem, Budget(iterations=100)).diagram
        if diagram is None:
            raise InfeasibleError(
                "No construction met the rules. Use LocalSearch, which they steer."
            )
        return diagram

    def _search(self, problem: Problem, sink: Sink, spend: Spend, state: RunState) -> str:
        try:
            return self._run_pools(problem, sink, spend, state)
        finally:  # as in the thesis, a construction keeps its root even where a leaf is cheaper
            if not any(w.best for pool in state.pools.values() for w in pool.workers):
                offer_constants(problem, sink)

    def _workers(self, problem: Problem, state: RunState, spend: Spend) -> Sequence[Worker]:
        data = construction_data(problem, Ranks(problem.X, spend))
        count = state.threads if self.is_random else 1
        settings = state.stagnation, state.seed
        return [Builder(self, problem, data, *settings, k) for k in range(count)]
