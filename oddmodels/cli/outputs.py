"""What a command writes, and its exit codes."""

from __future__ import annotations

import os
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from oddmodels.errors import InputError, unknown

NOT_PROVEN, BAD_INPUT, NO_DIAGRAM, INTERRUPTED, PIPE_CLOSED = 1, 2, 3, 130, 141

#: What each kind of output holds, so that an earlier one may be replaced and nothing else.
_MODEL = rb'"format":\s*"oddmodels-diagram"'
_CERTIFICATE = rb"(?s)\A\x1f\x8b.{8}oddmodels-certificate"  # the name in its gzip header
PICTURES = {
    ".svg": rb'class="oddmodels|Matplotlib',
    ".png": rb"Software\x00Matplotlib",
    ".pdf": rb"/Producer \(Matplotlib pdf backend",
    ".dot": rb"\Adigraph diagram \{",
    ".txt": rb"\A(node \d+: |always (class|decision|value) )",
}


def tell(*lines: str) -> None:
    """Print remarks where they cannot get mixed into the results."""
    for line in lines:
        print(line, file=sys.stderr)


def check_outputs(outputs: Mapping[str, str | None], inputs: Mapping[str, str | None]) -> None:
    """Refuse, before any work is done, an output that cannot be written or would destroy a file."""
    taken = {os.path.realpath(path): role for role, path in inputs.items() if path}
    for flag, path in outputs.items():
        if path is None:
            continue
        if flag == "--plot" and Path(path).suffix.lower() not in PICTURES:
            raise InputError(unknown("picture format", Path(path).suffix, PICTURES))
        try:
            if Path(path).is_char_device() or Path(path).is_fifo():
                continue
            real = os.path.realpath(path)
            if real in taken:
                raise InputError(f"{flag} would overwrite {taken[real]}, {path}. Choose another.")
            taken[real] = f"the file of {flag}"
            if os.path.isdir(real) or path.endswith(os.sep):
                raise InputError(f"Cannot write {path!r}: it is a folder. Give {flag} a file name.")
            if flag != "log":  # which is appended to
                _require_replaceable(flag, path)
            tempfile.TemporaryFile(dir=os.path.dirname(real)).close()
        except OSError as error:
            raise InputError(
                f"Cannot write {path}: {error.strerror}. Give {flag} a file in an existing, "
                "writable folder."
            ) from error


def _require_replaceable(flag: str, path: str) -> None:
    if not os.path.isfile(path) or not os.path.getsize(path):
        return
    what, signature = "model", _MODEL
    if flag == "--plot":
        what, signature = "picture from oddmodels", PICTURES[Path(path).suffix.lower()]
    elif flag == "--certificate":
        what, signature = "certificate", _CERTIFICATE
    with open(path, "rb") as file:
        content = file.read(2000)
        if content.startswith(b"%PDF"):  # which names its producer late
            content = file.read()
    if not re.search(signature, content):
        raise InputError(
            f"{flag} would overwrite {path}, which is no {what}. Choose another name, or remove "
            "that file first."
        )


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Keep a solver's log out of the results, also if native code or a child process prints it."""
    sys.stdout.flush()
    saved = os.dup(1)
    try:
        os.dup2(2, 1)
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)
