"""
The built-in objectives. Call one with its parameters, and pass it as ``Problem(objective=)``.

They count samples by their weights.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from formulations.rules.goal import objective
from formulations.rules.groups import counting_unit, groups_of
from oddmodels.core import Problem
from oddmodels.core.costs import non_negative
from oddmodels.errors import InputError

__all__ = ["f_score", "feature_costs", "path_length", "split_size", "worst_class", "worst_group"]


@objective
def f_score(t: Any, problem: Problem, label: Any, beta: float = 1) -> Iterator[Any]:
    """One minus the F-score of class `label`."""
    if not non_negative("beta", beta):
        raise InputError("beta must be above 0.")
    members, unit = problem.rows_of(label), counting_unit(problem)
    right = t.predicts.count(members, label) / unit
    flagged = t.predicts.count(problem.rows, label) / unit
    yield 1 - (1 + beta**2) * right / (beta**2 * problem.count(members) / unit + flagged)


@objective
def worst_class(t: Any, problem: Problem) -> Iterator[Any]:
    """The highest error rate of any class."""
    for label in problem.classes:
        members = problem.rows_of(label)
        yield 1 - t.predicts.count(members, label) / problem.count(members)


@objective
def worst_group(
    t: Any, problem: Problem, group: Any, threshold: float | None = None
) -> Iterator[Any]:
    """The highest error rate of any group, named as in the fairness rules."""
    for samples in groups_of(problem, group, threshold).values():
        y, classes = problem.y[samples], enumerate(problem.classes)
        right = sum(t.predicts.count(samples[y == k], label) for k, label in classes)
        yield 1 - right / problem.count(samples)


@objective
def feature_costs(t: Any, problem: Problem, costs: Any) -> Iterator[Any]:
    """
    The mismatch cost, plus a cost for each feature that the diagram tests anywhere.

    `costs` maps columns, by name or position, to their costs; the others are free. It may also be
    one cost for each feature, or one for all. Each category of a column counts as a feature.
    """
    if hasattr(costs, "items"):
        pairs = [(j, c) for name, c in costs.items() for j in problem.schema.features_of(name)]
    elif not hasattr(costs, "__len__"):
        pairs = [(j, costs) for j in problem.features]
    elif len(costs) == len(problem.features):
        pairs = list(enumerate(costs))
    else:
        raise InputError(f"give a cost for each of the {len(problem.features)} features, or names.")
    yield t.mismatch + sum(non_negative("A cost", cost) * t.uses[j] for j, cost in pairs)


@objective
def path_length(t: Any, problem: Problem, cost: float) -> Iterator[Any]:
    """The mismatch cost, plus `cost` times the mean number of nodes that a sample visits."""
    visits = sum(t.visits.count(problem.rows, v) for v in problem.skeleton.nodes)
    yield t.mismatch + non_negative("cost", cost) * visits / problem.count()


@objective
def split_size(t: Any, problem: Problem, cost: float) -> Iterator[Any]:
    """The mismatch cost, plus `cost` for each feature of each split. It keeps planes sparse."""
    tests = sum(t.tests[v, j] for v in problem.skeleton.nodes for j in problem.features)
    yield t.mismatch + non_negative("cost", cost) * tests
