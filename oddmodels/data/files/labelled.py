"""Taking the target out of a table."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from formulations.core.tables.labels import looks_continuous
from formulations.errors import InputError
from oddmodels.data.dataset import Dataset
from oddmodels.data.files.formats import Source, content_of
from oddmodels.data.files.grid import Grid, some_lines
from oddmodels.data.files.numbers import is_missing, number
from oddmodels.data.files.options import ReaderOptions, position, positions
from oddmodels.data.files.table import (
    id_warnings,
    name_of,
    names_of,
    naming,
    open_table,
    with_types,
)


def from_file(
    source: Source, target: str | int | None, drop: Any, options: ReaderOptions
) -> Dataset:
    """Read a file of training data."""
    notes: list[str] = []
    with naming(source, options):
        table = open_table(content_of(source), options, notes)
        X, y, layout = _separate(table, target, drop, options, notes)
        chosen = target is not None or (not isinstance(table, Grid) and "libsvm" in table.attrs)
        headed = not isinstance(table, Grid) or table.has_header
        notes += _doubts(X, y, chosen, headed) + id_warnings(X)
    weights = None
    if isinstance(table, Grid) and table.weights:
        weights = np.array([table.weights.get(line, 1.0) for line in table.lines])
        notes.append("The rows have weights. In Python, pass the set's weights as sample_weight.")
    return Dataset(X, y, name_of(source, options), tuple(notes), layout, weights)


def from_frame(
    frame: pd.DataFrame, name: str, target: str | int | None, drop: Any, options: ReaderOptions
) -> Dataset:
    """Separate a table that is known to be clean."""
    X, y, layout = _separate(frame, target, drop, options, [])
    return Dataset(X, y, name, (), layout)


def _separate(
    table: Grid | pd.DataFrame,
    target: str | int | None,
    drop: Any,
    options: ReaderOptions,
    notes: list[str],
) -> tuple[pd.DataFrame, pd.Series, tuple[str, ...]]:
    names = names_of(table)
    dropped = positions(drop, names)
    kept = [j for j in range(len(names)) if j not in dropped]
    if len(kept) < 2:
        raise InputError(
            "The table needs a target and at least one other column. "
            + ("Drop fewer columns." if dropped else "If it has them, give --sep.")
        )
    j = kept[-1] if target is None else position(target, names)
    if j in dropped:
        raise InputError(f"Column {names[j]!r} cannot be both the target and dropped.")

    if isinstance(table, Grid):
        rows, blank = len(table.rows), table.blank | set(options.missing)
        lacking = [line for line, row in zip(table.lines, table.rows) if row[j] in blank]
        where = some_lines(lacking)
        if lacking:
            table.keep_rows([i for i, row in enumerate(table.rows) if row[j] not in blank])
    else:
        rows, absent = len(table), table.iloc[:, j].isna()
        lacking = table.index[absent].tolist()
        where = some_lines(lacking).replace("line", "row")
        table = table[~absent].reset_index(drop=True)
    if rows == 0:
        raise InputError("The table has a header but no rows. Give at least one labelled row.")
    if len(lacking) == rows:
        raise InputError(f"The target column {names[j]!r} is empty. Choose another with --target.")
    if lacking:
        hint = " If that is not the target, give --target." * (target is None)
        notes.append(f"Warning: left out {where}, where the label {names[j]!r} is missing.{hint}")

    X = with_types(table, dropped, options, target=j)
    return X, X.pop(names[j]), tuple(names)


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
                "--target, by name or by position from 0."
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
