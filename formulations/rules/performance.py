"""Limits on how well and how often labels are predicted. Samples count by their weights."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from formulations.rules.groups import counting_unit
from formulations.rules.rule import rule
from oddmodels.core import Problem, costs
from oddmodels.core.tables.weights import are_whole


@rule
def max_errors(t: Any, problem: Problem, errors: float) -> Iterator[Any]:
    """At most so many samples are misclassified."""
    right = sum(t.predicts.count(problem.rows_of(label), label) for label in problem.classes)
    unit = counting_unit(problem)
    yield right / unit >= (problem.count() - costs.non_negative("errors", errors)) / unit


@rule
def min_recall(t: Any, problem: Problem, label: Any, level: float) -> Iterator[Any]:
    """At least the share `level` of the samples of class `label` are predicted as it."""
    members, unit = problem.rows_of(label), counting_unit(problem)
    least = costs.share("level", level) * problem.count(members)
    yield t.predicts.count(members, label) / unit >= least / unit


@rule
def min_precision(t: Any, problem: Problem, label: Any, level: float) -> Iterator[Any]:
    """At least the share `level` of the predictions of `label`, if there are any, are right."""
    right, unit = t.predicts.count(problem.rows_of(label), label), counting_unit(problem)
    least = costs.share("level", level) * t.predicts.count(problem.rows, label)
    yield right / unit >= least / unit


@rule
def max_share(t: Any, problem: Problem, label: Any, share: float) -> Iterator[Any]:
    """At most this share of the samples are given `label`: a budget on a treatment."""
    most, unit = costs.share("share", share) * problem.count(), counting_unit(problem)
    if are_whole(problem.sample_weight):
        # The count is whole, so rounding down loses nothing; the excess undoes 0.29 * 100 < 29.
        most = math.floor(most * (1 + 1e-12))
    yield t.predicts.count(problem.rows, label) / unit <= most / unit
