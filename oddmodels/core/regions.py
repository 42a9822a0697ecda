"""
The inputs that take a path through a diagram with axis-parallel splits, column by column.

The features of one column depend on each other: no input is both red and green, and a missing
number counts as its column's fill. So a region speaks of a column's values, and not of features.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from oddmodels.core.graph import Graph
from oddmodels.core.node import Node
from oddmodels.core.tables.column import Column
from oddmodels.errors import InputError

_DAY = 86_400.0


class Region(NamedTuple):
    """
    Some values of one column: the numbers from `low` to just below `high`, and some `others`.

    `others` has one bit for each value that is no number. Among numbers, bit 0 stands for a missing
    value. Among categories, bit k stands for the one of feature k, and a last bit for all that have
    no feature.
    """

    low: float = 0.0
    high: float = 0.0
    others: int = 0

    def __and__(self, other: Region) -> Region:
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Region(low, high, self.others & other.others)

    def __bool__(self) -> bool:
        return self.low < self.high or self.others != 0


def whole(column: Column) -> Region:
    """All values that a column can have."""
    if column.kind == "category":
        return Region(others=2 ** (len(column.indicated) + column.marks_missing + 1) - 1)
    low, high = (0.0, _DAY) if column.kind == "time" else (-math.inf, math.inf)
    if column.levels:
        low, high = 0, column.levels
    return Region(low, high, int(column.marks_missing))


def ones_of(column: Column, part: int) -> int | None:
    """The `others` at which a 0/1 feature of a column is 1; None for the column's own number."""
    if column.kind == "category":
        return sum(2**place for place in column.members(part))
    return 1 if part else None


def side_region(column: Column, part: int, threshold: float, side: int) -> Region:
    """The values at which a feature of the column is below a threshold (side 0), or is not."""
    everything, ones = whole(column), ones_of(column, part)

    def takes(value: float) -> bool:
        return (value >= threshold) == bool(side)

    if ones is not None:
        at_zero = everything._replace(others=everything.others & ~ones) if takes(0) else Region()
        return at_zero._replace(others=at_zero.others | ones * takes(1))
    if column.levels and math.isfinite(threshold):
        threshold = math.ceil(threshold)
    low, high = (threshold, math.inf) if side else (-math.inf, threshold)
    return everything & Region(low, high, int(takes(column.fill or 0.0)))


def axis_nodes(diagram: Graph) -> dict[int, Node]:
    """The nodes, each with a constant split or one of the form ``x[j] >= threshold``."""
    for u, node in diagram.nodes.items():
        if len(node.split.features) > 1:
            raise InputError(f"Node {u} has an oblique split, and this needs axis-parallel ones.")
    return {u: node.as_axis() for u, node in diagram.nodes.items()}
