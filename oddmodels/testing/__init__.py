"""The suites that the built-in formulations, rules, objectives and solvers pass, for your own."""

from oddmodels.testing.brute_force import brute_force
from oddmodels.testing.cases import random_diagram, tiny_problem
from oddmodels.testing.formulations import check_formulation
from oddmodels.testing.rules import check_objective, check_rule
from oddmodels.testing.solvers import check_solver

__all__ = [
    "brute_force",
    "check_formulation",
    "check_objective",
    "check_rule",
    "check_solver",
    "random_diagram",
    "tiny_problem",
]
