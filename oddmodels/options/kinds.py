"""The kinds of value that an option may take."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Number, Real
from typing import Any

from oddmodels.data.files.options import ReaderOptions, header_setting
from oddmodels.options.toml import inline_table


def _same(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Kind:
    """
    What an option's values look like.

    Attributes
    ----------
    words
        Completes "... must be".
    accepts, standard
        Whether a value is legal, and its standard form, in which 1 and 1.0 are the same.
    from_text
        Reads a flag's argument or a text box.
    lists
        How many levels of lists one value may have. In a grid, one level more is an axis.
    repeatable
        Whether the value is a list whose items are given one by one.
    choices
        All values, if they are few.
    """

    words: str
    accepts: Callable[[Any], Any]
    standard: Callable[[Any], Any] = _same
    from_text: Callable[[str], Any] = _same
    lists: int = 0
    repeatable: bool = False
    choices: tuple[Any, ...] = ()


def number(words: str, holds: Callable[[Any], bool], whole: bool = False) -> Kind:
    """A number for which a condition holds."""
    family, convert = (Integral, int) if whole else (Real, float)

    def accepts(value: Any) -> bool:
        return isinstance(value, family) and not isinstance(value, bool) and holds(value)

    return Kind(words, accepts, convert, convert)


def whole(least: int, most: int | None = None) -> Kind:
    """A whole number in a range."""
    words = f"of at least {least}" if most is None else f"from {least} to {most}"
    return number(
        f"a whole number {words}", lambda v: least <= v and (most is None or v <= most), whole=True
    )


def one_of(*choices: str) -> Kind:
    """One of a few words."""
    words = " or ".join(map(repr, choices))
    return Kind(words, lambda v: isinstance(v, str) and v in choices, choices=choices)


def several(item: Kind, words: str) -> Kind:
    """A list. One item alone stands for a list of it."""

    def items(value: Any) -> list[Any]:
        alone = isinstance(value, str | Mapping) or not isinstance(value, Iterable)
        return [value] if alone else list(value)

    def accepts(value: Any) -> bool:
        # An iterator is not looked into, which would use it up.
        return hasattr(value, "__next__") or all(map(item.accepts, items(value)))

    return Kind(words, accepts, items, item.from_text, lists=1, repeatable=True)


def for_reader(name: str) -> Kind:
    """Text that the reader judges itself."""
    return Kind("text", lambda v: isinstance(v, str) and ReaderOptions.given(**{name: v}))


def _is_flag(value: Any) -> bool:
    plain = value.item() if getattr(value, "shape", None) == () else value
    return isinstance(plain, int) and plain in (0, 1)


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _is_name_or_number(value: Any) -> bool:
    return isinstance(value, str | Integral) and not isinstance(value, bool)


_SAID = {"true": True, "yes": True, "false": False, "no": False}

ANY = Kind("anything", lambda v: True)
POSITIVE = number("a number above 0, or inf", lambda v: v > 0)
COST = number("a number that is finite and at least 0", lambda v: 0 <= v <= 1e300)
FLAG = Kind(
    "true or false", _is_flag, bool, lambda t: _SAID.get(t.lower(), t), choices=(True, False)
)
PATH = Kind("a path", _is_path, os.fspath)
FLAG_OR_PATH = Kind(
    "true, false or a path",
    lambda v: _is_flag(v) or _is_path(v),
    lambda v: os.fspath(v) if _is_path(v) else bool(v),
    FLAG.from_text,
    choices=FLAG.choices,
)
TEXT = Kind("text", lambda v: isinstance(v, str))
TEXTS = several(Kind("", lambda v: isinstance(v, str | Number)), "a list of texts")
COLUMN = Kind("a name or a position", _is_name_or_number)
COLUMNS = several(COLUMN, "a list of names or positions")
HEADER = Kind("yes, no or a line", ANY.accepts, header_setting)
TABLE = Kind("a table", lambda v: isinstance(v, Mapping), dict, inline_table)
SKELETON = Kind(
    'text such as "1-2-4-4-4"',
    lambda v: _is_name_or_number(v) or isinstance(v, list | tuple) or hasattr(v, "widths"),
)
CLASS_WEIGHT = Kind(
    "'balanced' or a table from label to weight",
    lambda v: isinstance(v, Mapping) or (isinstance(v, str) and v == "balanced"),
    from_text=lambda text: inline_table(text) if "=" in text else text,
)
COST_MATRIX = Kind(
    "a square list of lists, or a table from true label to predicted label to cost",
    lambda v: isinstance(v, Iterable) and not isinstance(v, str),
    from_text=inline_table,
    lists=2,
)
#: Whatever has a registry: a name, a table with a name and options, or the object itself.
NAMED = Kind("a name, or a table with a name", lambda v: not isinstance(v, Number | list | tuple))
SEVERAL_NAMED = several(NAMED, "a list of names, or of tables with a name")
