"""The live progress line."""

from __future__ import annotations

import shutil
import sys
import threading
from collections.abc import Callable
from typing import Any

from oddmodels.ledger import Ledger
from oddmodels.ledger.result import Progress
from oddmodels.runtime.deadline import Deadline


def describe(state: Progress) -> str:
    """The state of a solve on one line."""

    def shown(value: float | None, form: str) -> str:
        return "-" if value is None else format(value, form)

    return (
        f"{state.seconds:6.1f} s  {state.phase:<8}  best {shown(state.objective, '.6f')}  "
        f"bound {shown(state.bound, '.6f')}  gap {shown(state.gap, '.1%')}"
    )


def _in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


class Line:
    """
    A line of progress on stderr.

    In a terminal and a notebook it changes in place, unless `wanted` is False. Any other stream
    gets a line for each stage, and only if `wanted` is True.
    """

    def __init__(self, wanted: bool | None) -> None:
        self._quiet, self._plain = wanted is False, wanted is True
        self._notebook = not self._quiet and _in_notebook()
        self._terminal = not self._quiet and sys.stderr is not None and sys.stderr.isatty()
        self._handle: Any = None
        self._stage: object = None
        self._rest = Deadline(0)

    def show(self, text: str, stage: object) -> None:
        """Replace the line. Within one stage, that happens at most ten times a second."""
        same_stage, self._stage = stage == self._stage, stage
        if same_stage and not self._rest.expired():
            return
        self._rest = Deadline(0.1)
        if self._notebook:
            self._to_notebook(text)
        elif self._terminal:
            line = text[: shutil.get_terminal_size().columns - 1]
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
        elif self._plain and not same_stage:
            print(text, file=sys.stderr, flush=True)

    def say(self, message: str) -> None:
        """Print a message that stays."""
        if not self._quiet:
            self.clear()
            print(message, file=sys.stderr, flush=True)

    def clear(self) -> None:
        """Remove the live line."""
        if self._handle is not None:
            self._to_notebook("")
        elif self._terminal and self._stage is not None:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def _to_notebook(self, line: str) -> None:
        from IPython.display import display

        if self._handle is None:
            self._handle = display({"text/plain": line}, raw=True, display_id=True)
        else:
            self._handle.update({"text/plain": line}, raw=True)


class Display:
    """Shows the progress of a solve as its argument of that name asks."""

    def __init__(self, choice: bool | Callable[[Progress], None] | None) -> None:
        self._callback = choice if callable(choice) else None
        self._line = Line(False if callable(choice) else choice)
        self.say, self.clear = self._line.say, self._line.clear
        self._thread, self._rest = threading.current_thread(), Deadline(0)

    def follow(self, ledger: Ledger, last: bool = False) -> None:
        """Show the ledger's news, and its state five times a second. Only its own thread shows."""
        if threading.current_thread() is self._thread:
            news = ledger.trace.news
            while news:
                self.show(news.popleft())
            if last or self._rest.expired():
                self._rest = Deadline(0.2)
                self.show(ledger.progress)

    def show(self, state: Progress) -> None:
        """Report the state."""
        if self._callback:
            self._callback(state)
        else:
            # Engines take turns, so a log gets a line each time the seconds have doubled,
            # and one for the first diagram with a split.
            splits = bool(state.diagram and state.diagram.nodes)
            self._line.show(describe(state), stage=(int(state.seconds).bit_length(), splits))
