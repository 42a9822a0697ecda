"""The errors that the library raises on purpose. Each names the cause and the fix."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


class OddError(Exception):
    """Base of every deliberate error. The command line prints these without a traceback."""


class InputError(OddError, ValueError):
    """Data, an option or a file is not usable as given."""


class FormulationError(InputError):
    """A formulation, block or rule cannot express what was asked."""


class SolverError(OddError, RuntimeError):
    """A solver is missing, unlicensed or refused an option."""


class InfeasibleError(OddError, RuntimeError):
    """A diagram was needed, and none that meets the rules exists or was found."""


def unknown(kind: str, name: object, known: Iterable[object], list_all: bool = True) -> str:
    """Word a failed look-up, with the nearest match and the choices."""
    choices = [str(choice) for choice in known]
    message = f"Unknown {kind} {name!r}."
    if nearest := difflib.get_close_matches(str(name), choices, n=1, cutoff=0.5):
        message += f" Did you mean {nearest[0]!r}?"
    if choices and list_all:
        message += f" Choose from: {', '.join(choices[:30])}{', ...' * (len(choices) > 30)}."
    return message
