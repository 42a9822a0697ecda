"""The measured defaults: which formulation to use, and how to share the time limit."""

from __future__ import annotations

from typing import TYPE_CHECKING

from formulations.core import Problem

if TYPE_CHECKING:
    from formulations.formulation import Formulation

#: Shares of the time limit. The first search only has to give presolve a cutoff.
FIRST_SEARCH = 0.12
EXACT_SEARCH = 0.75
EXACT_SEARCH_WHEN_PROOF_IS_FAR = 0.25
#: Importing the libraries can eat a short limit, so the first search gets this long in any case.
LEAST_SEARCH_SECONDS = 0.2
#: Of what then remains: the search's share before a solver that has a chance, and one that has not.
SEARCH_BEFORE_SOLVER = 0.25
SEARCH_BEFORE_HOPELESS_SOLVER = 0.6

#: Seconds and bytes to build, compile and inject one constraint or variable, and one nonzero.
_SECONDS = (8e-6, 0.8e-6)
_BYTES = (900, 250)


def automatic_formulation(problem: Problem) -> str:
    """The name of the formulation that "auto" stands for."""
    if problem.splits == "axis":
        return "odd-threshold"
    return "soct" if problem.skeleton.is_tree else "odd"


def solver_has_a_chance(formulation: Formulation, problem: Problem) -> bool:
    """Whether a MILP solver may improve on the search or move the bound within minutes."""
    cells = len(problem.rows) * len(problem.skeleton.nodes)
    return cells <= 1000 and formulation.size(problem)[0] <= 50_000


def build_seconds(formulation: Formulation, problem: Problem) -> float:
    """A rough time to have the model ready for a solver."""
    return sum(count * each for count, each in zip(formulation.size(problem), _SECONDS))


def too_large(formulation: Formulation, problem: Problem, seconds: float) -> str | None:
    """Why the model cannot be built in this time or in the free memory, or None if it can."""
    import psutil

    size = formulation.size(problem)
    what = f"The {formulation.name} model, with about {size[1]:,} nonzeros, would take about"
    memory = sum(count * each for count, each in zip(size, _BYTES))
    if memory > (free := psutil.virtual_memory().available):
        return f"{what} {memory / 2**30:.1f} GB, and {free / 2**30:.1f} GB are free."
    if (needed := build_seconds(formulation, problem)) > seconds:
        return f"{what} {needed:.1f} s to build, and {seconds:.1f} s were left."
    return None
