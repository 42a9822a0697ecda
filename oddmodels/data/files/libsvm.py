"""LIBSVM files, in which a line is a label and then ``index:value`` for each value but 0."""

from __future__ import annotations

import io
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from oddmodels.core import Schema
from oddmodels.core.tables.matrix import as_table
from oddmodels.data.files.grid import some_lines
from oddmodels.data.files.unpacking import BYTES_PER_VALUE, check_size
from oddmodels.errors import InputError

MAX_INDEX = 100_000

_LABEL = r"(?:[-+.\d]+(?:[eE][-+]?\d+|(?:,\d+)*)|[^\W\d][^\s,;|:]*)"
# A lone pair must be a plain number, or a CSV row such as "Mon 12:30,1" would pass for one.
_ROW = re.compile(
    rf"(?:{_LABEL}\s+)?(?:qid:\d+\s+)?\d+:(?:[-+.\deE]+|[^\s:;|]+(?:\s+\d+:[^\s:;|]+)+)"
)


def _lines(text: str) -> list[tuple[int, str]]:
    bare = (line.partition("#")[0].strip() for line in text.split("\n"))
    return [(n, line) for n, line in enumerate(bare, start=1) if line]


def _titles(lines: list[tuple[int, str]]) -> int:
    """How many lines of words come first. A label alone is a row of zeros."""
    rows = (i for i, (_, line) in enumerate(lines) if _ROW.fullmatch(line))
    above = lines[: next(rows, 0)]
    return max((i + 1 for i, (_, line) in enumerate(above) if _is_title(line)), default=0)


def _is_title(line: str) -> bool:
    return " " in line.expandtabs() and not re.search(r"\s\d+:\S+(\s+\d+:|$)|^[-+\d]", line)


def is_libsvm(text: str) -> bool:
    """Whether most lines have the form, and are not times of day under a header."""
    lines = _lines(text[:1_000_000])[:200]
    rows = [line for _, line in lines if "," in line or not re.fullmatch(_LABEL, line)]
    if sum(bool(_ROW.fullmatch(line)) for line in rows) <= len(rows) / 2:
        return False
    times = all(re.fullmatch(r"(\S+\s+)?(\d\d?:[0-5]\d\s*)+", line) for line in rows[1:])
    return not times or ":" in lines[0][1] or bool(re.fullmatch(r"[-+.\d]+", lines[0][1]))


def read_libsvm(text: str, limit: int, notes: list[str]) -> pd.DataFrame:
    """The columns f1, f2, ..., named by their indices, and the labels as y."""
    lines = _lines(text)
    notes.append("Read as LIBSVM, so the columns are f1, f2, ... and y; --sep overrides that.")
    if skipped := _titles(lines):
        notes.append(f"Skipped {some_lines([n for n, _ in lines[:skipped]])} above the table.")
    labels, rows = [], {}
    for n, line in lines[skipped:]:
        first = line.split(maxsplit=1)[0]
        labels.append(None if ":" in first or first == "?" else first)
        rows[n] = "0 " + (line if ":" in first else line[len(first) :]).replace(":?", ":nan")
    matrix = _parsed(rows)
    check_size(matrix.shape[0] * matrix.shape[1] * BYTES_PER_VALUE, limit)
    start = 0 if 0 in matrix.indices else 1
    names = [f"f{j}" for j in range(start, matrix.shape[1])]
    frame = pd.DataFrame(as_table(matrix[:, start:]), columns=names, copy=False)
    frame["y"] = pd.Series(labels)
    with suppress(ValueError):  # the format has numbers for labels, but words are clear too
        frame["y"] = pd.to_numeric(frame["y"])
        frame["y"] = frame["y"].convert_dtypes() if None in labels else frame["y"]
    frame.attrs["libsvm"] = True
    return frame


def _parsed(rows: dict[int, str]) -> Any:
    """The sparse matrix of these lines. scikit-learn names no line, so halving finds a bad one."""
    from sklearn.datasets import load_svmlight_file

    with suppress(ValueError, OverflowError):
        content = io.BytesIO("\n".join(rows.values()).encode())
        matrix = load_svmlight_file(content, zero_based=True)[0]
        if matrix.shape[1] <= MAX_INDEX + 1 and not np.isinf(matrix.data).any():
            return matrix
    items = list(rows.items())
    if len(items) > 1:
        _parsed(dict(items[: len(items) // 2]))
        _parsed(dict(items[len(items) // 2 :]))
    raise InputError(
        f"Line {items[0][0]} is not LIBSVM. Write a label and then pairs such as 3:0.5, with "
        f"finite values and rising indices up to {MAX_INDEX:,}."
    )


def as_in_training(frame: pd.DataFrame, schema: Schema, notes: list[str]) -> pd.DataFrame:
    """A model's columns from a LIBSVM table, which lacks those that are 0 throughout."""
    frame, names = frame.drop(columns="y"), list(schema.columns)
    if not all(re.fullmatch(r"f\d+", name) for name in names):
        start = 0 if "f0" in frame else 1
        names = [f"f{start + j}" for j in range(len(names))]
        notes.append(f"Took index {start} as the model's first column, {schema.columns[0]!r}.")
        if frame.shape[1] > len(names):
            raise InputError(
                f"The file has indices up to {frame.columns[-1][1:]}, but the model has "
                f"{len(names)} columns. Give a file with the columns of training."
            )
    elif len(unseen := frame.columns.difference([*names, *schema.layout], sort=False)):
        notes.append(f"Warning: ignored the columns that training lacked, such as {unseen[0]}.")
    return frame.reindex(columns=names, fill_value=0.0).set_axis(schema.columns, axis=1)
