"""One plugin per solver, behind one small interface."""

from formulations.milp import Milp, Rows
from oddmodels.solvers.base import (
    Advice,
    Availability,
    Capabilities,
    Job,
    Monitor,
    Outcome,
    Solver,
    TreeNode,
)
from oddmodels.solvers.registry import (
    get_solver,
    register_solver,
    require_solver,
    solver_names,
    solver_table,
)

__all__ = [
    "Advice",
    "Availability",
    "Capabilities",
    "Job",
    "Milp",
    "Monitor",
    "Outcome",
    "Rows",
    "Solver",
    "TreeNode",
    "get_solver",
    "register_solver",
    "require_solver",
    "solver_names",
    "solver_table",
]
