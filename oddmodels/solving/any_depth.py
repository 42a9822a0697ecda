"""What a problem must be like for a solve over trees of any depth."""

from __future__ import annotations

from formulations.rules.invariance import rule_naming_places
from oddmodels.core import Problem
from oddmodels.errors import InputError


def require_searchable(problem: Problem) -> None:
    """Nodes need a price or a budget. And as they have no places, no rule may tell them apart."""
    most = len(problem.skeleton.nodes)
    if not problem.node_cost.any() and problem.rule_rows.most_nodes(most) == most:
        raise InputError(
            "In a tree of any depth, nodes need a price or a budget. Give a split_cost above 0, "
            "the rule node_budget, or Skeleton.tree(depth)."
        )
    if name := rule_naming_places(problem):
        problem.skeleton.require_depth(f"{name} speaks of particular nodes or arcs, so it")
