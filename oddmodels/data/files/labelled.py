"""Taking the target out of a table."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from oddmodels.core.tables.labels import looks_continuous
from oddmodels.core.tables.reading import attach_origin
from oddmodels.core.tables.weights import given_weights
from oddmodels.data.dataset import Dataset
from oddmodels.data.files.grid import CellGrid, some_lines
from oddmodels.data.files.marks import marks_among_labels
from oddmodels.data.files.numbers import is_missing, number
from oddmodels.data.files.options import ReaderOptions
from oddmodels.data.files.roles import Roles
from oddmodels.data.files.table import Table, id_warnings, name_of, naming
from oddmodels.data.files.unpacking import Source
from oddmodels.errors import InputError

_TARGETS = {"classes": "label", "decisions": "outcome", "values": "value"}


def from_file(source: Source, roles: Roles, options: ReaderOptions) -> Dataset:
    """Read a file of training data."""
    with naming(source, options):
        table = Table.open(source, options)
        dataset, notes = _separate(table, name_of(source, options), roles), table.notes
        chosen = roles.target is not None or table.is_libsvm
        if roles.task == "classes":
            notes += _doubts(dataset.X, dataset.y, chosen, table.has_header)
        notes += id_warnings(dataset.X)
    labels = dataset.y if dataset.treatment is None else dataset.treatment
    attach_origin(dataset.X, table.reading(), dataset.layout, str(labels.name))
    weights, cells = dataset.weights, table.cells
    if isinstance(cells, CellGrid) and cells.weights:
        if weights is not None:
            raise InputError("The file gives its rows weights already. Leave out --weights.")
        weights = np.array([cells.weights.get(line, 1.0) for line in cells.lines])
        notes.append("The samples have weights.")
    return replace(dataset, notes=tuple(notes), weights=weights)


def from_frame(frame: pd.DataFrame, name: str, roles: Roles, options: ReaderOptions) -> Dataset:
    """Separate a table that needs no reading."""
    table = Table(frame, options)
    return replace(_separate(table, name, roles), notes=tuple(table.notes))


def _separate(table: Table, name: str, roles: Roles) -> Dataset:
    names, at = table.names, roles.places(table)
    if not len(table):
        raise InputError(
            "The file has one line of names, and no samples below it. Add labelled samples; or if "
            "that line is a sample, give --header no."
        )
    labels = at["the target"] if roles.task == "classes" else at["the treatment"]
    kinds = table.kinds_without(set(at["dropped"]))
    declared = {j for j in labels if kinds[j] == "category"}
    table.settle(kinds | dict.fromkeys(labels, "label"))
    for role, word in (("the target", _TARGETS[str(roles.task)]), ("the treatment", "treatment")):
        for j in at[role]:
            absent = _absent(table, j, j in labels, j in declared)
            _leave_out(table, j, absent, word, guessed=word != "treatment" and roles.target is None)
    X = table.typed()
    for j in set(labels) - declared:
        X[names[j]] = _as_labels(X[names[j]], table)

    def taken(role: str) -> list[pd.Series]:
        return [X.pop(names[j]) if j in labels else _numbers(X.pop(names[j])) for j in at[role]]

    dataset = partial(Dataset, name=name, layout=tuple(names), task=str(roles.task))
    for weights in taken("the weight"):
        dataset = partial(dataset, weights=given_weights(weights, len(X)))
    if at["a cost"]:
        costs = pd.concat(taken("a cost"), axis=1)
        cheapest = pd.Series(costs.columns[costs.to_numpy().argmin(axis=1)], name="decision")
        return dataset(X, cheapest, costs=costs)
    known = {part: c for part in ("treatment", "propensity") for c in taken(f"the {part}")}
    return dataset(X, *taken("the target"), **known)


def _absent(table: Table, j: int, is_label: bool, declared: bool) -> np.ndarray:
    """Which samples have no value in column `j`. A label may be a word like "none"."""
    cells = table.cells
    if isinstance(cells, CellGrid):
        column = pd.Series(cells.column(j), dtype=object)
        texts, decimal = set(column), cells.decimals.get(j, ".")
        marks = {cell for cell in texts if cell in cells.blank or table.marks.hold(cell, decimal)}
    else:
        column = cells.iloc[:, j]
        if column.dtype.kind != "O":
            return column.isna().to_numpy()
        texts = {value for value in column if isinstance(value, str)}
        marks = {text for text in texts if not text.strip()}
    if not is_label:
        marks |= set(filter(is_missing, texts))
    elif not declared:
        marks |= marks_among_labels(texts - marks)
    return (column.isin(marks) | column.isna()).to_numpy()


def _leave_out(table: Table, j: int, absent: np.ndarray, word: str, guessed: bool) -> None:
    if not absent.any():
        return
    name, cells, lacking = table.names[j], table.cells, np.flatnonzero(absent).tolist()
    if absent.all():
        role = "treatment" if word == "treatment" else "target"
        hint = f" If each line only ends in a separator, that is --target {j - 1}."
        raise InputError(
            f"The {role} column {name!r} is empty. Choose another with --{role}."
            + hint * (guessed and not table.has_header)
        )
    if isinstance(cells, CellGrid):
        where = some_lines([cells.lines[i] for i in lacking])
        cells.keep_rows(np.flatnonzero(~absent).tolist())
    else:
        where = some_lines([i + 1 for i in lacking]).replace("line", "sample")
        table.cells = cells[~absent].reset_index(drop=True)
        table.cells.attrs["floats_for_codes"] = True  # a gap turns whole numbers into floats
    hint = " If that is not the target, give --target." * guessed
    table.notes.append(f"Warning: left out {where}, where the {word} {name!r} is missing.{hint}")


def _as_labels(labels: pd.Series, table: Table) -> pd.Series:
    """The labels, as whole numbers if only the format made them floats; and a doubt about NA."""
    if labels.dtype.kind == "f" and not isinstance(table.cells, CellGrid):
        whole = ((labels % 1 == 0) & (labels.abs() < 2**53)).all()
        if whole and "floats_for_codes" in table.cells.attrs:
            return labels.astype(np.int64)
    elif labels.dtype.kind == "O":
        for mark in sorted({"NA", "N/A", "n/a", "NULL"} & set(labels.astype(str)))[:1]:
            table.notes.append(
                f"Warning: {mark!r} counts as a value of {labels.name!r}, like the other words "
                "there. If it means no value, give it to --missing."
            )
    return labels


def _numbers(column: pd.Series) -> pd.Series:
    """A column that must hold a finite number in every row."""
    cells = column if column.dtype.kind in "biuf" else column.astype(str).map(number)
    values = cells.astype(np.float64)
    for i in np.flatnonzero(~np.isfinite(values))[:1]:
        found = "no value" if pd.isna(column.iloc[i]) else repr(str(column.iloc[i])[:60])
        hint = "" if pd.isna(column.iloc[i]) else ", with 1 for yes and 0 for no"
        raise InputError(
            f"Column {column.name!r} must hold numbers, but data row {i + 1} has {found}. "
            f"Correct it{hint}, or choose another column."
        )
    return values


def _doubts(X: pd.DataFrame, y: pd.Series, chosen: bool, headed: bool) -> list[str]:
    """Question a target that does not look like classes. Refuse it if nobody chose it."""
    labels = [str(label) for label in y.astype(str).unique()]
    values = [number(label) for label in labels if not is_missing(label)]
    numeric = None not in values
    if looks_continuous(values if numeric else labels, len(y)):
        fault = f"column {y.name!r} has {len(labels):,} different values in {len(y):,} rows"
        if not chosen:
            raise InputError(
                f"The last {fault}, so it does not look like classes. Choose the target with "
                "--target, by name or by position from 0. If it is a quantity, give --task values."
            )
        return [f"Warning: {fault}, and each becomes a class. For quantities, use regression."]
    first, texts = X.iloc[:, 0], [name for name, column in X.items() if column.dtype.kind == "O"]
    lone_text = numeric and texts == [first.name]
    # Without a header, nothing says on which side the label is.
    could_be = not headed and first.name == "x0" and first.dtype.kind != "f"
    if not chosen and 1 < first.nunique() <= (30 if lone_text else 10 if could_be else 0):
        return [f"The target is the last column. If it is {first.name!r}, give --target 0."]
    return []
