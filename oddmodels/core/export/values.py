"""What exported code must know of columns and labels, to read them as `predict` does."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from oddmodels.core.tables.categories import TRUTH, meant
from oddmodels.core.tables.column import Column


class Spellings(NamedTuple):
    """
    How one value may be written.

    Attributes
    ----------
    texts
        With `loose`, case and outer spaces do not matter.
    loose
        False if the column has another category that differs only in those.
    """

    texts: tuple[str, ...]
    loose: bool


def spellings(column: Column) -> list[Spellings]:
    """For each of `column.categories`, or for false and true."""
    if column.kind == "boolean":
        words = ([word for word, digit in TRUTH.items() if digit == own] for own in "01")
        return [Spellings((*some, f"{k}.0"), True) for k, some in enumerate(words)]
    known, found = set(column.categories), []
    for category in column.categories:
        # Two spaces in front make a text that is no category itself, and matches loosely or not.
        short = category.lstrip("+0") or "0"
        forms = [category.strip(" "), short, f"{short}.0", *TRUTH, "0.0", "1.0"]
        probes = [f"  {form}" for form in forms]
        texts = [form for form, own in zip(forms, meant(column, probes)) if own == category]
        is_loose = forms[0] in texts and probes[0] not in known
        found.append(Spellings(tuple(dict.fromkeys(texts)) if is_loose else (category,), is_loose))
    return found


def listed_values(column: Column, part: int) -> tuple[list[float], float, float]:
    """A feature's value at each listed value of its column, at any other, and at a missing one."""
    if column.kind != "category":
        return list(map(float, range(column.levels))), column.fill or 0.0, column.fill or 0.0
    members, names = column.members(part), column.indicated
    ones = {names[k] for k in members if k < len(names)}
    return [float(c in ones) for c in column.categories], 0.0, float(len(names) in members)


def plain_label(label: Any) -> bool | int | float | str:
    """A label as a type that code can spell. Any other becomes its text."""
    label = label.item() if isinstance(label, np.number | np.bool_) else label
    for kind in (bool, int, float):
        if isinstance(label, kind) and (kind is not float or np.isfinite(label)):
            return kind(label)
    return str(label)
