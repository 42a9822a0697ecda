"""Numbers, lists and tables as users type them. In every field, -99,9 is one number."""

from __future__ import annotations

import contextlib
import re
from typing import Any

_DECIMAL_COMMA = r"[-+]?\d+,\d+"
_THOUSANDS = r"[-+]?[1-9]\d{0,2}(?:(?:,\d{3})+(?:\.\d+)?|(?:\.\d{3})+,\d+)"
_ITEM = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|((?:[^,;]|(?<=\d),(?=\d))+))\s*(?:[,;]|$)""")
_NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_PAIR = re.compile(rf"\s*([^=]+?)\s*[=:]\s*({_NUMBER})(?:\s*[,;]\s*|\s+|$)")


def with_point(text: str) -> str:
    """A decimal comma as a point. 1,000 may be a thousand, so it is left to be refused."""
    is_decimal = re.fullmatch(_DECIMAL_COMMA, text.strip())
    return text.replace(",", ".") if is_decimal and not re.match(_THOUSANDS + "$", text) else text


def value_of(text: str) -> Any:
    """The number that a field holds, or else its text, for the library to accept or explain."""
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(with_point(text))
    return text


def items_of(text: str) -> list[str]:
    """The items between commas or semicolons. A number, or text in quotes, may hold a comma."""
    items: list[str] = []
    for double, single, bare in _ITEM.findall(text):
        is_one = not bare or re.fullmatch(f"{_DECIMAL_COMMA}|{_THOUSANDS}", bare.strip())
        items += [double or single or bare] if is_one else bare.split(",")
    return [item.strip() for item in items if item.strip()]


def table_of(text: str) -> dict[str, Any] | None:
    """The names and numbers of ``a=0.5, b=2`` or ``{"a": 0.5}``; None for any other text."""
    text = text.strip().removeprefix("{").removesuffix("}").strip()
    table, at = {}, 0
    while pair := _PAIR.match(text, at):
        table[pair[1].strip("\"'")], at = value_of(pair[2]), pair.end()
    return table if table and at == len(text) else None
