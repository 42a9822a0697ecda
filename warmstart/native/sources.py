"""A fingerprint of everything that a kernel's machine code depends on."""

from __future__ import annotations

import functools
import hashlib
import inspect
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np

_FOREIGN = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}


@functools.cache
def file_digest(path: str) -> bytes:
    """The fingerprint of a file as it was when first asked for, which should be on its import."""
    try:
        return hashlib.sha256(Path(path).read_bytes()).digest()
    except OSError:  # typed at a prompt; the byte code is part of the fingerprint too
        return b""


def fingerprint(function: FunctionType) -> str:
    """Covers the files of all that it calls, however deeply, their constants, and the compiler."""
    digest = hashlib.sha256(f"{sys.version} {numba.__version__} {llvmlite.__version__}".encode())
    for path in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(file_digest(str(path)))
    for part in _parts(function, set()):
        digest.update(part)
    return digest.hexdigest()


def _parts(value: Any, seen: set[int]) -> Iterator[bytes]:
    if callable(value):
        value = inspect.unwrap(value)  # a kernel or an intrinsic stands for its function
    if isinstance(value, int | float | str | bytes):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray | np.generic):
        yield value.tobytes()
    elif isinstance(value, tuple):
        for item in value:
            yield from _parts(item, seen)
    elif isinstance(value, CodeType):
        yield value.co_code
        yield from _parts(value.co_consts, seen)
    elif isinstance(value, FunctionType) and id(value) not in seen and _is_ours(value.__module__):
        seen.add(id(value))
        yield file_digest(value.__code__.co_filename)
        names = list(_names(value.__code__))
        used = [value.__globals__.get(name) for name in names]
        for module in [m for m in used if isinstance(m, ModuleType) and _is_ours(m.__name__)]:
            used += [vars(module).get(name) for name in names]
        cells = (cell.cell_contents for cell in value.__closure__ or ())
        yield from _parts((value.__code__, *used, *cells), seen)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_ours(module: str | None) -> bool:
    return (module or "").partition(".")[0] not in _FOREIGN
