"""Taking the target out of a table."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from formulations.core.tables.labels import looks_continuous
from formulations.errors import InputError
from oddmodels.data.dataset import Dataset
from oddmodels.data.files.formats import Source, content_of
from oddmodels.data.files.grid import CellGrid, some_lines
from oddmodels.data.files.numbers import is_missing, number
from oddmodels.data.files.options import ReaderOptions
from oddmodels.data.files.roles import Roles
from oddmodels.data.files.table import (
    id_warnings,
    name_of,
    names_of,
    naming,
    open_table,
    with_types,
)

_TARGETS = {"classes": "label", "decisions": "outcome", "values": "value"}


def from_file(source: Source, roles: Roles, options: ReaderOptions) -> Dataset:
    """Read a file of training data."""
    notes: list[str] = []
    with naming(source, options):
        table = open_table(content_of(source), options, notes)
        dataset = _separate(table, name_of(source, options), roles, options, notes)
        is_libsvm = not isinstance(table, CellGrid) and "libsvm" in table.attrs
        headed = not isinstance(table, CellGrid) or table.has_header
        if roles.task == "classes":
            notes += _doubts(dataset.X, dataset.y, roles.target is not None or is_libsvm, headed)
        notes += id_warnings(dataset.X)
    weights = None
    if isinstance(table, CellGrid) and table.weights:
        weights = np.array([table.weights.get(line, 1.0) for line in table.lines])
        notes.append("The rows have weights. In Python, pass the set's weights as sample_weight.")
    return replace(dataset, notes=tuple(notes), weights=weights)


def from_frame(frame: pd.DataFrame, name: str, roles: Roles, options: ReaderOptions) -> Dataset:
    """Separate a table that needs no reading."""
    notes: list[str] = []
    return replace(_separate(frame, name, roles, options, notes), notes=tuple(notes))


def _separate(
    table: CellGrid | pd.DataFrame,
    name: str,
    roles: Roles,
    options: ReaderOptions,
    notes: list[str],
) -> Dataset:
    names = names_of(table)
    at = roles.places(names)
    if not (len(table.rows) if isinstance(table, CellGrid) else len(table)):
        raise InputError("The table has a header but no rows. Give at least one labelled row.")
    labels = at["the target"] if roles.task == "classes" else at["the treatment"]
    for role, word in (("the target", _TARGETS[str(roles.task)]), ("the treatment", "treatment")):
        for j in at[role]:
            guessed = role == "the target" and roles.target is None
            table = _without_gaps(table, j, j in labels, word, guessed, options, notes)
    X = with_types(table, at["dropped"], options, target=next(iter(labels), None))

    def taken(role: str) -> list[pd.Series]:
        return [X.pop(names[j]) if j in labels else _numbers(X.pop(names[j])) for j in at[role]]

    dataset = partial(Dataset, name=name, layout=tuple(names), task=str(roles.task))
    if at["a cost"]:
        costs = pd.concat(taken("a cost"), axis=1)
        cheapest = pd.Series(costs.columns[costs.to_numpy().argmin(axis=1)], name="decision")
        return dataset(X, cheapest, costs=costs)
    known = {part: c for part in ("treatment", "propensity") for c in taken(f"the {part}")}
    return dataset(X, *taken("the target"), **known)


def _without_gaps(
    table: CellGrid | pd.DataFrame,
    j: int,
    is_label: bool,
    word: str,
    guessed: bool,
    options: ReaderOptions,
    notes: list[str],
) -> CellGrid | pd.DataFrame:
    """Leave out the rows that have no value in column `j`. A label may be a word like "none"."""
    name = names_of(table)[j]
    if isinstance(table, CellGrid):
        rows, blank = len(table.rows), table.blank | set(options.missing)
        if not is_label:
            blank |= set(filter(is_missing, set(table.column(j))))
        lacking = [line for line, row in zip(table.lines, table.rows) if row[j] in blank]
        where = some_lines(lacking)
        if lacking:
            table.keep_rows([i for i, row in enumerate(table.rows) if row[j] not in blank])
    else:
        rows, absent = len(table), table.iloc[:, j].isna()
        lacking = table.index[absent].tolist()
        where = some_lines(lacking).replace("line", "row")
        table = table[~absent].reset_index(drop=True)
    if len(lacking) == rows:
        role = "treatment" if word == "treatment" else "target"
        raise InputError(f"The {role} column {name!r} is empty. Choose another with --{role}.")
    if lacking:
        hint = " If that is not the target, give --target." * guessed
        notes.append(f"Warning: left out {where}, where the {word} {name!r} is missing.{hint}")
    return table


def _numbers(column: pd.Series) -> pd.Series:
    """A column that must hold a finite number in every row."""
    cells = column if column.dtype.kind in "biuf" else column.astype(str).map(number)
    values = cells.astype(np.float64)
    for i in np.flatnonzero(~np.isfinite(values))[:1]:
        found = "no value" if pd.isna(column.iloc[i]) else repr(str(column.iloc[i])[:60])
        raise InputError(
            f"Column {column.name!r} must hold numbers, but data row {i + 1} has {found}. "
            "Correct it, with 1 for yes and 0 for no, or choose another column."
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
    if numeric and len(values) > 1 and (marks := [text for text in labels if is_missing(text)]):
        return [f"Warning: {marks[0]!r} counts as a class. If it is none, give it to --missing."]
    first, texts = X.iloc[:, 0], [name for name, column in X.items() if column.dtype.kind == "O"]
    lone_text = numeric and texts == [first.name]
    # Without a header, nothing says on which side the label is.
    could_be = not headed and first.name == "x0" and first.dtype.kind != "f"
    if not chosen and 1 < first.nunique() <= (30 if lone_text else 10 if could_be else 0):
        return [f"The target is the last column. If it is {first.name!r}, give --target 0."]
    return []
