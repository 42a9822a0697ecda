"""The one way to run a child process: a program, or a Python function."""

from __future__ import annotations

import contextlib
import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import IO, Any, Self

import cloudpickle
import psutil

from oddmodels.runtime.process_guard import start_guarded

_END_OF_OUTPUT = b"\0end of output\0"
_SERVE = "from oddmodels.runtime.child import _serve; _serve()"


class Ended(EOFError):
    """The other process is gone, and all its messages have been read."""


class Child:
    """
    A process that Ctrl-C does not reach, and that never outlives this one, even after `kill -9`.

    Start one with `program` or `function`. Closing it, or leaving its `with` block, kills it with
    all that it started. Threads do the reading and writing, so a stuck child blocks no caller.
    """

    def __init__(self, command: Sequence[str], scratch: str | None, **popen: Any) -> None:
        self._process, self._kill = start_guarded(command, scratch, popen)
        self.pid = self._process.pid
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._outbox: queue.SimpleQueue[bytes | bool | None] = queue.SimpleQueue()
        self._closing = contextlib.ExitStack()
        self._closing.callback(self._outbox.put, None)

    @classmethod
    def program(cls, command: Sequence[str], scratch: str | None = None) -> Self:
        """
        Run a program, whose lines of output are its messages.

        `scratch` is a temporary folder to run it in. It is deleted if this process is killed.
        """
        # On a terminal a program flushes each line, so a killed one has still shown its progress.
        ours, theirs = os.openpty() if os.name == "posix" else os.pipe()
        streams = {"stdin": subprocess.DEVNULL, "stdout": theirs, "stderr": theirs}
        try:
            child = cls(command, scratch, cwd=scratch, **streams)
        except BaseException:
            os.close(ours)
            os.close(theirs)
            raise
        _in_thread(child._read_lines, ours, theirs)
        return child

    @classmethod
    def function(
        cls,
        function: Callable[..., object],
        *arguments: Any,
        env: Mapping[str, str] | None = None,
        output: IO[bytes] | int | None = None,
    ) -> Self:
        """
        Call ``function(parent, *arguments)`` in a new interpreter, `parent` being a `Parent`.

        The process ends when the function does. It gets our `sys.path`, the variables of `env` on
        top of ours, and a folder for temporary files that is deleted with it. What it prints goes
        to `output`, a file or `subprocess.DEVNULL`, and otherwise to our standard error.
        """
        request = cloudpickle.dumps((function, arguments))
        scratch = tempfile.mkdtemp(prefix="oddmodels-")
        paths = os.pathsep.join(map(os.path.abspath, sys.path))
        variables = {**os.environ, **(env or {}), "PYTHONPATH": paths, "TMPDIR": scratch}
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": output}
        try:
            child = cls([sys.executable, "-P", "-c", _SERVE], scratch, env=variables, **streams)
        except BaseException:
            os.rmdir(scratch)
            raise
        child._closing.callback(shutil.rmtree, scratch, ignore_errors=True)
        child._outbox.put(request)
        _in_thread(_read_parcels, child._process.stdout, child._inbox.put)
        _in_thread(child._write_parcels)
        return child

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def send(self, message: Any) -> None:
        """Pass anything that cloudpickle takes to a function. If it has died, `receive` says so."""
        self._outbox.put(cloudpickle.dumps(message))

    def receive(self, timeout: float | None = None) -> Any:
        """The next message. Raises `TimeoutError` if none comes in time, `Ended` if none can."""
        return _next_message(self._inbox, timeout)

    def ask_to_stop(self, stop: bool = True) -> None:
        """Set, or clear, a function's `Parent.stop`. A program gets SIGINT, where that exists."""
        if self._process.stdin:
            self._outbox.put(stop)
        elif stop and os.name == "posix":
            self._process.send_signal(signal.SIGINT)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Suspend the process, and those that it started, for the length of the block."""
        with contextlib.ExitStack() as stack:
            for process in self._family():
                stack.callback(_unless_gone, process.resume)
                _unless_gone(process.suspend)
            yield

    def memory(self) -> int:
        """The bytes that the process and those that it started hold."""
        usages = (_unless_gone(process.memory_info) for process in self._family())
        return sum(usage.rss for usage in usages if usage)

    @property
    def alive(self) -> bool:
        """Whether the process still exists."""
        return self._process.poll() is None

    def failure(self) -> str | None:
        """After `Ended`: the signal or exit code that ended the process, or None if all is well."""
        try:
            code = self._process.wait(5)
        except subprocess.TimeoutExpired:
            return "no answer"
        if code < 0:
            return f"signal {-code}, {signal.strsignal(-code)}"
        return f"exit code {code}" if code else None

    def close(self) -> None:
        """Kill the process with all that it started. Closing twice does no harm."""
        with self._closing:
            self._kill()

    def _family(self) -> list[psutil.Process]:
        with contextlib.suppress(psutil.Error):
            if self.alive:
                process = psutil.Process(self.pid)
                return [process, *process.children(recursive=True)]
        return []

    def _write_parcels(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError), self._process.stdin as stream:
            for parcel in iter(self._outbox.get, None):
                pickle.dump(parcel, stream)
                stream.flush()

    def _read_lines(self, ours: int, theirs: int) -> None:
        # A terminal can report that it is closed while its last lines are still on their way. So
        # both ends stay open, and a mark sent after those lines ends the output.
        def mark_the_end() -> None:
            self._process.wait()
            os.write(theirs, _END_OF_OUTPUT + b"\n")

        marker = _in_thread(mark_the_end)
        with open(theirs, "wb"), open(ours, "rb") as output:
            for line in output:
                text, ended, _ = line.partition(_END_OF_OUTPUT)
                if text:
                    self._inbox.put(text.decode(errors="replace").rstrip())
                if ended:
                    break
            marker.join()
        self._inbox.put(None)


class Parent:
    """
    What a function in a child process has of the process that started it. Any thread may use it.

    Attributes
    ----------
    stop
        Set by `Child.ask_to_stop`.
    """

    def __init__(self) -> None:
        # The messages leave the standard streams: a print would corrupt them, and on Windows a
        # library that loads while a thread waits on standard input hangs.
        incoming, self._outgoing = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self.stop, self._sending = threading.Event(), threading.Lock()
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        _in_thread(_read_parcels, incoming, self._deliver)

    def send(self, message: Any) -> None:
        """Pass anything that cloudpickle takes to `Child.receive`."""
        parcel = cloudpickle.dumps(message)
        with self._sending:
            pickle.dump(parcel, self._outgoing)
            self._outgoing.flush()

    def receive(self, timeout: float | None = None) -> Any:
        """The next message from `Child.send`. Raises `TimeoutError` if none comes in time."""
        return _next_message(self._inbox, timeout)

    def _deliver(self, parcel: bytes | bool | None) -> None:
        if parcel is True:
            self.stop.set()
        elif parcel is False:
            self.stop.clear()
        else:
            self._inbox.put(parcel)


def _serve() -> None:
    parent = Parent()
    function, arguments = parent.receive()
    function(parent, *arguments)


def _read_parcels(stream: IO[bytes], deliver: Callable[[Any], None]) -> None:
    with stream, contextlib.suppress(EOFError, OSError, MemoryError, pickle.UnpicklingError):
        while True:
            deliver(pickle.load(stream))
    deliver(None)


def _next_message(inbox: queue.SimpleQueue[Any], timeout: float | None) -> Any:
    """Parcels are opened here, so that one which cannot be unpickled fails in the caller."""
    try:
        parcel = inbox.get(timeout=timeout)
    except queue.Empty:
        raise TimeoutError from None
    if parcel is None:
        inbox.put(None)
        raise Ended
    return parcel if isinstance(parcel, str) else pickle.loads(parcel)


def _in_thread(function: Callable[..., None], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def _unless_gone(action: Callable[[], Any]) -> Any:
    with contextlib.suppress(psutil.Error):
        return action()
