"""Making a plain function resumable, so that engines can take turns without being written so."""

from __future__ import annotations

import threading
from collections.abc import Callable

from oddmodels.runtime.effort import Spend, Stopped

#: Seconds between two looks at the clock while an engine has its turn.
_GLANCE = 0.02


class Coroutine:
    """
    Runs ``work(spend)`` in a thread of its own, but only during calls of `advance`.

    Attributes
    ----------
    spent
        The effort so far.
    done
        Whether the work has returned, raised or been stopped.
    """

    def __init__(self, work: Callable[[Spend], object], name: str = "engine") -> None:
        self.spent, self.done = 0.0, False
        self._allowed, self._stopping = 0.0, False
        self._error: BaseException | None = None
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, args=(work,), name=name, daemon=True)

    def _run(self, work: Callable[[Spend], object]) -> None:
        try:
            work(self._spend)
        except Stopped:
            pass
        except BaseException as error:
            self._error = error
        with self._changed:
            self.done = True
            self._changed.notify_all()

    def _spend(self, effort: float) -> None:
        with self._changed:
            self.spent += effort
            if self.spent >= self._allowed:
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._stopping or self.spent < self._allowed)
            if self._stopping:
                raise Stopped

    def advance(self, effort: float, over: Callable[[], object]) -> None:
        """Let the work go on for this much effort, or until `over`. Its errors are raised here."""
        with self._changed:
            self._allowed = self.spent + effort
            self._changed.notify_all()
        if self._thread.ident is None:
            self._thread.start()
        while True:
            with self._changed:
                if self._changed.wait_for(
                    lambda: self.done or self.spent >= self._allowed, _GLANCE
                ):
                    break
            if over():
                self._allowed = 0.0
                break
        self._raise()

    def stop(self, patience: float = 5.0) -> None:
        """End the work at its next `spend`, and wait up to `patience` seconds for that."""
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        if self._thread.ident is not None:
            self._thread.join(patience)
        self.done = True
        self._raise()

    def _raise(self) -> None:
        error, self._error = self._error, None
        if error is not None:
            raise error
