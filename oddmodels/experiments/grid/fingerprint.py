"""A digest of a user's object that changes with its code and values, and with nothing else."""

from __future__ import annotations

import abc
import copyreg
import dataclasses
import functools
import hashlib
import sys
import sysconfig
import types
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

_OURS = ("oddmodels", "formulations", "warmstart")


@functools.cache
def _is_installed(file: str) -> bool:
    path = Path(file)
    in_library = "site-packages" in path.parts or "dist-packages" in path.parts
    return in_library or path.is_relative_to(sysconfig.get_path("stdlib"))


def _is_ours(cls: type) -> bool:
    return cls.__module__.partition(".")[0] in _OURS


def _is_users(module: str | None) -> bool:
    """Whether a module is neither installed nor part of this library."""
    if module is None or module.partition(".")[0] in (*_OURS, *sys.stdlib_module_names):
        return False
    file = getattr(sys.modules.get(module), "__file__", None)
    return module == "__main__" or file is None or not _is_installed(file)


class Fingerprint:
    """
    Walks an object, its functions' bytecode and the globals that they name.

    Comments, line numbers and unrelated code in the same file do not count. Installed code counts
    by name only.

    Attributes
    ----------
    digest
        The fingerprint.
    modules
        The user's own modules that were met.
    """

    def __init__(self, value: Any) -> None:
        self.modules: set[str] = set()
        # Each value is kept beside its digest, so that no other can take over its id.
        self._seen: dict[int, tuple[Any, str]] = {}
        self.digest = self._digest(value)

    def _digest(self, value: Any) -> str:
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "cycle"
            text = "\0".join(self._words(value)).encode(errors="backslashreplace")
            self._seen[id(value)] = value, hashlib.sha256(text).hexdigest()[:16]
        return self._seen[id(value)][1]

    def _words(self, value: Any) -> Iterator[str]:
        parts: Any = ()
        # That one of this library's classes has an abstract base says nothing of a run.
        yield "type" if type(value) is abc.ABCMeta and _is_ours(value) else type(value).__name__
        if value is None or isinstance(
            value, str | bytes | int | float | range | np.generic | Path
        ):
            yield repr(value)
        elif isinstance(value, pd.DataFrame):
            parts = [(name, str(c.dtype), c.to_numpy()) for name, c in value.items()]
        elif isinstance(value, np.ndarray | pd.Series):
            array = np.asarray(value)
            yield f"{array.dtype} {array.shape}"
            content = repr(array.tolist()).encode() if array.dtype == object else array.tobytes()
            yield hashlib.sha256(content).hexdigest()
        elif isinstance(value, Mapping):
            parts = list(value.items())
        elif isinstance(value, set | frozenset):
            yield from sorted(map(self._digest, value))
        elif isinstance(value, list | tuple):
            parts = value
        elif isinstance(value, types.CodeType):
            parts = [value.co_code, value.co_names, value.co_consts]
        elif isinstance(value, types.ModuleType):
            yield value.__name__
            if self._note(value.__name__):
                parts = [item for item in vars(value).items() if not item[0].startswith("__")]
        elif isinstance(value, functools.partial):
            parts = [value.func, value.args, value.keywords]
        elif isinstance(value, types.MethodType):
            parts = [value.__func__, value.__self__]
        elif isinstance(value, property):
            parts = [value.fget]
        elif isinstance(value, type):
            yield value.__qualname__
            if self._note(value.__module__):
                parts = [value.__bases__, *filter(_is_authored, vars(value).items())]
        elif hasattr(value, "__wrapped__"):
            parts = [value.__wrapped__]
        elif isinstance(value, types.FunctionType):
            yield value.__qualname__
            parts = [cell.cell_contents for cell in value.__closure__ or () if _is_filled(cell)]
            if self._note(value.__module__):
                scope = value.__globals__
                named = {name: scope[name] for name in _names(value.__code__) if name in scope}
                parts += [value.__code__, value.__defaults__, value.__kwdefaults__, named]
        elif isinstance(value, types.BuiltinFunctionType | np.ufunc):
            yield value.__name__
        elif hasattr(value, "__dataclass_fields__"):
            parts = [type(value), *(getattr(value, f, None) for f in _fields(value))]
        else:
            parts = [type(value), *_state(value)]
        yield from map(self._digest, parts)

    def _note(self, module: str | None) -> bool:
        if module is None or not _is_users(module):
            return False
        self.modules.add(module)
        return True


def _fields(value: Any) -> list[str]:
    """A dataclass's fields. The class variables of this library's own say nothing of a run."""
    if not _is_ours(type(value)):
        return list(value.__dataclass_fields__)
    # A field that was added later counts only when set, so that finished runs stay finished.
    return [
        field.name
        for field in dataclasses.fields(value)
        if not (field.metadata.get("optional") and getattr(value, field.name) is field.default)
    ]


def _state(value: Any) -> list[Any]:
    """What pickle would keep of an object. That leaves out a logger's handlers, for example."""
    try:
        reduce = copyreg.dispatch_table.get(type(value))
        reduced = reduce(value) if reduce else value.__reduce_ex__(4)
    except Exception:
        return []
    if isinstance(reduced, str):
        return [reduced]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced[1:]]


def _is_authored(member: tuple[str, Any]) -> bool:
    """Leave out what Python and `dataclass` put into a class, such as its line number."""
    name, value = member
    if isinstance(value, types.FunctionType):
        return not value.__code__.co_filename.startswith("<string>")
    return not name.startswith(("__", "_abc_"))


def _is_filled(cell: types.CellType) -> bool:
    return cell != types.CellType()


def _names(code: types.CodeType) -> list[str]:
    inner = [c for c in code.co_consts if isinstance(c, types.CodeType)]
    return [*code.co_names, *(name for c in inner for name in _names(c))]
