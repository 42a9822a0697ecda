"""How a model's training file was read, and how that gets from the reader to the model."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from oddmodels.core.tables.column import Column

#: The key in a DataFrame's `attrs`, which pandas hands on to each selection and copy.
_ATTRIBUTE = "oddmodels_file"


@dataclass(frozen=True)
class Reading:
    """
    The conventions of a training file. They settle what a file to predict leaves open.

    Attributes
    ----------
    sep, encoding, sheet
        The separator, the encoding and the workbook's sheet, where the format has them.
    header
        Whether the file named its columns.
    remarks
        Whether it had a title, ruler or footer with as many cells as a sample.
    decimal, other_decimal
        The decimal mark, if the file showed one; and the columns that showed the other mark.
    dates
        For each column of dates with the year last, their form, such as "d/m/y" or "m-d-y".
    units
        For each column whose numbers had a unit, that unit, such as "kg" or "%". A workbook's
        percentages, which it stores as fractions, have the unit "share".
    missing, missing_numbers
        The texts that the user gave as marks for no value, and the numbers that they spell.
    """

    sep: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header: bool = True
    remarks: bool = False
    decimal: str | None = None
    other_decimal: tuple[str, ...] = ()
    dates: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    missing_numbers: tuple[float, ...] = ()

    def marks_in(self, column: Column) -> list[float]:
        """The numbers that mean a missing value in this column."""
        # Within the range of training, the number may be a value that the user computed.
        marks = self.missing_numbers if column.kind == "number" else ()
        return [mark for mark in marks if not column.low <= mark <= column.high]

    def without_marks(self, frame: Any, columns: Sequence[Column], places: Iterable[int]) -> Any:
        """A DataFrame, with these columns at these places, in which the marks are missing."""
        for column, j in zip(columns, places) if self.missing_numbers else ():
            marks = self.marks_in(column)
            if marks and (marked := frame.iloc[:, j].isin(marks)).any():
                frame = frame.copy(deep=False)
                frame.isetitem(j, frame.iloc[:, j].mask(marked))
        return frame


def attach_origin(frame: Any, reading: Reading, layout: Sequence[str], target: str | None) -> None:
    """Note on a DataFrame which file it came from, for any model that is trained on it."""
    # One text, since pandas copies `attrs` deeply at every step and writes them to Parquet.
    origin = {"reading": asdict(reading), "layout": layout, "target": target}
    frame.attrs[_ATTRIBUTE] = json.dumps(origin)


def origin_of(X: Any) -> dict[str, Any]:
    """What `attach_origin` noted, as arguments of `Schema`; nothing for any other table."""
    attrs = getattr(X, "attrs", None)
    if not isinstance(attrs, dict) or _ATTRIBUTE not in attrs:
        return {}
    origin = json.loads(attrs[_ATTRIBUTE])
    parts: dict[str, Any] = origin["reading"]
    parts |= {key: tuple(value) for key, value in parts.items() if isinstance(value, list)}
    return origin | {"reading": Reading(**parts), "layout": tuple(origin["layout"])}
