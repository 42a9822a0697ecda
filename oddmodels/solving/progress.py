"""The live progress line."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Callable
from typing import Any

from oddmodels.result import Progress


def describe(state: Progress) -> str:
    """The state of a solve on one line."""

    def shown(value: float | None, form: str) -> str:
        return "-" if value is None else format(value, form)

    return (
        f"{state.seconds:6.1f} s  {state.phase:<8}  incumbent {shown(state.objective, '.6f')}  "
        f"bound {shown(state.bound, '.6f')}  gap {shown(state.gap, '.1%')}"
    )


def _in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


class Display:
    """
    Shows progress as `solve`'s argument of that name asks.

    A terminal and a notebook get one line that changes in place. Any other stream gets a line for
    each phase, and only on request.
    """

    def __init__(self, choice: bool | Callable[[Progress], None] | None) -> None:
        self._callback = choice if callable(choice) else None
        self._quiet = choice is False or callable(choice)
        self._notebook = not self._quiet and _in_notebook()
        self._terminal = not self._quiet and sys.stderr is not None and sys.stderr.isatty()
        self._plain = choice is True
        self._handle: Any = None
        self._last: Progress | None = None

    def show(self, state: Progress) -> None:
        """Report the state."""
        if self._callback:
            self._callback(state)
            return
        same_phase = self._last is not None and self._last.phase == state.phase
        if self._last and same_phase and state.seconds < self._last.seconds + 0.1:
            return
        self._last = state
        if self._notebook:
            self._to_notebook(describe(state))
        elif self._terminal:
            line = describe(state)[: shutil.get_terminal_size().columns - 1]
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
        elif self._plain and not same_phase:
            print(describe(state), file=sys.stderr, flush=True)

    def say(self, message: str) -> None:
        """Print a message that stays."""
        if not self._quiet:
            self.clear()
            print(message, file=sys.stderr, flush=True)

    def clear(self) -> None:
        """Remove the live line."""
        if self._handle is not None:
            self._to_notebook("")
        elif self._terminal and self._last:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def _to_notebook(self, line: str) -> None:
        from IPython.display import display

        if self._handle is None:
            self._handle = display({"text/plain": line}, raw=True, display_id=True)
        else:
            self._handle.update({"text/plain": line}, raw=True)
