"""The smallest diagram that fits the data."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from formulations.rules.performance import max_errors
from oddmodels.core import Problem, Skeleton
from oddmodels.core.ranks import identical_rows
from oddmodels.ledger.result import Result
from oddmodels.solving.solve import solve


def smallest(
    X: Any, y: Any, errors: float = 0, skeleton: Skeleton | str | None = None, **options: Any
) -> Result:
    """
    Find the fewest nodes that misclassify at most so many samples.

    The result's objective is the number of nodes, and its bound is a bound on that number. If
    identical samples of different classes force more errors, its status is "infeasible", and
    `clashes` lists them.

    Parameters
    ----------
    X, y
        As for `Problem`.
    errors
        The most samples that may be misclassified.
    skeleton
        By default a tree of any depth.
    **options
        Those of `solve`, such as `time_limit`.
    """
    problem = Problem(X, y, Skeleton.tree() if skeleton is None else skeleton, split_cost=1)
    free = np.zeros((len(problem.classes),) * 2)
    result = solve(problem.replace(cost_matrix=free, rules=[max_errors(errors)]), **options)
    if result.status != "infeasible":
        return result
    return replace(result, clashes=_clashes(problem, errors))


def _clashes(problem: Problem, errors: float) -> tuple[tuple[int, ...], ...]:
    """The sets of identical samples with several classes, if they force too many errors."""
    first, group = identical_rows(problem.X)
    counts = np.zeros((len(first), len(problem.classes)), int)
    np.add.at(counts, (group, np.asarray(problem.y)), 1)
    forced = counts.sum(axis=1) - counts.max(axis=1)
    if forced.sum() <= errors:
        return ()
    members = np.split(np.argsort(group, kind="stable"), counts.sum(axis=1).cumsum())
    return tuple(tuple(members[g].tolist()) for g in np.flatnonzero(forced))
