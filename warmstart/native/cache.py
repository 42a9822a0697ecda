"""Compiled kernels on disk: one checked file for each kernel, signature, source and processor."""

from __future__ import annotations

import contextlib
import hashlib
import os
import pickle
import tempfile
from functools import cached_property
from pathlib import Path
from types import FunctionType
from typing import Any

import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.registry import cpu_target

from formulations.errors import InputError
from formulations.runtime.files import replacing
from warmstart.native.sources import fingerprint

#: The environment variable that moves the cache.
VARIABLE = "NUMBA_CACHE_DIR"
_BESIDE = Path(__file__).parents[1] / "__pycache__" / "kernels"
_ROOM = 2**20  # bytes; enough for any kernel
_CHECKSUM = hashlib.sha256().digest_size


def folders() -> list[Path]:
    """Where kernels are looked for. They are kept in the first that can be written."""
    if named := os.environ.get(VARIABLE):
        return [Path(named)]
    return [_BESIDE, platformdirs.user_cache_path("oddmodels", appauthor=False) / "kernels"]


def writable_folder() -> Path | None:
    """The first of the folders that has room for a kernel now."""
    for folder in folders():
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=folder) as trial:
                trial.write(bytes(_ROOM))
            return folder
    return None


class KernelCache(caching.NullCache):
    """
    What a dispatcher asks before it compiles. A file that is damaged counts as missing.

    Attributes
    ----------
    held
        By argument types, the compiled forms that were read, made or handed over by a child.
    """

    def __init__(self, function: FunctionType) -> None:
        self._function = function
        self.held: dict[tuple[Any, ...], bytes] = {}

    @cached_property
    def _source(self) -> str:
        return fingerprint(self._function)[:16]

    def _stem(self, types: tuple[Any, ...]) -> str:
        processor = cpu_target.target_context.codegen().magic_tuple()
        variant = f"{self._function.__module__} {types} {processor}"
        return f"{self._function.__name__}-{hashlib.sha256(variant.encode()).hexdigest()[:12]}"

    def fetch(self, types: tuple[Any, ...]) -> bytes | None:
        """The compiled form, if it is held or on disk."""
        for folder in folders() if types not in self.held else ():
            with contextlib.suppress(OSError):
                stored = (folder / f"{self._stem(types)}-{self._source}.nbc").read_bytes()
                if hashlib.sha256(stored[_CHECKSUM:]).digest() == stored[:_CHECKSUM]:
                    return self.held.setdefault(types, stored[_CHECKSUM:])
        return self.held.get(types)

    def store(self, types: tuple[Any, ...]) -> bool:
        """Write a held form to disk, and say whether that worked."""
        compiled, stem = self.held[types], self._stem(types)
        for folder in folders():
            with contextlib.suppress(OSError, InputError):
                folder.mkdir(parents=True, exist_ok=True)
                # Other folders may serve several installations, each with its own sources.
                for outdated in folder.glob(f"{stem}-*") if folder == _BESIDE else ():
                    outdated.unlink(missing_ok=True)
                with replacing(folder / f"{stem}-{self._source}.nbc") as scratch:
                    scratch.write_bytes(hashlib.sha256(compiled).digest() + compiled)
                return True
        return False

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """The kernel, or None. Unlike numba, this does not import the whole compiler first."""
        compiled = self.fetch(tuple(sig))
        return compiled and compiler.CompileResult._rebuild(target_context, *pickle.loads(compiled))

    def save_overload(self, sig: Any, cres: Any) -> None:
        """Keep a kernel that was compiled in this process."""
        self.held[tuple(sig)] = serialize.dumps(cres._reduce())
        self.store(tuple(sig))
