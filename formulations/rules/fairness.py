"""
Group fairness: limits on how far a rate of prediction may differ between any two groups.

`group` names a column of X or an attribute of the problem, or holds one value per sample;
`threshold` divides a numeric one in two. `label` is the favourable class. Without it, the limit
holds for every class, except that for two classes the true and false positive rates are those of
the second. Rates count samples by their weights.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations
from typing import Any

import numpy as np

from formulations.rules.groups import groups_of
from formulations.rules.rule import rule
from oddmodels.core import Problem
from oddmodels.core.costs import share
from oddmodels.errors import InputError

Groups = dict[Any, np.ndarray]


@rule
def statistical_parity(
    t: Any,
    problem: Problem,
    group: Any,
    limit: float,
    label: Any = None,
    threshold: float | None = None,
) -> Iterator[Any]:
    """The share of samples predicted as `label` differs by at most `limit` between groups."""
    for k in _labels(problem, label):
        yield from _rates_within(t, problem, _groups(problem, group, threshold), k, limit)


@rule
def conditional_parity(
    t: Any,
    problem: Problem,
    group: Any,
    given: Any,
    limit: float,
    label: Any = None,
    threshold: float | None = None,
) -> Iterator[Any]:
    """Statistical parity within each value of the column `given`, among the groups present."""
    groups = _groups(problem, group, threshold)
    for stratum in groups_of(problem, given).values():
        within = {name: samples[np.isin(samples, stratum)] for name, samples in groups.items()}
        present = {name: samples for name, samples in within.items() if len(samples)}
        for k in _labels(problem, label):
            yield from _rates_within(t, problem, present, k, limit)


@rule
def equal_opportunity(
    t: Any,
    problem: Problem,
    group: Any,
    limit: float,
    label: Any = None,
    threshold: float | None = None,
) -> Iterator[Any]:
    """The true positive rate differs by at most `limit` between groups."""
    for k in _labels(problem, label):
        groups = _among(_groups(problem, group, threshold), problem, k, inside=True)
        yield from _rates_within(t, problem, groups, k, limit)


@rule
def predictive_equality(
    t: Any,
    problem: Problem,
    group: Any,
    limit: float,
    label: Any = None,
    threshold: float | None = None,
) -> Iterator[Any]:
    """The false positive rate differs by at most `limit` between groups."""
    for k in _labels(problem, label):
        groups = _among(_groups(problem, group, threshold), problem, k, inside=False)
        yield from _rates_within(t, problem, groups, k, limit)


@rule
def equalised_odds(
    t: Any,
    problem: Problem,
    group: Any,
    limit: float,
    label: Any = None,
    threshold: float | None = None,
) -> Iterator[Any]:
    """Equal opportunity and predictive equality together."""
    for part in (equal_opportunity, predictive_equality):
        yield from part(group, limit, label, threshold).relations(t, problem)


def _rates_within(
    t: Any, problem: Problem, groups: Groups, label: Any, limit: float
) -> Iterator[Any]:
    limit = share("limit", limit)
    rates = [t.predicts.count(some, label) / problem.count(some) for some in groups.values()]
    for one, other in permutations(rates, 2):
        yield one - other <= limit


def _labels(problem: Problem, label: Any) -> tuple[Any, ...]:
    if label is not None:
        return (label,)
    return problem.classes[1:] if len(problem.classes) == 2 else problem.classes


def _groups(problem: Problem, group: Any, threshold: float | None) -> Groups:
    groups = groups_of(problem, group, threshold)
    if len(groups) < 2:
        raise InputError(
            f"every sample is in the group {next(iter(groups))!r}, so the other group is empty. "
            "Check the column and the threshold."
        )
    return groups


def _among(groups: Groups, problem: Problem, label: Any, inside: bool) -> Groups:
    """Each group's samples inside, or outside, one class."""
    is_kept = (problem.y == problem.class_index(label)) == inside
    kept = {name: samples[is_kept[samples]] for name, samples in groups.items()}
    for name, samples in kept.items():
        if not len(samples):
            raise InputError(
                f"the group {name!r} is empty {'in' if inside else 'outside'} the class {label!r}, "
                "so its rate is undefined. Merge that group with another."
            )
    return kept
