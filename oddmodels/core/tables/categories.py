"""Matching the values of a column to the categories that training showed."""

from __future__ import annotations

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Sequence
from numbers import Real
from typing import Any

from oddmodels.core.tables.column import Column

TRUTH = {"true": "1", "yes": "1", "1": "1", "false": "0", "no": "0", "0": "0"}
_WHOLE = re.compile(r"\+?(-?)0*([0-9]+?)(?:\.0*)?")


class UnseenCategoryWarning(UserWarning):
    """A column holds a category that training did not show."""


def category_text(value: Any) -> str:
    """Categories are matched by text. A gap makes pandas turn 1 into 1.0, so both are "1"."""
    if isinstance(value, Real) and not isinstance(value, int) and float(value).is_integer():
        return str(int(value))  # type: ignore[call-overload]
    return str(value)


def meant(column: Column, values: Sequence[Any]) -> list[str | None]:
    """
    For each value, the category of the column that it stands for; None for a new one.

    That is the category with the same text, or else the only one that differs just in case, in
    spaces, or in how it writes a whole number or a truth value.
    """
    texts, known = list(map(category_text, values)), set(column.categories)
    if known.issuperset(texts):
        return list(texts)
    # "no" is false only where all categories are truth values: among countries it is Norway.
    is_truth = all(_folded(category) in TRUTH for category in known)

    def key(text: str) -> str:
        return TRUTH.get(_folded(text), text) if is_truth else _folded(text)

    alike = Counter(map(key, known))
    only = {key(category): category for category in known if alike[key(category)] == 1}
    return [text if text in known else only.get(key(text)) for text in texts]


def _folded(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", text).casefold().split())
    return "".join(whole.groups()) if (whole := _WHOLE.fullmatch(text)) else text


def warn_of_unseen(column: Column, values: Sequence[Any]) -> None:
    """Name the new categories, and say where they go."""
    shown = ", ".join(f"{category_text(value)!r:.60}" for value in values[:5])
    fate = "count as its median" if column.kind == "ordered" else "match none of its categories"
    warnings.warn(
        f"Column {column.name!r} holds values that training did not show: "
        f"{shown}{', ...' * (len(values) > 5)}. They {fate}.",
        UnseenCategoryWarning,
        stacklevel=2,
    )
