"""Calling a function in a child process, with its callbacks and its errors passed back."""

from __future__ import annotations

import pickle
import traceback
from collections.abc import Callable, Mapping
from typing import IO, Any, Self, TypeVar

from oddmodels.errors import OddError
from oddmodels.runtime.child import Child, Ended, Parent

T = TypeVar("T")


class Failed(Exception):
    """The function raised an unexpected error. `summary` names it, and `trace` shows where."""

    def __init__(self, summary: str, trace: str) -> None:
        super().__init__(summary, trace)
        self.summary, self.trace = summary, trace

    @classmethod
    def of(cls, error: Exception) -> Self:
        """Describe an error in text, since the error itself may not pickle."""
        return cls(f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))


class NotSent(Failed):
    """The function or an argument cannot be pickled."""


class NotLoaded(Failed):
    """The child cannot unpickle the function or an argument."""


class Crashed(Exception):
    """The process died during the call. The message gives its signal or exit code."""


class Expired(Exception):
    """The process was killed during the call. The message is the reason that `expired` gave."""


class Remote:
    """
    A child process that runs one call at a time.

    The process starts when it is first needed. A call that raises ends the process, which may be
    in the middle of its work, and the next call starts another.

    Parameters
    ----------
    interval
        The most seconds for which a call waits before it asks `stop` and `expired` again.
    env, output
        As for `Child.function`.
    """

    def __init__(
        self,
        interval: float,
        env: Mapping[str, str] | None = None,
        output: IO[bytes] | None = None,
    ) -> None:
        self._interval, self._env, self._output = interval, env, output
        self._child: Child | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def child(self) -> Child:
        """The process, which starts now if there is none."""
        if self._child is None:
            self._child = Child.function(_serve, env=self._env, output=self._output)
        return self._child

    @property
    def alive(self) -> bool:
        """Whether a process has started, and still exists."""
        return self._child is not None and self._child.alive

    def call(
        self,
        function: Callable[..., T],
        *arguments: Any,
        callbacks: Mapping[str, Callable[[Any], Any]] | None = None,
        stop: Callable[[], object] = bool,
        expired: Callable[[], str | None] = lambda: None,
    ) -> T:
        """
        Return ``function(caller, *arguments)`` from the process, `caller` being a `Caller`.

        An `OddError` or a `MemoryError` of the function is raised here as it is. Any other error
        becomes `Failed`, and the death of the process becomes `Crashed`.

        Parameters
        ----------
        callbacks
            What the function may `tell` or `ask`, by name. They run in this thread.
        stop
            Once it is true, `Caller.stop` is set. The function decides when to return.
        expired
            Such as `Deadline.expired`. Once it gives a reason, the call raises `Expired`.
        """
        child = self.child
        try:
            _submit(child, function, arguments)
            while (reason := expired()) is None:
                if stop():
                    child.ask_to_stop()
                try:
                    kind, name, value = child.receive(self._interval)
                except TimeoutError:
                    continue
                except Ended:
                    raise Crashed(child.failure() or "exit code 0") from None
                if kind == "return":
                    return value
                if kind == "raise":
                    raise value
                answer = (callbacks or {})[name](value)
                if kind == "ask":
                    child.send(answer)
            raise Expired(reason)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """End the process, if there is one."""
        child, self._child = self._child, None
        if child is not None:
            child.close()


class Caller:
    """
    What a function in a `Remote` has of the process that called it.

    Attributes
    ----------
    stop
        An event that is set when the caller wants the function to return.
    kept
        Whatever earlier calls in this process have left for later ones.
    """

    def __init__(self, parent: Parent) -> None:
        self._parent, self.stop = parent, parent.stop
        self.kept: dict[str, Any] = {}

    def tell(self, name: str, value: Any) -> None:
        """Pass a value to a callback, and go on at once."""
        self._parent.send(("tell", name, value))

    def ask(self, name: str, value: Any) -> Any:
        """Pass a value to a callback, and wait for what it returns."""
        self._parent.send(("ask", name, value))
        return self._parent.receive()


def _submit(child: Child, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    child.ask_to_stop(False)
    try:
        child.send((function, arguments))
    except (TypeError, pickle.PicklingError) as error:
        raise NotSent.of(error) from None


def _serve(parent: Parent) -> None:
    caller = Caller(parent)
    while True:
        try:
            function, arguments = parent.receive()
        except Ended:
            return
        except Exception as error:
            parent.send(("raise", None, NotLoaded.of(error)))
            continue
        try:
            parent.send(("return", None, function(caller, *arguments)))
        except OddError as error:
            parent.send(("raise", None, error))
        except MemoryError as error:
            parent.send(("raise", None, MemoryError(str(error))))
        except Exception as error:
            parent.send(("raise", None, Failed.of(error)))
        del function, arguments  # they may hold a large data set
