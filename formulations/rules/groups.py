"""The groups of samples that rules and objectives compare, and the unit of their counts."""

from __future__ import annotations

from typing import Any

import numpy as np

from oddmodels.core import Problem
from oddmodels.errors import InputError

MAX_GROUPS = 50


def groups_of(
    problem: Problem, group: Any, threshold: float | None = None
) -> dict[Any, np.ndarray]:
    """
    The positions of the samples of each group, without those of weight 0.

    `group` names a column or an attribute, or holds one value per sample. With `threshold`, the
    two groups are the samples below it and the rest. Samples with no value form the group None.
    """
    named = isinstance(group, str | int)
    values = problem.column(group) if named else problem.per_sample(group, "the group")
    present = np.flatnonzero(problem.sample_weight)
    groups: dict[Any, list[int]] = {}
    for i, value in zip(present.tolist(), values[present].tolist()):
        if value is None or (value == value) is not True:
            value = None
        elif threshold is not None:
            if isinstance(value, str):
                raise InputError(f"a threshold needs numbers, but the group holds {value!r}.")
            value = f"{'below' if value < threshold else 'at least'} {threshold}"
        groups.setdefault(value, []).append(i)
    if len(groups) > MAX_GROUPS:
        raise InputError(
            f"it has {len(groups)} groups, and the limit is {MAX_GROUPS}. "
            "Give a threshold to divide a numeric column in two."
        )
    return {name: np.array(samples) for name, samples in groups.items()}


def counting_unit(problem: Problem) -> float:
    """
    The weight that is 1 in a constraint on counts.

    A constraint may be missed by a fixed tolerance, so extreme weights are measured by their mean.
    """
    mean = problem.count() / np.count_nonzero(problem.sample_weight)
    return 1.0 if 0.1 <= mean <= 100 else float(mean)
