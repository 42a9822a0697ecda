"""One of the user's columns, and the features that stand for it."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np

from oddmodels.core.tables.matrix import are_bits
from oddmodels.errors import InputError

KINDS = ("number", "boolean", "ordered", "date", "time", "category")
EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Column:
    """
    How one column is encoded.

    Attributes
    ----------
    name
        The column's name, as text.
    kind
        A "category" becomes one 0/1 feature for each of `indicated`. The others become one
        feature: a "number" itself, a "boolean" 0 or 1, an "ordered" category its place in
        `categories`, a "date" its seconds since 1970, and a "time" those since midnight.
    categories
        The values that training showed, as text.
    marks_missing
        Whether a last 0/1 feature says that the value is missing.
    fill
        The value that stands in for a missing one. With None, a missing value is an error.
    step, low, high
        The least gap between two training values, and their range. These only decide how many
        digits are printed.
    subsets
        Sets of categories, each with a further 0/1 feature. A set lists places among the features
        before those.
    """

    name: str
    kind: str = "number"
    categories: tuple[str, ...] = ()
    marks_missing: bool = False
    fill: float | None = None
    step: float = field(default=0.0, compare=False)
    low: float = field(default=0.0, compare=False)
    high: float = field(default=0.0, compare=False)
    subsets: tuple[tuple[int, ...], ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"Column {self.name!r} is of the unknown kind {self.kind!r}.")
        if not self.categories and not self.subsets:
            return
        if len(set(self.categories)) < len(self.categories):
            raise InputError(f"Column {self.name!r} lists a category twice.")
        places = range(len(self.indicated) + self.marks_missing if self.indicated else 0)
        if not all(place in places for some in self.subsets for place in some):
            raise InputError(f"Column {self.name!r} has a set with a category that it lacks.")

    def measured(self, values: np.ndarray) -> Column:
        """This column with the step and range of these training values."""
        return replace(self, **measures(values[np.isfinite(values), None])[0])

    @property
    def indicated(self) -> tuple[str, ...]:
        """The categories that have a feature. Of just two, the second says all."""
        if self.kind != "category":
            return ()
        return self.categories[len(self.categories) == 2 and not self.marks_missing :]

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the features."""
        is_several = self.kind == "category" or self.marks_missing
        return self._several_features if is_several else (self.name,)

    @cached_property
    def _several_features(self) -> tuple[str, ...]:
        own = [self.name]
        if self.kind == "category":
            own = [f"{self.name} is {_shown(category)}" for category in self.indicated]
        own += [f"{self.name} is missing"] * self.marks_missing
        return (*own, *(f"{self.name} in {self._listed(some)}" for some in self.subsets))

    @property
    def levels(self) -> int:
        """How many values an ordered or boolean column has, which are numbered from 0; else 0."""
        return {"ordered": len(self.categories), "boolean": 2}.get(self.kind, 0)

    def members(self, part: int) -> tuple[int, ...]:
        """The places of the categories at which this feature of a column of categories is 1."""
        singles = len(self.features) - len(self.subsets)
        return (part,) if part < singles else self.subsets[part - singles]

    @property
    def membership(self) -> np.ndarray:
        """By place and subset, 1 if the subset holds it."""
        table = np.zeros((len(self.features) - len(self.subsets), len(self.subsets)))
        for k, some in enumerate(self.subsets):
            table[list(some), k] = 1
        return table

    def value_of(self, number: float) -> Any:
        """What the number of a column without categories stands for."""
        if self.levels:
            return self.categories[int(number)] if self.kind == "ordered" else bool(number)
        if self.kind == "number":
            return float(number)
        moment = EPOCH + timedelta(seconds=number)
        return moment if self.kind == "date" else moment.time()

    def _listed(self, places: tuple[int, ...]) -> str:
        def member(category: str) -> str:
            is_unclear = set(category) & set(',{}"\\') or _shown(category) != category
            return json.dumps(category, ensure_ascii=False) if is_unclear else category

        names = self.indicated
        return (
            "{" + ", ".join(member(names[k]) if k < len(names) else "missing" for k in places) + "}"
        )

    def is_indicator(self, part: int) -> bool:
        """Whether this one of the column's features is always 0 or 1."""
        return part > 0 or self.kind in ("category", "boolean")

    def condition(self, part: int, threshold: float, above: bool) -> str:
        """The words for ``feature >= threshold`` if `above`, and otherwise for its opposite."""
        top = 1 if self.is_indicator(part) else len(self.categories) - 1
        if (self.is_indicator(part) or self.kind == "ordered") and not 0 < threshold <= top:
            return "always" if above == (threshold <= 0) else "never"
        if part >= len(self.features) - len(self.subsets):
            return f"{self.name} {'' if above else 'not '}in {self._listed(self.members(part))}"
        if part > 0 or self.kind == "category":
            value = _shown(self.indicated[part]) if part < len(self.indicated) else "missing"
            return f"{self.name} is {'' if above else 'not '}{value}"

        if self.kind == "boolean":
            text = f"{self.name} is {'true' if above else 'false'}"
        else:
            text = f"{self.name} {'>=' if above else '<'} {self._value(threshold)}"
        if self.marks_missing and self.fill is not None and (self.fill >= threshold) == above:
            text += " or missing"
        return text

    def term(self, part: int) -> str:
        """The feature as a term of a sum. A condition in brackets counts 1 if it holds."""
        if self.is_indicator(part):
            return f"[{self.features[part]}]"
        units = {"ordered": "rank", "date": "seconds", "time": "seconds"}
        return f"{units[self.kind]}({self.name})" if self.kind in units else self.name

    def _value(self, threshold: float) -> str:
        if self.kind == "ordered":
            return _shown(self.categories[math.ceil(threshold)])
        if self.kind == "date" and -6e10 < threshold < 2.5e11:  # the years that datetime has
            if self.step >= 86400 and self.low % 86400 == self.high % 86400 == 0:
                threshold = math.ceil(threshold / 86400) * 86400
            return str(EPOCH + timedelta(seconds=threshold)).removesuffix(" 00:00:00")
        if self.kind == "time" and 0 <= threshold < 86400:
            return str((EPOCH + timedelta(seconds=threshold)).time())
        # A threshold lies midway between training values, so this rounding passes none of them.
        for digits in range(6, 17):
            short = float(f"{threshold:.{digits}g}")
            if abs(short - threshold) <= self.step / 8:
                return plain(short)
        return plain(threshold)


def measures(matrix: np.ndarray) -> list[dict[str, Any]]:
    """The `step`, `low` and `high` of each column of a finite matrix; nothing if it is constant."""
    if len(matrix) < 2:
        return [{}] * matrix.shape[1]
    if are_bits(matrix):
        varies = (matrix != matrix[0]).any(axis=0).tolist()
        return [{"step": 1.0, "low": 0.0, "high": 1.0} if each else {} for each in varies]
    found, width = [], max(1, 25_000 // len(matrix))
    for start in range(0, matrix.shape[1], width):
        values = np.array(matrix[:, start : start + width].T, dtype=float, order="C")
        values.sort(axis=1)
        low, high = values[:, 0], values[:, -1]
        # Neighbours on both sides of zero can be further apart than the largest float.
        with np.errstate(over="ignore"):
            gaps = np.diff(values, axis=1)
        gaps[gaps == 0] = np.inf
        step = np.minimum(gaps.min(axis=1), np.maximum(-low, high))
        rows = zip(step.tolist(), low.tolist(), high.tolist())
        found += [{"step": s, "low": a, "high": b} if a < b else {} for s, a, b in rows]
    return found


def plain(value: float) -> str:
    """The shortest text that reads back as this number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def _shown(category: str) -> str:
    """In quotes where it could be taken for part of the sentence."""
    unclear = category in ("", "missing") or category.startswith("not ")
    return f'"{category}"' if unclear or category != category.strip() else category
