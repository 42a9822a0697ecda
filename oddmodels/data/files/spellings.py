"""The several ways in which one category is typed."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Mapping

from oddmodels.core.tables.column import Column
from oddmodels.data.files.numbers import is_missing, number

#: The quotation marks and dashes that a word processor puts in place of the typed ones.
_TYPESET = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).translate(_TYPESET)
    return " ".join(text.casefold().rstrip(".").split())


def unified(
    counts: Mapping[str, int], name: str, declared: bool, notes: list[str]
) -> dict[str, str]:
    """
    For each cell, the commonest spelling of its word, unless the categories are `declared`.

    Codes such as Aa and AA may differ by their case alone, so they stay apart.
    """
    texts = {cell: unicodedata.normalize("NFC", cell) for cell in counts}
    commonest: dict[str, str] = {}
    said = set()
    for cell in sorted(counts, key=lambda cell: -counts[cell]):
        text, key = texts[cell], _plain(cell)
        if (other := commonest.setdefault(key, text)) == text:
            continue
        both = f"column {name!r} holds both {other!r} and {text!r}"
        if is_word := not declared and _is_word(key, text, other):
            texts[cell] = other
        if is_word not in said:
            said.add(is_word)
            notes.append(
                f"The {both}, which count as one value; --categorical keeps them apart."
                if is_word
                else f"Warning: {both}, which count as different values."
            )
    return texts


def _is_word(key: str, *texts: str) -> bool:
    if len({text.translate(_TYPESET).rstrip(".") for text in texts}) == 1:
        return True
    is_code = (len(key) < 3 and key != "no") or any(map(str.isdigit, key))
    words = [word for text in texts for word in text.split()]
    return not is_code and all(w in (w.lower(), w.upper(), w.capitalize()) for w in words)


def as_in_training(cells: Iterable[str], column: Column, decimal: str) -> dict[str, str | None]:
    """Each cell as the category that it spells, as None if it is missing, or else as it is."""
    known, spelt = set(column.categories), dict[str | float, list[str]]()
    for category in column.categories:
        value = number(category, decimal)
        spelt.setdefault(_plain(category) if value is None else value, []).append(category)
    meaning: dict[str, str | None] = {}
    for cell in filter(None, cells):
        text, value = unicodedata.normalize("NFC", cell), number(cell, decimal)
        alike = spelt.get(_plain(cell) if value is None else value, [])
        if cell in known or text in known:
            meaning[cell] = cell if cell in known else text
        elif len(alike) == 1:
            meaning[cell] = alike[0]
        else:
            meaning[cell] = None if is_missing(cell) else text
    return meaning
