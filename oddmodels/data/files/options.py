"""The ways to override what the reader infers."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any

from oddmodels.errors import InputError, unknown

#: The most bytes to which a file may unpack, unless the caller says otherwise.
MAX_UNPACKED = 2_000_000_000

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " ", "pipe": "|"}
_HEADERS = {"yes": True, "true": True, "no": False, "false": False, "none": False, "auto": None}


@dataclass(frozen=True)
class ReaderOptions:
    """The checked options of `read_table`, which describes them."""

    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | int | None = None
    sheet: str | int | None = None
    missing: tuple[str, ...] = ()
    categorical: tuple[str | int, ...] = ()
    name: str | None = None
    dates: str | None = None
    max_unpacked: int = MAX_UNPACKED

    @classmethod
    def given(cls, **options: Any) -> ReaderOptions:
        """Check options as users write them. None means not given."""
        known = [field.name for field in fields(cls)]
        for key in options.keys() - set(known):
            raise InputError(unknown("reader option", key, known))
        sep, decimal, encoding, header = map(options.get, known[:4])

        if sep is not None:
            sep = options["sep"] = _SEPARATORS.get(str(sep), str(sep))
            if len(sep) != 1 or sep in '"\r\n':
                raise InputError(f"The separator must be one character, tab or space, not {sep!r}.")
        if decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
        if (dates := options.get("dates")) not in (None, "dmy", "mdy"):
            raise InputError(unknown("order of dates", dates, ["dmy", "mdy"]))
        if encoding is not None:
            try:
                "".encode(codecs.lookup(encoding).name)
            except (LookupError, TypeError, ValueError):
                common = ["utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "latin-1", "shift-jis"]
                raise InputError(unknown("encoding", encoding, common)) from None
        if (limit := options.pop("max_unpacked", None)) is not None:
            if not isinstance(limit, int | float) or not 0 < limit < 2**62:
                raise InputError(f"max_unpacked must be a number of bytes above 0, not {limit!r}.")
            options["max_unpacked"] = int(limit)
        options["header"] = header_setting(header)
        options["missing"] = tuple(map(str, listed(options.get("missing"))))
        options["categorical"] = listed(options.get("categorical"))
        return cls(**options)


def header_setting(header: Any) -> bool | int | None:
    """The `header` option, which may be given in words."""
    if isinstance(header, str):
        header = int(header) if header.isdecimal() else _HEADERS.get(header.lower(), header)
    if not isinstance(header, bool | None) and (not isinstance(header, int) or header < 1):
        raise InputError(
            f"The header must be yes, no, or its line's number from 1, not {header!r}."
        )
    return header


def listed(value: Any) -> tuple[Any, ...]:
    """None, one item or several, as a tuple."""
    if value is None:
        return ()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def position(column: str | int, names: Sequence[str]) -> int:
    """Where a column is. Text is first tried as a name, then as a position from 0."""
    if isinstance(column, str) and column.strip() in names:
        return names.index(column.strip())
    if isinstance(column, Integral) or re.fullmatch(r"-?[0-9]{1,9}", str(column)):
        if -len(names) <= int(column) < len(names):
            return int(column) % len(names)
        raise InputError(
            f"There is no column at position {column}. Positions run from 0 to {len(names) - 1}."
        )
    raise InputError(unknown("column", column, names))


def positions(columns: Any, names: Sequence[str]) -> set[int]:
    """Where several columns are. Text that is not a name may list them with commas."""
    found: set[int] = set()
    for item in listed(columns):
        parts = item.split(",") if isinstance(item, str) and item not in names else [item]
        found.update(position(part, names) for part in parts)
    return found
