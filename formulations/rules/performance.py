"""Limits on how well and how often one label is predicted. They count rows and ignore weights."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from formulations.core import Problem
from formulations.core.costs import non_negative
from formulations.errors import InputError
from formulations.rules.rule import rule


@rule
def min_recall(t: Any, problem: Problem, label: Any, level: float) -> Iterator[Any]:
    """At least the share `level` of the rows of class `label` are predicted as it."""
    rows = problem.rows_of(label)
    yield sum(t.predicts[i, label] for i in rows) >= _share("level", level) * len(rows)


@rule
def min_precision(t: Any, problem: Problem, label: Any, level: float) -> Iterator[Any]:
    """At least the share `level` of the predictions of `label`, if there are any, are right."""
    right = sum(t.predicts[i, label] for i in problem.rows_of(label))
    yield right >= _share("level", level) * sum(t.predicts[i, label] for i in problem.rows)


@rule
def max_share(t: Any, problem: Problem, label: Any, share: float) -> Iterator[Any]:
    """At most this share of the rows are given `label`: a budget on a treatment."""
    # The count is whole, so rounding down loses nothing; the excess undoes 0.29 * 100 < 29.
    most = math.floor(_share("share", share) * len(problem.rows) * (1 + 1e-12))
    yield sum(t.predicts[i, label] for i in problem.rows) <= most


def _share(name: str, share: float) -> float:
    if non_negative(name, share) > 1:
        raise InputError(f"{name} must be a share from 0 to 1, not {share}.")
    return share
