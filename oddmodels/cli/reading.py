"""The flags that override the reader, and its notes. `fit` and `predict` share them."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable

from oddmodels.data.files.options import header_setting

#: The reader's options that a config can hold too.
READER_KEYS = ("sep", "decimal", "encoding", "header", "sheet")


def add_reader_arguments(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Add the flags, and return their group."""
    group = parser.add_argument_group("reading the file (inferred unless given)")
    group.add_argument("--sep", metavar="CHAR", help="separator: a character, tab or space")
    group.add_argument("--decimal", metavar="CHAR", help="decimal mark: . or ,")
    group.add_argument("--encoding", metavar="NAME", help="such as utf-8 or cp1252")
    group.add_argument(
        "--header", metavar="yes|no|LINE", type=_header, help="whether or where there is one"
    )
    group.add_argument("--sheet", metavar="NAME", help="sheet of a workbook")
    group.add_argument(
        "--missing", metavar="TEXT", action="append", help="also means no value (repeatable)"
    )
    return group


def _header(text: str) -> bool | int | None:
    try:
        return header_setting(text)
    except ValueError as error:  # argparse would replace the message of any other error
        raise argparse.ArgumentTypeError(str(error)) from None


def tell(lines: Iterable[str]) -> None:
    """Print remarks where they cannot get mixed into the results."""
    for line in lines:
        print(line, file=sys.stderr)
