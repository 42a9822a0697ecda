"""Inputs that lie in given regions, as features and as the user would write them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from oddmodels.core.monotone import Monotone, Reversal
from oddmodels.core.regions import Region, ones_of, whole
from oddmodels.core.schema import Schema
from oddmodels.core.tables.column import Column


def reversing_regions(schema: Schema, demand: Monotone, pair: Reversal) -> list[dict[str, Region]]:
    """For each of the two inputs of a reversal, the regions of its columns by name."""
    own = schema.parts[demand.feature][0]
    return [{**pair.shared, own.name: region} for region in pair.values]


def example_features(schema: Schema, regions: Mapping[str, Region]) -> np.ndarray:
    """The features of an input within these regions. A column without one has a typical value."""
    features = []
    for column in schema.encoding:
        number, other = _choice(column, regions.get(column.name, whole(column)))
        for part in range(len(column.features)):
            ones = ones_of(column, part)
            features.append(number if ones is None else float(ones & other != 0))
    return np.array(features)


def example_values(schema: Schema, regions: Mapping[str, Region]) -> dict[str, Any]:
    """The same input by column, in the user's units."""
    values: dict[str, Any] = {}
    for column in schema.encoding:
        number, other = _choice(column, regions.get(column.name, whole(column)))
        if column.kind != "category":
            values[column.name] = None if other else column.value_of(number)
            continue
        unlisted = (c for c in column.categories if c not in column.indicated)
        unseen = "(other)".ljust(1 + max(map(len, column.categories), default=0), "_")
        listed = [*column.indicated, *[None] * column.marks_missing, next(unlisted, unseen)]
        values[column.name] = listed[other.bit_length() - 1]
    return values


def _choice(column: Column, region: Region) -> tuple[float, int]:
    """A number of the region and 0; or, if it has none, the fill and the first of its `others`."""
    low, high, others = region
    typical = column.low if column.fill is None else column.fill
    if low >= high:
        return typical, others & -others
    if low <= typical < high:
        return typical, 0
    if column.levels:
        return (low if typical < low else high - 1), 0
    # Half a step beyond a threshold that lies between two training values is one of them.
    end = low if typical < low else high
    step = max(column.step / 2 or 1.0, 4 * math.ulp(end))
    inside = min(low + step, low / 2 + high / 2) if typical < low else high - step
    return (inside if low <= inside < high else low), 0
