"""The samples of a problem: their features, labels, weights and attributes."""

from __future__ import annotations

import copy
from functools import cached_property
from typing import Any, Self

import numpy as np

from oddmodels.core.class_numbers import ClassNumber, ClassNumbers
from oddmodels.core.schema import Schema
from oddmodels.core.tables.containers import as_column, index_of, require_same_order
from oddmodels.core.tables.labels import label_array, position
from oddmodels.core.tables.reading import origin_of
from oddmodels.core.tables.training import as_given, training_table
from oddmodels.errors import InputError, unknown


class Samples:
    """The part of `Problem` that holds the data. Its attributes are described there."""

    X: np.ndarray
    sample_weight: np.ndarray
    schema: Schema
    classes: tuple[Any, ...]
    task: str = "classes"
    _table: Any
    _attributes: dict[str, np.ndarray]
    #: The labels of all samples, those of weight 0 too, and each sample's position among them.
    _given_labels: tuple[tuple[Any, ...], np.ndarray]

    def _set_features(self, X: Any, sample_weight: Any) -> None:
        columns, self.X, self._table, self.sample_weight = training_table(X, sample_weight)
        self.schema = Schema.of(columns, named=self._table is not None, **origin_of(X))
        if self.X.shape[1] == 0:
            raise InputError("The data has no feature columns. Give at least one.")
        self.X.flags.writeable = False

    def _set_weights(self, sample_weight: Any) -> None:
        """Weights decide the categories, the fills and the classes, so those are learnt anew."""
        schema = self.schema
        self._set_features(as_given(schema.encoding, self.X, self._table), sample_weight)
        self.schema = schema.with_columns(self.schema.encoding)
        if self.task == "classes":
            self._set_labels(*self._given_labels)

    def _set_labels(self, labels: tuple[Any, ...], positions: np.ndarray) -> None:
        """The classes are the labels of the samples that have a weight."""
        self._given_labels = labels, positions
        self._require_length(positions, "y")
        present = np.bincount(positions, self.sample_weight) > 0
        self.classes = tuple(label for label, kept in zip(labels, present) if kept)
        self._set_y(positions if present.all() else (present.cumsum() - 1).clip(0)[positions], "y")

    def _set_y(self, y: np.ndarray, source: str) -> None:
        self._require_length(y, source)
        y.flags.writeable = False
        self.y = ClassNumbers.of(y) if self.task == "classes" else y

    def _require_length(self, values: np.ndarray, source: str) -> None:
        if len(self.X) != len(values):
            raise InputError(
                f"X has {len(self.X)} rows but {source} has {len(values)}. They must match."
            )

    def keep_samples(self, kept: np.ndarray) -> None:
        """On a fresh copy, keep only the samples of this mask. The encoding stays as it is."""
        y, self.X, self.sample_weight = self.y, self.X[kept], self.sample_weight[kept]
        self.X.flags.writeable = self.sample_weight.flags.writeable = False
        self._set_y(np.asarray(y)[kept], "y")
        self._table = None if self._table is None else self._table.iloc[kept]
        self._attributes = {name: column[kept] for name, column in self._attributes.items()}
        if self.task == "classes":
            self._given_labels = self.classes, np.asarray(self.y)

    @cached_property
    def y(self) -> np.ndarray:
        """
        Each sample's position in `classes`. For its label, see `labels`.

        After `from_costs` it is the sample's cheapest decision, which guides the searches. That is
        no true label, so rules and objectives may not read it.
        """
        raise self._no_labels()  # reached only on the copy that `as_stated` makes

    @property
    def labels(self) -> np.ndarray:
        """
        Each sample's true label, as in ``t.predicts[i, problem.labels[i]]``.

        A label that only samples of weight 0 have is no class, and some class stands in for it.
        """
        if self.task != "classes":
            raise self._no_labels()
        # A rule reads this once for each sample, and copies of a problem may get another y.
        if vars(self).get("_labels", (None,))[0] is not self.y:
            self._labels = self.y, label_array(self.classes)[self.y]
        return self._labels[1]

    def as_stated(self) -> Self:
        """The problem as rules and objectives see it: with no `y` unless that is a true label."""
        if self.task == "classes":
            return self
        stated = copy.copy(self)
        vars(stated).pop("y", None)
        return stated

    def _no_labels(self) -> InputError:
        return InputError(
            f"it needs each row's true class, and a problem of {self.task} has none. "
            "Use one that reads only the predictions, such as the rule max_share."
        )

    @property
    def rows(self) -> range:
        """The positions of all samples, whatever their weight."""
        return range(len(self.X))

    @property
    def features(self) -> range:
        """The indices of the encoded features."""
        return range(self.X.shape[1])

    def positions(self, samples: Any) -> np.ndarray:
        """The positions of some samples, given by their positions or by a mask."""
        if isinstance(samples, range):
            samples = np.arange(samples.start, samples.stop, samples.step)
        chosen = np.asarray(samples if hasattr(samples, "dtype") else list(samples))
        if chosen.dtype == bool:
            return np.flatnonzero(self.per_sample(samples, "A mask"))
        is_whole = chosen.ndim == 1 and chosen.dtype.kind in "iu"
        if chosen.size and not (is_whole and chosen.min() >= 0 and chosen.max() < len(self.X)):
            raise InputError(f"Give samples by positions from 0 to {len(self.X) - 1}, or a mask.")
        return chosen.astype(np.intp, copy=False)

    def count(self, samples: Any = None) -> float:
        """The total weight of the samples at these positions or in this mask; by default of all."""
        chosen = slice(None) if samples is None else self.positions(samples)
        return float(self.sample_weight[chosen].sum())

    def class_index(self, label: Any) -> int:
        """
        The position of a label in `classes`. A number and its text name the same label.

        An item of `y` is a position already.
        """
        if isinstance(label, ClassNumber):
            return int(label)
        if (found := position(label, self.classes)) is None:
            raise InputError(unknown("label", label, self.classes))
        return found

    def rows_of(self, label: Any) -> list[int]:
        """The samples whose true class is `label`, without those of weight 0."""
        if self.task != "classes":
            raise self._no_labels()
        is_member = self.y == self.class_index(label)
        return np.flatnonzero(is_member & (self.sample_weight > 0)).tolist()

    def column(self, name: str | int) -> np.ndarray:
        """The values, as given, of an attribute or of a column of X by name or position."""
        if name in self._attributes:
            return self._attributes[str(name)]
        table, names = self._table, self.schema.columns
        if name not in names and not (isinstance(name, int) and 0 <= name < len(names)):
            raise InputError(unknown("column", name, [*self._attributes, *names]))
        name = name if isinstance(name, str) else names[name]
        if table is None or name not in (kept := list(map(str, table.columns))):
            return self.X[:, self.schema.features_of(name)[0]]
        return np.asarray(table.iloc[:, kept.index(name)])

    def per_sample(self, values: Any, name: str) -> np.ndarray:
        """A column of any library as a new array, checked to line up with the samples."""
        require_same_order({"X": index_of(self._table), name: index_of(values)})
        column = np.array(as_column(values))
        if column.shape != (len(self.X),):
            raise InputError(f"{name} must have one value for each of the {len(self.X)} rows.")
        return column
