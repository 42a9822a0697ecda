"""Labels in JSON. Text, numbers and truth values stand as they are; other types carry a tag."""

from __future__ import annotations

import datetime
import math
import re
import warnings
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np


def _interval(parts: list[Any]) -> Any:
    import pandas as pd

    return pd.Interval(*parts)


def _fraction(text: str) -> Fraction:
    if not re.fullmatch(r"-?[0-9]+(/[0-9]+)?", text):  # an exponent could ask for any memory
        raise ValueError(f"{text!r} is not a fraction")
    return Fraction(text)


#: tag: (type, to text, from text). A subclass comes before its base.
_AS_TEXT: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "float": (float, repr, float),
    "complex": (complex, repr, complex),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "fraction": (Fraction, str, _fraction),
    "datetime": (datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "time": (datetime.time, datetime.time.isoformat, datetime.time.fromisoformat),
}
_FROM_PARTS: dict[str, Callable[[list[Any]], Any]] = {
    "tuple": tuple,
    "timedelta": lambda parts: datetime.timedelta(*parts),
    "interval": _interval,
}


def label_to_json(label: Any) -> Any:
    """A JSON value for a label. A type that only code could rebuild is stored as its text."""
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, int | str) or (isinstance(label, float) and math.isfinite(label)):
        return label
    for tag, (kind, to_text, _) in _AS_TEXT.items():
        if isinstance(label, kind):
            return {tag: to_text(label)}
    if isinstance(label, tuple):
        return {"tuple": [label_to_json(part) for part in label]}
    if isinstance(label, datetime.timedelta):
        return {"timedelta": [label.days, label.seconds, label.microseconds]}
    if type(label).__name__ == "Interval" and type(label).__module__.startswith("pandas"):
        parts = (label.left, label.right, label.closed)
        if not isinstance(label.left, datetime.datetime | datetime.timedelta):
            return {"interval": [label_to_json(part) for part in parts]}
    warnings.warn(
        f"Labels of type {type(label).__name__} are saved as text, and the loaded model predicts "
        "that text. Use pickle to keep the objects.",
        stacklevel=2,
    )
    return str(label)


def label_from_json(value: Any) -> Any:
    """The label that `label_to_json` stored."""
    if isinstance(value, int | float | str):
        return value
    ((tag, content),) = value.items()
    if tag in _FROM_PARTS:
        return _FROM_PARTS[tag]([label_from_json(part) for part in content])
    return _AS_TEXT[tag][2](content)
