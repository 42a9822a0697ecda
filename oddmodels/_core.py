"""The public names that live in `formulations` and need no Pyomo."""

from formulations.core import Diagram, Leaf, Node, Problem, Skeleton, Split
from formulations.core.regression import RegressionProblem
from formulations.errors import (
    FormulationError,
    InfeasibleError,
    InputError,
    OddError,
    SolverError,
)
from formulations.rules.goal import objective
from formulations.rules.rule import rule

__all__ = [
    "Diagram",
    "FormulationError",
    "InfeasibleError",
    "InputError",
    "Leaf",
    "Node",
    "OddError",
    "Problem",
    "RegressionProblem",
    "Skeleton",
    "SolverError",
    "Split",
    "objective",
    "rule",
]
