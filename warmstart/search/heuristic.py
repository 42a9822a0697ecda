"""The default heuristic."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from formulations.core import Diagram, Problem
from warmstart.budget import Budget, Found
from warmstart.construction import Construction


@dataclass(frozen=True)
class LocalSearch:
    """Multistart construction for axis-parallel splits, and `ObliqueSearch` for oblique ones."""

    def _for(self, problem: Problem) -> Any:
        if problem.splits == "axis":
            return Construction(random_merges=True, feature_ratio=(0.2, 1.0))
        from warmstart.oblique import ObliqueSearch

        return ObliqueSearch()

    def prepare(self, problem: Problem, announce: Callable[[str], None]) -> None:
        """Load the kernels."""
        self._for(problem).prepare(problem, announce)

    def run(self, problem: Problem, budget: Budget, **options: Any) -> Found:
        """Search within the budget."""
        return self._for(problem).run(problem, budget, **options)

    def __call__(self, problem: Problem) -> Diagram:
        """The diagram of a default run."""
        return self._for(problem)(problem)
