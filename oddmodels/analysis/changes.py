"""The ways in which one column of a sample may change, as variables of a Pyomo block."""

from __future__ import annotations

import contextlib
import math
from datetime import UTC
from numbers import Real
from typing import Any

import pandas as pd
import pyomo.environ as pyo

from oddmodels.analysis.embedding import GAP, Feature, encoded
from oddmodels.core import Diagram
from oddmodels.core.tables.categories import meant
from oddmodels.core.tables.column import Column


class Choice:
    """
    A column that takes one of a few values: its own, another category, or one beside a threshold.

    Each value is encoded as `predict` would encode it, so no tolerance of the solver's matters.

    Attributes
    ----------
    features
        The column's features, as expressions.
    sizes
        Each (size of a change, variable) pair.
    """

    def __init__(self, b: pyo.Block, diagram: Diagram, column: Column, value: Any) -> None:
        start = encoded(diagram.schema, column, [value])[0, 0]
        if column.kind == "category":
            others = [c for c in column.categories if [c] != meant(column, [value])]
        else:
            numbers = _beside_thresholds(diagram, column, start)
            others = [column.value_of(number) for number in numbers]
        self._values = [value, *(_like(value, other) for other in others)]
        self._table = encoded(diagram.schema, column, self._values)
        b.chosen = pyo.Var(range(len(self._values)), within=pyo.Binary)
        b.one = pyo.Constraint(expr=sum(b.chosen.values()) == 1)
        self._chosen = list(b.chosen.values())
        self._sizes = [0.0] + [
            1.0 if column.kind == "category" else _size(column, start, number)
            for number in self._table[1:, 0].tolist()
        ]
        self.sizes = list(zip(self._sizes, self._chosen))
        self.features = [
            Feature(sum(x * v for x, v in zip(own, self._chosen)), min(own), max(own), False)
            for own in self._table.T.tolist()
        ]

    def reaches(self, part: int, threshold: float) -> Any:
        """An expression that is 1 if this feature of the column is at least the threshold."""
        return sum(v for x, v in zip(self._table[:, part], self._chosen) if x >= threshold)

    def outcome(self) -> tuple[Any, float]:
        """The value in the solution, and the size of the change."""
        at = max(range(len(self._chosen)), key=lambda k: self._chosen[k].value)
        return self._values[at], self._sizes[at]


class Shift:
    """A number that an oblique split reads. It moves freely within its training range."""

    def __init__(self, b: pyo.Block, diagram: Diagram, column: Column, value: Any) -> None:
        self._column, self._value = column, value
        self._start = start = encoded(diagram.schema, column, [value])[0, 0]
        low, high, width = min(column.low, start), max(column.high, start), _range(column)
        b.up = pyo.Var(bounds=(0, (high - start) / width))
        b.down = pyo.Var(bounds=(0, (start - low) / width))
        self._step = width * (b.up - b.down)
        self.sizes = [(1.0, b.up), (1.0, b.down)]
        self.features = [Feature(start + self._step, low, high, False), Feature(0.0, 0, 0, True)]

    def outcome(self) -> tuple[Any, float]:
        """The value in the solution, and the size of the change."""
        number = self._start + pyo.value(self._step)
        if (size := _size(self._column, self._start, number)) < 1e-9:
            return self._value, 0.0
        return _like(self._value, self._column.value_of(number)), size


def _beside_thresholds(diagram: Diagram, column: Column, start: float) -> list[float]:
    """The nearest number beyond each threshold of a column, seen from `start`."""
    if column.levels:
        return [level for level in range(column.levels) if level != start]
    own = diagram.schema.features_of(column.name)[:1]
    splits = (node.as_axis().split for node in diagram.nodes.values() if node.split.features == own)
    thresholds = sorted({split.threshold for split in splits})
    widest = min(GAP * _range(column), column.step / 4 or math.inf)
    gap = 10.0 ** math.floor(math.log10(max(widest, 1e-300)))
    if column.kind != "number":  # dates and times have whole microseconds
        return [t + 1e-6 * (t % 1 > 0) if t > start else t - max(gap, 2e-6) for t in thresholds]
    found = []
    for lower, t in zip([-math.inf, *thresholds], thresholds):
        below = min(float(f"{t - gap:.15g}"), math.nextafter(t, -math.inf))
        found.append(t if t > start else max(below, lower))
    return found


def _range(column: Column) -> float:
    width = column.levels - 1 if column.levels else column.high - column.low
    return min(width, 1e308) or 1.0


def _size(column: Column, start: float, end: float) -> float:
    return abs(float(end) / _range(column) - float(start) / _range(column))


def _like(old: Any, new: Any) -> Any:
    """A new value in the type of the old one."""
    if hasattr(old, "total_seconds"):
        return pd.Timedelta(seconds=new)
    if getattr(old, "tzinfo", None) and hasattr(new, "astimezone"):
        return new.replace(tzinfo=UTC).astimezone(old.tzinfo)
    if isinstance(new, str) and isinstance(old, Real):
        with contextlib.suppress(ValueError):
            return new if str(number := float(new) if "." in new else int(new)) != new else number
    return new
