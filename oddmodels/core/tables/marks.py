"""The texts with which programs mark a missing number."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Number
from typing import Any

import numpy as np

MARKS = {"", "?", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "\\n"}


def is_mark(value: Any) -> bool:
    """Whether this text, among numbers, says that a value is missing."""
    return isinstance(value, str) and value.strip().lower() in MARKS


def marks_among_numbers(values: Sequence[Any]) -> list[int]:
    """The positions of the marks, if all other values are numbers or truth values, even as text."""
    marks = [k for k, value in enumerate(values) if is_mark(value)]
    others = [value for value in values if not is_mark(value)]
    return marks if marks and others and all(map(_is_number_or_truth, others)) else []


def _is_number_or_truth(value: Any) -> bool:
    if not isinstance(value, str):
        return isinstance(value, Number | np.bool_)
    try:
        float(value)
    except ValueError:
        return value.strip().lower() in ("true", "false")
    return True
