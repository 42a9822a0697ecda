"""What the user knows already: the direction of an effect, or a split that must be there."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from formulations.rules.rule import rule
from formulations.rules.symbols import as_threshold, require_one_feature
from oddmodels.core import Problem
from oddmodels.core.monotone import Monotone
from oddmodels.core.subsets import MOST_VALUES, smaller_side
from oddmodels.core.tables.categories import meant
from oddmodels.core.tables.column import Column
from oddmodels.errors import InputError, unknown


@rule
def monotone(
    t: Any, problem: Problem, feature: str | int, direction: str = "increasing", label: Any = None
) -> Iterator[Any]:
    """
    Raising this column, with all else unchanged, never lowers the prediction of any input.

    That holds for all inputs, not only for the training samples. Values are compared by size, and
    other labels in the order of `problem.classes`. With `label`, only this is demanded: raising the
    column never turns that label into another. ``direction="decreasing"`` says the same of lowering
    the column. A missing value is neither higher nor lower than any other.
    """
    require_one_feature(problem)
    yield Monotone.of(problem.schema, problem.classes, feature, direction, label)


@rule
def fixed_split(
    t: Any, problem: Problem, node: int, feature: str | int, threshold: Any = None
) -> Iterator[Any]:
    """
    This node tests ``feature >= threshold``, at exactly that threshold. Node 0 is the root.

    The threshold is in the column's own units, and may be a date or an ordered category. For a
    column of categories, give the category in its place, or with ``splits="subsets"`` a list.
    """
    if node not in problem.skeleton.nodes:
        last = problem.skeleton.nodes[-1]
        raise InputError(f"the skeleton has no node {node!r}. Its nodes are 0 to {last}.")
    (column, part), features = problem.schema.part_of(feature), problem.schema.features_of(feature)
    names_column = not isinstance(feature, str) or feature == column.name
    if column.kind == "category" and names_column:
        j, value = features[_part_for(column, threshold)], 0.5
    elif threshold is None and not column.is_indicator(part):
        raise InputError(f"give the threshold at which to test {column.name!r}.")
    else:
        j = features[0]
        is_flag = threshold is None or isinstance(threshold, bool | np.bool_)
        value = (
            0.5 if is_flag and column.is_indicator(part) else as_threshold(problem, j, threshold)
        )
    yield from exact_split(t, node, j, value)


def exact_split(t: Any, node: int, j: int, value: float) -> Iterator[Any]:
    """The constraints by which a node tests ``x[j] >= value``, in the units of the features."""
    yield t.threshold_at_most.encoded(node, j, value) >= 1
    yield t.threshold_at_most.encoded(node, j, math.nextafter(value, -math.inf)) <= 0


def _part_for(column: Column, chosen: Any) -> int:
    """The feature of a column that sets these categories apart from its others."""
    if chosen is None and len(column.features) == 1:
        return 0
    given = list(chosen) if isinstance(chosen, list | tuple | set | frozenset) else [chosen]
    categories = meant(column, given)
    for value, category in zip(given, categories):
        if category is None and not (value is None and column.marks_missing and chosen is not None):
            raise InputError(unknown(f"category of {column.name!r}", value, column.categories))
    values = [*column.categories, *[None] * column.marks_missing]
    places = smaller_side(tuple({values.index(c) for c in categories}), len(values))
    if len(set(categories)) == 1 and categories[0] in column.indicated:
        return column.indicated.index(categories[0])
    if len(values) == 2 and len(places) == 1:
        return 0
    for part in range(len(column.features) if places else 0):
        if column.members(part) == places:
            return part
    raise InputError(
        f"no split tests {column.name!r} for just {given}. Leave some category out of the list, "
        f'and pass splits="subsets" with a column of at most {MOST_VALUES} categories.'
    )
