"""The measured defaults: whether a formulation's model is worth building."""

from __future__ import annotations

from typing import TYPE_CHECKING

from oddmodels.core import Problem
from oddmodels.runtime.memory import free_memory

if TYPE_CHECKING:
    from formulations.formulation import Formulation

#: Seconds and bytes to build, compile and inject one constraint or variable, and one nonzero.
_SECONDS = (8e-6, 0.8e-6)
_BYTES = (900, 250)
#: Beyond this many samples times nodes, or variables and constraints, free solvers hardly move.
HOPEFUL_CELLS, _HOPEFUL_SIZE = 1000, 50_000


def solver_has_a_chance(formulation: Formulation, problem: Problem) -> bool:
    """Whether a MILP solver may improve on the search or move the bound within minutes."""
    cells = len(problem.rows) * len(problem.skeleton.nodes)
    return cells <= HOPEFUL_CELLS and formulation.size(problem)[0] <= _HOPEFUL_SIZE


def build_seconds(size: tuple[int, int]) -> float:
    """A rough time to have a model of this size ready for a solver."""
    return sum(count * each for count, each in zip(size, _SECONDS))


def too_large(name: str, size: tuple[int, int], seconds: float) -> str | None:
    """Why a model cannot be built in this time or in the free memory, or None if it can."""
    what = f"The {name} model, with about {size[1]:,} nonzeros, would take about"
    memory = sum(count * each for count, each in zip(size, _BYTES))
    if memory > (free := free_memory()):
        return f"{what} {memory / 2**30:.1f} GB, and {free / 2**30:.1f} GB are free."
    if (needed := build_seconds(size)) > seconds:
        return f"{what} {needed:.1f} s to build, and {seconds:.1f} s were left."
    return None
