"""The constructive heuristic of the thesis's chapter 3, with each part switchable."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

from formulations.core import Diagram, Problem
from formulations.errors import InfeasibleError, InputError
from warmstart.budget import Budget, Found, OnImprove
from warmstart.construction.steps import Recording, Step, replay
from warmstart.driver import Run
from warmstart.ranking import rank

if TYPE_CHECKING:
    from warmstart.construction.builder import Builder


@dataclass(frozen=True)
class Construction:
    """
    Top-down construction by entropy, with greedy merges (Martins 2023, chapter 3).

    An iteration is one construction. A version with nothing random runs once, whatever the budget.
    Splits are axis-parallel. Rules do not steer it: diagrams that break them are passed over.

    Parameters
    ----------
    pure_flow
        End an arc at a leaf as soon as the share `purity` of its rows has that leaf's class.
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

    def prepare(self, problem: Problem, announce: Callable[[str], None]) -> None:
        """Load the kernel, calling `announce` first if it must be compiled."""
        from warmstart import kernels

        kernels.prepare(kernel_calls(), announce)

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
        """The best of the constructions and the starts."""
        run = Run(problem, budget, threads, starts, on_improve)
        return self._run(run, problem, budget, seed, threads)[0]

    def record(self, problem: Problem, budget: Budget, seed: int = 0) -> Recording:
        """Run, and return the steps of the construction that won."""
        found, builders = self._run(Run(problem, budget, 1, (), None), problem, budget, seed, 1)
        if found.diagram is None:
            return Recording(None, ())
        if found.diagram.nodes:
            return replay(problem, builders[0].nodes, builders[0].log, self.repair)
        text, figures = "No node is built: one leaf takes all rows.", {"objective": found.objective}
        return Recording(found.diagram, (Step("leaf", text, found.diagram, (), figures),))

    def __call__(self, problem: Problem) -> Diagram:
        """The best of 100 constructions."""
        diagram = self.run(problem, Budget(iterations=100)).diagram
        if diagram is None:
            raise InfeasibleError(
                "No construction met the rules. Use LocalSearch, which they steer."
            )
        return diagram

    def _run(
        self, run: Run, problem: Problem, budget: Budget, seed: int, threads: int
    ) -> tuple[Found, list[Builder]]:
        from warmstart.construction.builder import Builder

        builders, stop, restarts = [], None, 0
        worthwhile = len(problem.classes) > 1 and not run.on_target()
        if worthwhile and (ranking := rank(problem.X, run.expired)):
            count = threads if self.is_random else 1
            builders = [Builder(self, problem, ranking, budget, seed, k) for k in range(count)]
            found = run.drive(builders)
            stop, restarts = found.stop, found.iterations
        if not any(builder.best for builder in builders):
            run.offer_constants()
        return run.finish(stop, restarts), builders


def kernel_calls() -> list[tuple[Any, tuple[Any, ...]]]:
    """The kernel with example arguments, for `kernels.prepare`."""
    from warmstart.construction.restart import construct
    from warmstart.construction.state import State

    return [(construct, (State(), 0, 0, False))]
