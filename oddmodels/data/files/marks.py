"""The marks for no value: those that the user gives, and those that a label cannot be."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from oddmodels.data.files.numbers import is_missing, number
from oddmodels.errors import InputError

_FALSE = {"false", "f", "no", "n"}
_TRUTH = {"true", "t", "yes", "y", *_FALSE}
#: What programs write for no value, and nobody calls a class.
_NO_LABEL = re.compile(r"#(N/A|DIV/0!|VALUE!|NUM!|REF!)|<NA>|nan|NaN|NaT|\\N|\.")


@dataclass(frozen=True)
class Marks:
    """The user's marks. One that is a number stands for each spelling of it, such as -999.0."""

    texts: tuple[str, ...] = ()
    numbers: tuple[float, ...] = ()

    def with_given(self, texts: Collection[str], decimal: str) -> Marks:
        """These marks and some more, whose numbers have this decimal mark."""
        values = [number(text, decimal) for text in texts]
        numbers = [value for value in values if value is not None and math.isfinite(value)]
        return Marks(
            tuple(dict.fromkeys([*self.texts, *texts])),
            tuple(dict.fromkeys([*self.numbers, *numbers])),
        )

    def hold(self, cell: str, decimal: str) -> bool:
        """Whether a cell is one of the marks."""
        return cell in self.texts or (bool(self.numbers) and number(cell, decimal) in self.numbers)

    def masked(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A table with types, in which the marks are missing."""
        frame = frame.copy(deep=False)
        for j, (_, values) in enumerate(frame.items()) if self.texts else ():
            if values.dtype.kind in "iuf":
                # A column of 32-bit floats holds -99.9 less exactly than the mark does.
                marks = [*self.numbers, *(float(np.float32(mark)) for mark in self.numbers)]
                marked = values.astype(np.float64).isin(marks)
            else:
                texts = values.astype(str)
                marked = texts.isin([t for t in texts.dropna().unique() if self.hold(t, ".")])
            if marked.any():
                frame.isetitem(j, values.mask(marked))
        return frame


def separate_marks(given: Collection[str], cells: Collection[str]) -> list[str]:
    """The marks one by one. A comma parts two, unless it is within a number or within a cell."""
    marks = []
    for mark in map(str.strip, given):
        parts = [part.strip() for part in mark.split(",") if part.strip()]
        if len(parts) < 2 or mark in cells:
            marks.append(mark)
        elif number(mark) is None:
            marks += [mark, *parts]
        elif all(part in cells for part in parts):
            raise InputError(
                f"No cell holds the missing mark {mark!r}, but some hold {parts[0]!r} and "
                f"{parts[1]!r}. To mean several marks, give each its own --missing."
            )
        else:
            marks.append(mark)
    return marks


def marks_among_labels(labels: Collection[str]) -> set[str]:
    """The labels that mean no value. Among words, NA and None may be classes."""
    rest = [label for label in labels if not is_missing(label)]
    if not rest or not all(number(label) is not None or label.lower() in _TRUTH for label in rest):
        return set(filter(_NO_LABEL.fullmatch, labels))
    # Among the doses 10 and 20, or beside a lone "yes", these stand for the zero or the no.
    has_zero = any(number(label) == 0 or label.lower() in _FALSE for label in rest)
    zeros = () if has_zero else ("none", "-") if len(rest) == 1 else ("none",)
    return {label for label in labels if is_missing(label) and label.lower() not in zeros}
