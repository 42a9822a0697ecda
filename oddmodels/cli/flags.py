"""The flags that come from the table of options."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from typing import Any

from oddmodels.errors import InputError
from oddmodels.options import OPTIONS, Option


def add_flags(parser: argparse.ArgumentParser, title: str, options: Iterable[Option]) -> None:
    """Add a group of flags. Each defaults to None, so that a config's value stands without it."""
    add = parser.add_argument_group(title).add_argument
    for option in options:
        settings: dict[str, Any]
        if isinstance(option.default, bool):
            settings = {"action": "store_const", "const": not option.default, "help": option.help}
        else:
            default = "" if option.default is None else f" (default: {option.default})"
            settings = {
                "action": "extend" if option.kind.repeatable else "store",
                "type": _reader(option),
                "metavar": option.metavar,
                "help": option.help + default + " (repeatable)" * option.kind.repeatable,
            }
        add(option.flag, dest=option.name, **settings)


def given_flags(args: argparse.Namespace) -> dict[str, Any]:
    """The options that were given, by name."""
    return {k: v for k, v in vars(args).items() if k in OPTIONS and v is not None}


def _reader(option: Option) -> Any:
    def read(text: str) -> Any:
        try:
            return option.parse(text)
        except InputError as error:  # argparse would replace the message of any other error
            raise argparse.ArgumentTypeError(str(error)) from None

    return read
