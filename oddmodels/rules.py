"""The built-in rules. Call one with its parameters, and pass it in ``Problem(rules=[...])``."""

from formulations.rules.budgets import banned_features, feature_budget, min_support, node_budget
from formulations.rules.fairness import (
    conditional_parity,
    equal_opportunity,
    equalised_odds,
    predictive_equality,
    statistical_parity,
)
from formulations.rules.knowledge import fixed_split, monotone
from formulations.rules.performance import max_errors, max_share, min_precision, min_recall
from formulations.rules.rule import rule as rule
from formulations.rules.shape import max_merges, ordered_features

__all__ = [
    "banned_features",
    "conditional_parity",
    "equal_opportunity",
    "equalised_odds",
    "feature_budget",
    "fixed_split",
    "max_errors",
    "max_merges",
    "max_share",
    "min_precision",
    "min_recall",
    "min_support",
    "monotone",
    "node_budget",
    "ordered_features",
    "predictive_equality",
    "statistical_parity",
]
