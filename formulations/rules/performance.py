"""Floors on how well one class is predicted. They count rows and ignore weights."""

from __future__ import annotations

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
    yield sum(t.predicts[i, label] for i in rows) >= _share(level) * len(rows)


@rule
def min_precision(t: Any, problem: Problem, label: Any, level: float) -> Iterator[Any]:
    """At least the share `level` of the predictions of `label`, if there are any, are right."""
    right = sum(t.predicts[i, label] for i in problem.rows_of(label))
    yield right >= _share(level) * sum(t.predicts[i, label] for i in problem.rows)


def _share(level: float) -> float:
    if non_negative("level", level) > 1:
        raise InputError(f"level is a share from 0 to 1, not {level}.")
    return level
