"""Reading TOML, from a file or from one line."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from oddmodels.errors import InputError, unknown


def load_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The table in a file, which may be UTF-8 or UTF-16."""
    try:
        data = Path(path).read_bytes()
        utf16 = data[:2] in (b"\xff\xfe", b"\xfe\xff")
        return tomllib.loads(data.decode("utf-16" if utf16 else "utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the config {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"The config {path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f'The config {path} is not valid TOML: {error}. Text needs quotes: solver = "cbc".'
        ) from None


def inline_table(text: str) -> Any:
    """The table that ``a = 1, b = "x"`` spells, with or without braces; or a list in brackets."""
    whole = text.lstrip().startswith(("{", "["))
    try:
        return tomllib.loads(f"value = {text}" if whole else f"value = {{{text}}}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        raise InputError(
            f'Cannot read {text!r}. Write key=value pairs, with text in quotes: label="a", beta=2.'
        ) from None


def underscored(table: Any, known: Iterable[str] | None = None, where: str = "") -> dict[str, Any]:
    """The table with underscores for the dashes in its keys, which must all be `known`."""
    if not isinstance(table, Mapping):
        raise InputError(f"Expected a table of keys{where}, not {table!r}.")
    names = None if known is None else list(known)
    found: dict[str, Any] = {}
    for key, value in table.items():
        name = str(key).replace("-", "_")
        if names is not None and name not in names:
            dashed = [name.replace("_", "-") for name in names]
            raise InputError(unknown(f"key{where}:", key, dashed, list_all=len(names) < 15))
        if name in found:
            raise InputError(f"{key} is given twice, in two spellings. Keep one.")
        found[name] = value
    return found
