"""Parsimony and stability: limits on nodes, features and support."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from formulations.rules.groups import counting_unit
from formulations.rules.rule import rule
from oddmodels.core import Problem
from oddmodels.core.costs import non_negative


@rule
def node_budget(t: Any, problem: Problem, nodes: int) -> Iterator[Any]:
    """At most `nodes` internal nodes are used, root included."""
    yield sum(t.used[v] for v in problem.skeleton.nodes) <= non_negative("nodes", nodes)


@rule
def feature_budget(t: Any, problem: Problem, features: int) -> Iterator[Any]:
    """At most this many features are tested. Each category of a column counts as one."""
    yield sum(t.uses[j] for j in problem.features) <= non_negative("features", features)


@rule
def banned_features(t: Any, problem: Problem, features: Sequence[str | int]) -> Iterator[Any]:
    """No node tests these columns, given by name or position."""
    for column in [features] if isinstance(features, str | int) else features:
        for j in problem.schema.features_of(column):
            yield t.uses[j] <= 0


@rule
def min_support(t: Any, problem: Problem, rows: float) -> Iterator[Any]:
    """Every used node is visited by at least `rows` samples; below 1, by that share of all."""
    least = rows * problem.count() if non_negative("rows", rows) < 1 else rows
    unit = counting_unit(problem)
    for v in problem.skeleton.nodes:
        yield t.visits.count(problem.rows, v) / unit >= least / unit * t.used[v]
