"""Finding the groups of rows that a fairness rule compares."""

from __future__ import annotations

from typing import Any

import numpy as np

from formulations.core import Problem
from formulations.errors import InputError

MAX_GROUPS = 50


def groups_of(problem: Problem, group: Any, threshold: float | None = None) -> dict[Any, list[int]]:
    """
    The rows of each group.

    `group` names a column or an attribute, or holds one value per row. With `threshold`, the two
    groups are the rows below it and the rest. Rows with no value form a group of their own.
    """
    named = isinstance(group, str | int)
    values = problem.column(group) if named else np.asarray(group)
    if values.shape != (len(problem.X),):
        raise InputError(
            f"a group needs a column's name, or one value for each of the {len(problem.X)} rows."
        )
    groups: dict[Any, list[int]] = {}
    for i, value in enumerate(values.tolist()):
        if value is None or (value == value) is not True:
            value = "missing"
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
    return groups
