"""How a user's columns become numeric features, and how splits read in the user's terms."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from oddmodels.core.node import POSITIVE, Split
from oddmodels.core.tables.column import Column, plain
from oddmodels.core.tables.containers import as_frame, is_table
from oddmodels.core.tables.matrix import as_numbers, as_table, require_finite
from oddmodels.core.tables.reading import Reading, origin_of
from oddmodels.core.tables.training import training_table
from oddmodels.errors import InputError, unknown


@dataclass(frozen=True)
class Schema:
    """
    The encoding of a table. Make one with `fit`.

    Attributes
    ----------
    names
        The encoded features, in order.
    encoding
        The user's columns, in order. By default each feature is a column of numbers.
    named
        False if the table had no column names, so that columns are matched by position.
    target, layout
        The name of the labels' column and of all columns of the training file, if known. They let
        a file without a header be read for prediction.
    reading
        The conventions of the training file, such as its decimal mark, if there was a file.
    """

    names: tuple[str, ...]
    encoding: tuple[Column, ...] = field(default=(), repr=False)
    named: bool = field(default=True, compare=False, repr=False)
    target: str | None = field(default=None, compare=False, repr=False)
    layout: tuple[str, ...] = field(default=(), compare=False, repr=False)
    reading: Reading | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", tuple(self.names))
        if not self.encoding:
            object.__setattr__(self, "encoding", tuple(map(Column, self.names)))
        for names in (self.columns, self.names):
            if len(set(names)) < len(names):
                name = next(name for name, count in Counter(names).items() if count > 1)
                raise InputError(f"Two columns or features are named {name!r}. Rename one column.")

    @classmethod
    def of(cls, columns: Iterable[Column], **details: Any) -> Schema:
        """The schema of these columns."""
        encoding = tuple(columns)
        return cls(tuple(name for c in encoding for name in c.features), encoding, **details)

    @classmethod
    def fit(cls, X: Any) -> Schema:
        """Learn the encoding of a DataFrame or a numeric array."""
        return cls.of(training_table(X).columns, named=is_table(X), **origin_of(X))

    @classmethod
    def numeric(cls, width: int) -> Schema:
        """The schema of an unnamed numeric matrix."""
        return cls(tuple(f"x{j}" for j in range(width)), named=False)

    def with_columns(self, columns: Iterable[Column]) -> Schema:
        """The schema of the same table under another encoding."""
        other = Schema.of(columns)
        return replace(self, names=other.names, encoding=other.encoding)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The names of the user's columns."""
        return tuple(column.name for column in self.encoding)

    @cached_property
    def parts(self) -> tuple[tuple[Column, int], ...]:
        """For each feature, its column and its place among that column's features."""
        return tuple((c, part) for c in self.encoding for part in range(len(c.features)))

    @cached_property
    def wide_columns(self) -> tuple[tuple[int, ...], ...]:
        """The features of each column that has several."""
        ends = itertools.accumulate(len(column.features) for column in self.encoding)
        spans = (range(end - len(c.features), end) for c, end in zip(self.encoding, ends))
        return tuple(tuple(span) for span in spans if len(span) > 1)

    def features_of(self, column: str | int) -> tuple[int, ...]:
        """
        The features that encode one of the user's columns, given by name or position.

        The name of a single feature, such as ``"colour is red"``, gives just that one.
        """
        if isinstance(column, Integral) and 0 <= column < len(self.columns):
            column = self.columns[column]
        if column in self.columns:
            return tuple(j for j, (owner, _) in enumerate(self.parts) if owner.name == column)
        if column in self.names:
            return (self.names.index(str(column)),)
        raise InputError(unknown("column", column, self.columns))

    def part_of(self, column: str | int) -> tuple[Column, int]:
        """The column that is named, and the place among its features if one of those is named."""
        features = self.features_of(column)
        if not features:
            raise InputError(f"Column {column!r} has no values to test.")
        return self.parts[features[0]]

    def marks_in(self, column: Column) -> list[float]:
        """The numbers that mean a missing value in a column, as they did in the training file."""
        return self.reading.marks_in(column) if self.reading else []

    def transform(self, X: Any) -> np.ndarray:
        """
        The finite float64 feature matrix of a table.

        A DataFrame's columns are matched by name, and others are ignored. An array's are matched
        by position. A matrix that is encoded already, such as `Problem.X`, is returned as it is.
        """
        if not is_table(X):
            X = as_table(X)
            if self._is_encoded(X):
                matrix = as_numbers(X)
                try:
                    require_finite(matrix, self.names)
                    return matrix
                except InputError:
                    if X.shape[1] != len(self.columns) or self.encoding[0].fill is None:
                        raise
            self._check_width(X.shape[1])

        from oddmodels.core.tables import frames

        frame = as_frame(X)
        if not self.encoding:
            return np.empty((len(frame), 0))
        places = self._places(frame) if is_table(X) else range(len(self.columns))
        if self.reading:
            frame = self.reading.without_marks(frame, self.encoding, places)
        if list(places) == list(range(frame.shape[1])):
            values = frames.as_it_is(self.encoding, frame)
            if values is not None:
                return values
        return frames.encode(self.encoding, [frame.iloc[:, j] for j in places])

    def _is_encoded(self, table: np.ndarray) -> bool:
        """Whether an array's columns can be taken as the features."""
        if table.shape[1] != len(self.names):
            return False
        if all(column.kind == "number" and column.fill is None for column in self.encoding):
            return True
        if table.dtype.kind not in "biuf":
            return False
        if len(self.names) == len(self.columns):
            # Categories that are themselves numbers could be either, and count as the user's.
            for column in self.encoding:
                if any(_is_number(category) for category in column.categories):
                    return False
        flags = table[:, [j for j, (c, part) in enumerate(self.parts) if c.is_indicator(part)]]
        return bool(((flags == 0) | (flags == 1)).all())

    def _check_width(self, width: int) -> None:
        if width != len(self.columns):
            raise InputError(
                f"X has {width} columns, but the model was trained on {len(self.columns)}: "
                f"{_some(self.columns)}."
            )

    def _places(self, frame: Any) -> Iterable[int]:
        """Where each of our columns is in a DataFrame."""
        given = [str(name) for name in frame.columns]
        counts = Counter(given)
        absent = [name for name in self.columns if name not in counts]
        if absent and not self.named:
            self._check_width(len(given))
            return range(len(given))
        if absent:
            raise lacking("X", absent, given)
        for name in self.columns:
            if counts[name] > 1:
                raise InputError(f"Two columns of X are named {name!r}. Rename or drop one.")
        place = {name: j for j, name in enumerate(given)}
        return [place[name] for name in self.columns]

    def describe(self, split: Split, side: int = POSITIVE) -> str:
        """The condition under which a sample takes this side, in the user's names and units."""
        if split.is_constant:
            return "always" if side == split.constant_side else "never"
        if len(split.features) > 1:
            return self._describe_sum(split, side)
        column, part = self.parts[split.features[0]]
        if split.weights[0] < 0:
            split, side = split.flipped(), 1 - side
        return column.condition(part, split.threshold / split.weights[0], side == POSITIVE)

    def _describe_sum(self, split: Split, side: int) -> str:
        parts = [self.parts[j] for j in split.features]
        ranges = [(0.0, 1.0) if c.is_indicator(part) else (c.low, c.high) for c, part in parts]
        sizes = [max(-low, high) for low, high in ranges]
        spread = sum(abs(w) * (high - low) for w, (low, high) in zip(split.weights, ranges))
        exact = [*split.weights, split.threshold]
        # Columns far from zero, such as years, magnify the rounding of their weights.
        for digits in range(4, 18):
            short = [float(f"{value:.{digits}g}") for value in exact]
            shift = sum(abs(a - b) * size for a, b, size in zip(short, exact, [*sizes, 1.0]))
            if shift <= spread / 1000 or (not spread and digits >= 6) or not math.isfinite(shift):
                break

        text = ""
        for weight, (column, part) in zip(short, parts):
            factor = "" if abs(weight) == 1 else f"{plain(abs(weight))} "
            sign = (" - " if weight < 0 else " + ") if text else "-" * (weight < 0)
            text += f"{sign}{factor}{column.term(part)}"
        return f"{text} {'>=' if side == POSITIVE else '<'} {plain(short[-1])}"


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return text in ("True", "False")
    return True


def lacking(table: str, absent: Sequence[str], given: Iterable[str]) -> InputError:
    """The error for a table without some of a model's columns."""
    return InputError(
        f"{table} lacks the column{'s' * (len(absent) > 1)} {_some(absent)}. Columns are matched "
        f"by name, and it has {_some(given)}."
    )


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(map(repr, listed[:10])) + ", ..." * (len(listed) > 10)
